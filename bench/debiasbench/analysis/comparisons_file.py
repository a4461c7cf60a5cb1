"""Reads a CSV of comparisons: `request,source_a,source_b,outcome`, and an optional `weight`."""

import math
import re
from pathlib import Path

from debiasbench.columns import Tell, tell_nobody
from debiasbench.stats.tallies import Outcome
from debiasbench.tables import read_number, read_table
from debiasproxy.errors import InputError

COLUMNS = ("request", "source_a", "source_b", "outcome")
# Far beyond this, rounding swamps the ridge that keeps the fit finite.
MAX_WEIGHT = 1_000_000
_OUTCOMES = ("a", "b", "tie")
_MAY_GROUP_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_comparisons(path: Path, tell: Tell = tell_nobody) -> list[Outcome]:
    """Each row of the file as a weighted outcome."""
    outcomes, rows = [], read_table(path, COLUMNS, ["weight"], tell)
    has_decimal_commas = any(re.fullmatch(r"\d*,\d+", row.get("weight", "")) for _, row in rows)
    for line, row in rows:
        try:
            outcomes.append(_outcome(row, has_decimal_commas))
        except ValueError as error:
            raise InputError(f"{path}: line {line}: {error}") from None
    if not any(row.win or row.loss or row.tie for row in outcomes):
        raise InputError(f"{path}: has no comparison{' with a weight above 0' if outcomes else ''}")
    return outcomes


def _outcome(row: dict[str, str], has_decimal_commas: bool) -> Outcome:
    request, source_a, source_b, outcome = cells = [row.get(column, "").strip() for column in COLUMNS]
    if "" in cells:
        raise ValueError(f"{COLUMNS[cells.index('')]} is empty")
    if source_a == source_b:
        raise ValueError(f"{source_a[:80]!r} is compared with itself; the two sources must differ")
    if outcome.lower() not in _OUTCOMES:
        raise ValueError(f"the outcome is {outcome[:80]!r}; use a, b or tie")
    weight = _weight(row.get("weight", "").strip() or "1", has_decimal_commas)
    return Outcome(request, source_a, source_b, *(weight * (outcome.lower() == name) for name in _OUTCOMES))


def _weight(text: str, has_decimal_commas: bool) -> float:
    if has_decimal_commas and _MAY_GROUP_THOUSANDS.fullmatch(text):
        raise ValueError(f"the weight {text!r} is ambiguous; write {text.replace('.', '')} or {text}0")
    try:
        weight = float(read_number(text))
    except ValueError as error:
        if "ambiguous" in str(error):
            raise ValueError(f"the weight {error}") from None
        weight = math.nan
    if not 0 <= weight <= MAX_WEIGHT:
        raise ValueError(f"the weight is {text[:80]!r}; use a number from 0 to {MAX_WEIGHT}")
    return weight
