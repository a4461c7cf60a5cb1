"""Reads a user's own verdicts on hits, against which the judge is checked."""

from pathlib import Path

from debiasbench.columns import Tell, tell_nobody
from debiasbench.tables import read_table
from debiasproxy.errors import InputError

_KEY = ("request", "url", "requirement")
_VERDICTS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "0.0"), False
)


def load_labels(path: Path, tell: Tell = tell_nobody) -> dict[tuple[str, str, str], bool]:
    """Whether a hit meets a requirement, by request id, URL and the requirement's text. An empty `met` is no label."""
    labels: dict[tuple[str, str, str], bool] = {}
    first_lines: dict[tuple[str, str, str], int] = {}
    for line, row in read_table(path, (*_KEY, "met"), tell=tell):
        if not row["met"]:
            continue
        if empty := next((column for column in _KEY if not row[column]), None):
            raise InputError(f"{path}:{line}: {empty!r} is empty")
        if (met := _VERDICTS.get(row["met"].lower())) is None:
            raise InputError(f"{path}:{line}: 'met' is {row['met']!r}; write yes or no, true or false, 1 or 0")
        key = (row["request"], row["url"], " ".join(row["requirement"].split()))
        first_line = first_lines.setdefault(key, line)
        if labels.setdefault(key, met) != met:
            raise InputError(f"{path}:{line}: contradicts line {first_line}, which labels the same hit and requirement")
    if not labels:
        raise InputError(f"{path}: has no labels")
    return labels
