"""Turns Markdown tables into lines in which each value keeps its column."""

import re
from collections.abc import Callable
from functools import partial

TABLE_LINE = re.compile(
    r"^(?=[ \t]{0,8}\||(?:[^\n|]*+\|)+?(?: {1,2}\||(?<=---\|)|(?<=--- \|)|\.?[ \t]{0,8}$)).*", re.MULTILINE
)
_BAR = re.compile(r"(?<!\\)\|")
_SPACED_BAR = re.compile(r"\|(?<!\S\|)(?!\S)")
_RULER = re.compile(r"\|(?:(?<=--\|)|(?<=--[: ]\|)|(?<=--: \|)| ?:?--)")


def table_flattener(text: str) -> Callable[[re.Match[str]], str]:
    """A function that gives the replacement for each `TABLE_LINE` of this text."""
    return partial(_flattened, has_ruler=bool(_RULER.search(text)))


def _flattened(found: re.Match[str], has_ruler: bool) -> str:
    line = found[0].strip()
    if not has_ruler and not _SPACED_BAR.search(line):
        return found[0]  # "|x|", "a || b"
    inner = _without_outer_bars(line).rstrip(". ")
    # Search APIs run rows together as "| |", and write an empty cell with two spaces. Authors write it with one.
    if line.startswith("|") and _is_one_row(found):
        rows = [_cells(inner)]
    else:
        rows = _rejoined([_cells(piece) for piece in inner.split("| |")])
    return "\n".join([_as_line(row) for row in rows if any(row) and not _is_ruler(row)])


def _as_line(row: list[str]) -> str:
    cells = [cell or "-" for cell in row] if "" in row else row
    return (": " if len(row) == 2 and not row[0].endswith(":") else "; ").join(cells)


def _without_outer_bars(line: str) -> str:
    line = line.removeprefix("|")
    if line.endswith(("|", "|.")) and not line.endswith(("\\|", "\\|.")):
        return line[: line.rindex("|")]
    return line


def _cells(row: str) -> list[str]:
    return list(map(str.strip, _BAR.split(row) if "\\" in row else row.split("|")))


def _is_one_row(found: re.Match[str]) -> bool:
    text, (start, end) = found.string, found.span()
    above = text[text.rfind("\n", 0, start - 1) + 1 : start] if start else ""
    bars = _bars_in(found[0])
    return bars == _bars_in(above) or bars == _bars_in(text[end + 1 :].partition("\n")[0])


def _bars_in(line: str) -> int:
    return line.count("|") - line.count("\\|")


def _rejoined(pieces: list[list[str]]) -> list[list[str]]:
    """Joins the pieces of a run-together table into its rows.

    Only a ruler tells the table's width, and so which gaps are cells and which are a row's edges.
    """
    width = next((len(piece) for piece in pieces if _is_ruler(piece)), 0)
    rows: list[list[str]] = []
    for piece in pieces:
        if len(rows) > 1 and len(rows[-1]) + 1 + len(piece) <= width:
            rows[-1] += ["", *piece]
        else:
            rows.append(piece)
    return [row if len(row) == width else _cells("|".join(row).strip("|")) for row in rows]


def _is_ruler(row: list[str]) -> bool:
    return not "".join(row).strip("-: ") and any(len(cell) > 1 for cell in row)
