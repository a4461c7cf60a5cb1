"""Scanning a long text in steps. `re` keeps the interpreter for the whole of a search, which stalls the event loop."""

import re
from collections.abc import Callable, Iterator

STEP = 2**16
_OVERLAP = 2**13
"""How far a pattern may look past the step in which its match starts. One that must look further can be missed."""


def substitute(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """`pattern.sub`, with pauses in which other threads can run."""
    pieces: list[str] = []
    position = 0
    for found in _matches(pattern, text):
        pieces += text[position : found.start()], replace(found)
        position = found.end()
    return "".join(pieces) + text[position:]


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    position = 0
    while position <= len(text):
        limit = position + STEP
        seen = pattern.search(text, position, limit + _OVERLAP)
        if not seen or seen.start() >= limit:
            position = limit
        # The end of the step may have cut this match short, or passed for the end of the text.
        elif found := pattern.match(text, seen.start()):
            yield found
            position = max(found.end(), found.start() + 1)
        else:
            position = seen.start() + 1
