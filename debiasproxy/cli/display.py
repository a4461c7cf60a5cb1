"""Showing sites' text in a terminal, where it must stay text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # rich is loaded on first use, so that `serve` starts without it
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def literal(text: str, style: str = "", limit: int | None = None) -> Text:
    """Makes a text for the terminal, in which neither markup nor escape sequences are obeyed."""
    from rich.text import Text

    if limit and len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit} more characters)"
    return Text(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], text), style=style)


def stacked(lines: Iterable[Text]) -> Text:
    return literal("\n").join(lines)


def side_by_side(title: str, *headings: str) -> Table:
    from rich.table import Table

    table = Table(title=literal(title, "bold"), title_justify="left", show_lines=True, expand=True)
    for heading in headings:
        table.add_column(heading, ratio=1, overflow="fold")
    return table


def terminal() -> Console:
    from rich.console import Console

    console = Console(highlight=False)
    if reconfigure := getattr(console.file, "reconfigure", None):  # a legacy code page must not end the command
        reconfigure(errors="replace")
    return console
