"""`debiasproxy explain`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from debiasproxy.cli.display import literal, side_by_side, stacked, terminal
from debiasproxy.cli.options import Config, RestateModel, RestateUrl, Rules
from debiasproxy.config.files import read_text
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.recording import MAX_FILE_BYTES, is_from_recording, is_recorded_search
from debiasproxy.providers.common.adapter import BARE_LIST_KEY
from debiasproxy.text import jsonio

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from debiasproxy.search.explain import Edit

_SHOWN_CHARACTERS = 600
_SHOWN_CHANGES = 20


def explain(
    file: Annotated[Path, typer.Argument(help="A saved response as JSON, or several as JSON Lines.")],
    query: Annotated[str | None, typer.Option(help="What was asked. Default: the query in the file.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the proxy's.")] = None,
    provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: as the file shows, or the proxy's.")
    ] = None,
    rules: Rules = None,
    config: Config = None,
    whole: Annotated[bool, typer.Option("--whole", help="Do not shorten long texts and lists.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each result and its changes as JSON.")] = False,
    restate_url: RestateUrl = None,
    restate_model: RestateModel = None,
) -> None:
    """Show a saved response before and after, with the rule behind each change.

    Nothing is fetched or stored. A profile that restates does call its model.
    """
    from debiasproxy.debiaser import Debiaser  # here, so that the other commands do not wait for it

    flags = {"default_provider": provider, "restate_url": restate_url, "restate_model": restate_model}
    debiaser = Debiaser.from_settings(load_settings(config, rules=rules, profile=profile, **flags))
    console = terminal()
    for place, saved in _saved_responses(file, takes_list=bool(provider)):
        record = saved if isinstance(saved.get("response"), dict) else {"response": saved}
        said = {name: str(record.get(name) or "") for name in ("query", "provider", "endpoint")}
        try:
            explained = debiaser.explain(
                record["response"],
                query or said["query"],
                provider=provider or said["provider"],
                endpoint=said["endpoint"],
            )
        except RequestError as error:
            _refuse(f"{place}: {error}", is_recorded=is_recorded_search(saved))
            continue
        if as_json:
            changes = [{"path": edit.path, **change._asdict()} for edit in explained.edits for change in edit.changes]
            sys.stdout.buffer.write(jsonio.dumps({"response": explained.response, "changes": changes}) + b"\n")
        else:
            _show(console, f"{place}: {explained.query}" if explained.query else place, explained.edits, whole)


def _saved_responses(path: Path, *, takes_list: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each response in a file. With `takes_list`, one may be a list alone, as some providers send it."""
    text = read_text(path, MAX_FILE_BYTES)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    first = lines[0][1].strip() if len(lines) > 1 else ""
    is_json_lines = first.startswith("{") and (first.endswith("}") or is_from_recording(first))
    for place, source in [(f"{path}:{n}", line) for n, line in lines] if is_json_lines else [(str(path), text)]:
        try:
            saved = jsonio.loads(source.encode())
        except ValueError as error:
            fault = f"is not JSON: {error}" if lines else "is empty"
            _refuse(f"{place}: {fault}", is_recorded=is_json_lines and is_from_recording(source))
            continue
        is_batch = (
            isinstance(saved, list)
            and saved
            and all(isinstance(each, dict) and "searchParameters" in each for each in saved)
        )
        if takes_list and isinstance(saved, list) and not is_batch:
            saved = {BARE_LIST_KEY: saved}
        if not isinstance(saved, dict) and not is_batch:
            raise InputError(f"{place}: must hold a search API's whole response, which is a JSON object")
        yield from ((place, each) for each in (saved if is_batch else [saved]))


def _refuse(message: str, *, is_recorded: bool) -> None:
    """Raises InputError, or only warns of a recording's line: its user did not write it, and needs the others."""
    if not is_recorded:
        raise InputError(message) from None
    typer.echo(f"warning: skipped {message}", err=True)


def _show(console: "Console", title: str, edits: list["Edit"], whole: bool) -> None:
    limit = None if whole else _SHOWN_CHARACTERS
    table = side_by_side(title, "before", "after", "changes, each with its rule")
    for edit in edits:
        texts = edit.before, edit.after or "(removed)"
        cells = [stacked([literal(edit.path, "dim"), literal(text, limit=limit)]) for text in texts]
        table.add_row(*cells, _reasons(edit, whole))
    console.print(table if table.row_count else literal(f"{title}: nothing changes"))


def _reasons(edit: "Edit", whole: bool) -> "Text":
    changes = list(dict.fromkeys(edit.changes))
    lines = []
    for rule, old, new in changes if whole else changes[:_SHOWN_CHANGES]:
        if old != edit.before:
            lines.append(literal(f"{old!r} → {new!r}", limit=None if whole else 160))
        lines.append(literal(rule, "cyan"))
    if not whole and len(changes) > _SHOWN_CHANGES:
        lines.append(literal(f"and {len(changes) - _SHOWN_CHANGES} more; see --whole", "dim"))
    return stacked(lines)
