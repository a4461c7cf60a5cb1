"""Reads the built-in rules and a user's folder of rules."""

import gzip
import logging
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from debiasproxy.config.files import describe, read_toml
from debiasproxy.errors import InputError
from debiasproxy.rules.book import RuleBook
from debiasproxy.rules.schema import RulesFile

_PACKAGED = Path(__file__).parent / "builtin"
BUILT_IN_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "rules"
_log = logging.getLogger(__name__)


def load_rules(user_rules: Path | None = None) -> RuleBook:
    """The built-in rules, with the user's on top. Raises InputError with every mistake, one a line."""
    files = {
        f"built-in {path.relative_to(BUILT_IN_FOLDER).as_posix()}": rules
        for path, rules in read_rules(BUILT_IN_FOLDER).items()
    }
    own = read_rules(user_rules.expanduser()) if user_rules else {}
    files |= {str(path): rules for path, rules in own.items()}
    book = RuleBook(files, word_list("english-words"))
    if any("steering" in rules.model_fields_set for rules in own.values()):
        book.steering.compile()  # so that a mistake shows now, and not in the middle of a search
    return book


@cache
def word_list(name: str) -> frozenset[str]:
    """Reads a built-in list of ordinary words, which holds no names."""
    return frozenset(gzip.decompress((BUILT_IN_FOLDER / f"{name}.txt.gz").read_bytes()).decode().split())


@cache
def built_in_rules() -> RuleBook:
    """The built-in rules alone, read once, for callers that take no rules of the user's."""
    return load_rules()


def read_rules(location: Path) -> dict[Path, RulesFile]:
    """Reads one file, or the .toml files in and below a folder in order of name."""
    files: dict[Path, RulesFile] = {}
    mistakes: list[str] = []
    for path in _toml_files(location):
        try:
            files[path] = RulesFile.model_validate(read_toml(path))
        except InputError as error:
            mistakes.append(str(error))
        except ValidationError as error:
            mistakes += [f"{path}: {describe(problem)}" for problem in error.errors()]
    if mistakes:
        raise InputError("\n".join(mistakes))
    return files


def _toml_files(location: Path) -> list[Path]:
    if not location.is_dir():
        return [location]
    # Hidden names are editors' droppings, or the second copy that a Kubernetes ConfigMap keeps in "..data".
    files = [path for path in location.rglob("*") if all(part[0] != "." for part in path.relative_to(location).parts)]
    for path in files:
        if path.name.lower().endswith((".toml.txt", ".tml", ".yaml", ".yml")):
            _log.warning("warning: ignored %s, since its name does not end in .toml", path)
    paths = sorted(path for path in files if path.suffix.lower() == ".toml")
    if not paths:
        raise InputError(f"{location}: holds no .toml file")
    return paths
