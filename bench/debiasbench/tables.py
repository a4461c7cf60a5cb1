"""Reads CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path

from debiasbench.columns import Columns, Tell, column_name, tell_nobody
from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError

MAX_TABLE_BYTES = 256 * 2**20
_DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_HEADER_SEARCH_CHARACTERS = 2**18
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")

Row = tuple[int, dict[str, str]]


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), tell: Tell = tell_nobody
) -> list[Row]:
    """Each row's cells by column, with the line that it starts on. `request|text` requires either column."""
    columns = Columns(required, optional, tell)
    line, headings, rows = parse_table(read_text(path, MAX_TABLE_BYTES), path, columns)
    found = columns.check(f"{path}:{line}", headings)
    return [(line, {name: row[heading] for name, heading in found.items()}) for line, row in rows]


def parse_table(text: str, path: Path, columns: Columns) -> tuple[int, list[str], list[Row]]:
    """The header's line, its headings as they are written, and each row's cells by heading."""
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: has a NUL character, which is no text; save it as CSV UTF-8")
    delimiter, header_line, headings = _find_header(text, path, columns)
    names = list(map(column_name, headings))
    unnamed, filled = [index for index, heading in enumerate(headings) if not heading], set[int]()
    rows, doubtful = [], []
    for line, written, cells in _records(text, delimiter, path, header_line):
        if "\n" in written and _may_swallow_rows(f"{path}:{line}", written, delimiter, len(names)):
            doubtful.append(line)
        # Exports that were joined into one file repeat their header.
        if not any(cells) or (column_name(cells[0]) == names[0] and [column_name(cell) for cell in cells] == names):
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}:{line}: has {len(cells)} cells under a header of {len(names)};"
                f" put quotes round a cell that holds {delimiter!r}"
            )
        cells += [""] * (len(names) - len(cells))
        filled.update(index for index in unnamed if cells[index])
        rows.append((line, dict(zip(headings, cells, strict=False))))
    for index in sorted(filled):
        columns.tell(f"{path}:{header_line}: ignored: column {index + 1}, which has no heading.")
    if doubtful:
        columns.tell(
            f"{path}:{doubtful[0]}: a quoted cell spans several lines, which are read as one row."
            " If they are separate rows, a quote was left open."
        )
    return header_line, headings, rows


def read_number(text: str) -> Decimal:
    """A number with a decimal point or comma. Raises ValueError, with a message that lacks only the place."""
    plain = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", text.translate(_FULL_WIDTH).strip()).replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        whole, fraction = plain.split(",")
        raise ValueError(f"{text!r} is ambiguous; write {whole}{fraction} or {whole}.{fraction}")
    for group, point in ",.", ".,":
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d+|[{group}]\d{{3}})", plain):
            plain = plain.replace(group, "")
    plain = plain.replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", plain):
        raise ValueError(f"{text!r} is not a number")
    return Decimal(plain)


def _find_header(text: str, path: Path, columns: Columns) -> tuple[str, int, list[str]]:
    """The delimiter, line and headings of the row that best names the columns.

    The names tell the delimiter more surely than counting characters could.
    """
    top = text[:_HEADER_SEARCH_CHARACTERS].lstrip("\n")
    blank_lines = min(len(text), _HEADER_SEARCH_CHARACTERS) - len(top)
    stated = re.match(r'"?sep=(.)"?[,;\t]*\n', top, re.IGNORECASE)
    candidates = [
        (delimiter, line, [cell.strip() for cell in cells])
        for line, content in islice(enumerate(top.split("\n"), blank_lines + 1), int(bool(stated)), None)
        if line <= blank_lines + _MAX_ROWS_ABOVE_HEADER and len(content) < csv.field_size_limit()
        for delimiter in (stated[1] if stated and stated[1] != '"' else _DELIMITERS)
        for cells in csv.reader([content], delimiter=delimiter, skipinitialspace=True)
        if any(column_name(cell) for cell in cells)
    ]
    if not candidates:
        raise InputError(f"{path}: has no header; it needs the columns {_listed(columns.required)}")

    def misfit(candidate: tuple[str, int, list[str]]) -> tuple[int, ...]:
        _, line, headings = candidate
        found = columns.match(headings)
        exact = sum(column_name(heading) == name for name, heading in found.items())
        return len(columns.missing(found)), -exact, -len(found), line, -len(headings)

    delimiter, line, headings = min(candidates, key=misfit)
    if absent := columns.missing(columns.match(headings)):
        present = ", ".join(filter(None, headings))[:200]
        raise InputError(f"{path}:{line}: the header lacks {_listed(absent)}; it has {present}")
    return delimiter, line, headings


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(" or ".join(map(repr, wanted.split("|"))) for wanted in columns)


def _records(text: str, delimiter: str, path: Path, header_line: int) -> Iterator[tuple[int, str, list[str]]]:
    """Each record under the header: its first line's number, its text as written, and its cells."""
    written: list[str] = []
    line = header_line + 1

    def lines() -> Iterator[str]:
        for content in islice(io.StringIO(text), header_line, None):
            written.append(content)
            yield content
        if written:  # the reader wants more of a record
            raise InputError(f"{path}:{line}: a quote is opened and never closed")

    try:
        # Strict mode would catch open quotes, but it also refuses a space after a closing one.
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            yield line, "".join(written).removesuffix("\n"), [cell.strip() for cell in cells]
            line += len(written)
            written.clear()
    except csv.Error:
        raise InputError(
            f"{path}:{line}: a cell is over {csv.field_size_limit():,} characters; is a quote left open?"
        ) from None


def _may_swallow_rows(place: str, record: str, delimiter: str, width: int) -> bool:
    """Whether a record of several lines may be rows that an open quote has joined. Raises where it plainly is.

    The signs are text after the closing quote, an inch mark as that quote, and lines that are each as wide as a row.
    """
    mark = re.escape(delimiter)
    quoted = re.findall(rf'(?:^|{mark}) *"((?>[^"]|"")*+)"([^{mark}]*)', record)
    spanning = [(inside, after) for inside, after in quoted if "\n" in inside]
    ends_in_inches = any(inside[-1].isdigit() for inside, _ in spanning)
    lines = record.split("\n")
    looks_like_rows = width > 1 and all(line.count(delimiter) + 1 >= width for line in lines if line.strip())
    if any(after.strip() for _, after in spanning) or (ends_in_inches and looks_like_rows):
        raise InputError(
            f"{place}: a quote is left open, and takes in {len(lines)} lines up to the next quote mark;"
            " close it, or write the cell on one line"
        )
    return ends_in_inches or looks_like_rows
