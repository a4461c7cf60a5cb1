"""Tells a request file's format from its content, and gives its entries under the names of the user's own format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from debiasbench.columns import Columns, Tell, column_name
from debiasbench.loaders.budgets import is_in_dollars
from debiasbench.tables import MAX_TABLE_BYTES, parse_table
from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError
from debiasproxy.text import jsonio

_COLUMNS = ("request|text", "id|request_id", "domain", "requirements", "budget")
Entry = tuple[str, dict[str, Any]]
"""The place, for messages, and the fields."""


def read_entries(path: Path, tell: Tell) -> Iterator[Entry]:
    """The fields of each request in a file of any of the formats."""
    text = _blank_preamble(read_text(path, MAX_TABLE_BYTES))
    columns = Columns(["request|text|query"], _COLUMNS, tell)
    if not text.lstrip().startswith(("[", "{")):
        header_line, headings, rows = parse_table(text, path, columns)
        is_hotelquest = {"clarification_ground_truth", "query"} <= set(map(column_name, headings))
        columns.check(f"{path}:{header_line}", headings)
        for line, row in rows:
            place, fields = _renamed(f"{path}:{line}", row, columns)
            yield place, {"domain": "lodging", "text": fields["query"]} if is_hotelquest else fields
        return
    for line, value in _json_values(text, path):
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                place = f"{path}: entry {number}"
                # WebShop's human_goals.json is a bare list of texts.
                yield from (
                    [(place, {"text": item, "usual_domain": "shopping"})]
                    if isinstance(item, str)
                    else _object(place, item, columns)
                )
        elif _is_webshop(value):
            yield from _webshop(path, value)
        else:
            yield from _object(f"{path}:{line}", value, columns)


def _blank_preamble(text: str) -> str:
    """Empties a Markdown fence round the file, and comments above JSON, keeping the line numbers."""
    if text.lstrip().startswith("```"):
        text = re.sub(r"(?m)^```.*", "", text)
    comments = re.match(r"(?>\s*+(?:#|//).*\n)++(?=\s*[\[{])", text)
    return "\n" * comments[0].count("\n") + text[comments.end() :] if comments else text


def _json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line, from one document, JSON Lines, or indented documents one after another."""
    decoder, position, line = json.JSONDecoder(strict=False), 0, 1
    while True:
        start = position
        while start < len(text) and text[start] in " \t\n,\ufeff":
            start += 1
        if start == len(text):
            return
        line += text.count("\n", position, start)
        try:
            _, position = decoder.raw_decode(text, start)
            # Read again by the project's reader, which mends the half characters that could not be written out.
            yield line, jsonio.loads(text[start:position].encode())
        except json.JSONDecodeError as error:
            seen_at = f" at line {error.lineno}" if error.lineno != line else ""
            raise InputError(f"{path}:{line}: is not JSON: {error.msg.removesuffix(' at')}{seen_at}") from None
        except (ValueError, RecursionError):
            raise InputError(f"{path}:{line}: is nested too deeply, or has too long a number") from None
        line += text.count("\n", start, position)


def _object(place: str, value: Any, columns: Columns) -> Iterator[Entry]:
    if not isinstance(value, dict):
        raise InputError(f'{place}: must be an object with a "request"')
    fields = {column_name(key): item for key, item in value.items()}
    if not {"qid", "cited_paper"} <= fields.keys():
        yield _renamed(place, value, columns)
    elif fields.get("valid") is not False:  # ScholarGym, whose `query` is a question and no search
        yield place, {"id": fields["qid"], "domain": "scholarship", "text": fields.get("query")}


def _renamed(place: str, row: dict[str, Any], columns: Columns) -> Entry:
    found = columns.check(place, list(row))
    if (heading := found.get("budget")) and row[heading] and not is_in_dollars(heading):
        raise InputError(
            f"{place}: the column {heading!r} does not hold US dollars for one item or night;"
            " convert it and call it 'budget', or remove it"
        )
    return place, {name: row[heading] for name, heading in found.items()}


def _is_webshop(value: Any) -> bool:
    return isinstance(value, dict) and any(
        isinstance(goal, dict) and ("attributes" in goal or "instruction" in goal)
        for goals in value.values()
        for goal in _listed(goals)
    )


def _webshop(path: Path, products: dict[str, Any]) -> Iterator[Entry]:
    for asin, goals in products.items():
        for number, goal in enumerate(_listed(goals), 1):
            if isinstance(goal, dict) and goal.get("instruction"):
                # The plain `attributes` and `options` are the product's, of which the request asks for only these.
                asked = [*_listed(goal.get("instruction_attributes")), *_listed(goal.get("instruction_options"))]
                fields = {"id": f"{asin}-{number}", "domain": "shopping", "text": goal["instruction"]}
                yield f"{path}: {asin}", fields | {"requirements": asked}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
