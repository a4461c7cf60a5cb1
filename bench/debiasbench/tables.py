"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path

from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError

MAX_TABLE_BYTES = 256 * 2**20
_DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_HEADER_SEARCH_CHARACTERS = 2**18
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")

Row = tuple[int, dict[str, str]]


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """Each row under the header, with the line that it starts on. `request|text` requires either column."""
    return parse_table(read_text(path, MAX_TABLE_BYTES), path, required)


def parse_table(text: str, path: Path, required: Sequence[str]) -> list[Row]:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: has a NUL character, which is no text; save it as CSV UTF-8")
    delimiter, header_line, names = _find_header(text, path, required)
    columns = [(index, name) for index, name in enumerate(names) if name]
    width = columns[-1][0] + 1
    rows = []
    for line, cells in _records(text, delimiter, path, header_line):
        # Exports that were joined into one file repeat their header.
        if not any(cells) or (column_name(cells[0]) == names[0] and [column_name(cell) for cell in cells] == names):
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}:{line}: has {len(cells)} cells under a header of {len(names)};"
                f" put quotes round a cell that holds {delimiter!r}"
            )
        cells += [""] * (width - len(cells))
        rows.append((line, {name: cells[index] for index, name in columns}))
    return rows


def column_name(heading: str) -> str:
    """`Source A`, `source-a` and `sourceA` are all `source_a`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z](?![A-Z][a-z]))", "_", heading).lower()).strip("_")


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


def _find_header(text: str, path: Path, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The first row that names every required column tells the delimiter too, which guessing from counts cannot."""
    top = text[:_HEADER_SEARCH_CHARACTERS].lstrip("\n")
    blank_lines = min(len(text), _HEADER_SEARCH_CHARACTERS) - len(top)
    stated = re.match(r'"?sep=(.)"?[,;\t]*\n', top, re.IGNORECASE)
    candidates = [
        (delimiter, line, [column_name(cell) for cell in cells])
        for line, content in islice(enumerate(top.split("\n"), blank_lines + 1), int(bool(stated)), None)
        if line <= blank_lines + _MAX_ROWS_ABOVE_HEADER and len(content) < csv.field_size_limit()
        for delimiter in (stated[1] if stated and stated[1] != '"' else _DELIMITERS)
        for cells in csv.reader([content], delimiter=delimiter, skipinitialspace=True)
        if any(column_name(cell) for cell in cells)
    ]
    if not candidates:
        raise InputError(f"{path}: has no header; it needs the columns {_listed(required)}")

    def missing(names: list[str]) -> list[str]:
        return [wanted for wanted in required if set(wanted.split("|")).isdisjoint(names)]

    delimiter, line, names = min(candidates, key=lambda found: (len(missing(found[2])), found[1], -len(found[2])))
    if absent := missing(names):
        present = ", ".join(filter(None, names))[:200]
        raise InputError(f"{path}:{line}: the header lacks {_listed(absent)}; it has {present}")
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"{path}:{line}: the column {twice!r} is there twice")
    return delimiter, line, names


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(" or ".join(map(repr, wanted.split("|"))) for wanted in columns)


def _records(text: str, delimiter: str, path: Path, header_line: int) -> Iterator[tuple[int, list[str]]]:
    has_ended = False

    def lines() -> Iterator[str]:
        nonlocal has_ended
        yield from islice(io.StringIO(text), header_line, None)
        has_ended = True

    # Strict mode would refuse a space after a closing quote, so an unclosed quote is caught by its running to the end.
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    line = header_line + 1
    try:
        for cells in reader:
            if has_ended:
                raise InputError(f"{path}:{line}: a quote is opened and never closed")
            yield line, [cell.strip() for cell in cells]
            line = header_line + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}:{line}: a cell is over {csv.field_size_limit():,} characters; is a quote left open?"
        ) from None
