"""`debiasproxy rules check`"""

from pathlib import Path
from typing import Annotated

import typer

from debiasproxy.cli.options import Config, Rules
from debiasproxy.config.settings import load_settings
from debiasproxy.rules import load_rules, read_rules
from debiasproxy.rules.schema import RulesFile
from debiasproxy.rules.steering import Wordings


def check(
    location: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A folder of rules, or one file.")] = None,
    rules: Rules = None,
    config: Config = None,
) -> None:
    """Check the built-in rules and yours. Names the file, the entry and the mistake."""
    own = load_settings(config, rules=location or rules).rules
    book = load_rules(own)
    for path, file in read_rules(own.expanduser()).items() if own else ():
        print(f"{path}: {len(file.sites)} sites, {len(file.styles)} styles" + _steering_rules(file))
    print(f"No mistakes. Rules cover {len(book)} sites in all.")


def _steering_rules(file: RulesFile) -> str:
    tables = (table for table in vars(file.steering).values() if isinstance(table, Wordings))
    count = sum(len(table.labels) + len(table.phrases) + len(table.patterns) for table in tables)
    return f", {count} steering rules" if count else ""
