"""Scans a long text in steps, since `re` keeps the interpreter for a whole search, and would stall the event loop."""

import re
from collections.abc import Iterator

STEP = 2**16
_OVERLAP = 2**13
"""How far a pattern may look past the step in which its match starts. One that must look further can be missed."""


def let_threads_run() -> None:
    """Gives other threads their turn, as the start of any Python function does. Compiled code must ask for it."""


def matches_in_steps(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`pattern.finditer`, with pauses in which other threads can run."""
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
