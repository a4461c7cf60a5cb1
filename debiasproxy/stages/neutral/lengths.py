"""Evens out snippets' lengths, which follow the site. This alone in the stage leaves facts out, so it is opt-in."""

import re
from statistics import median_low

from debiasproxy.model.hits import Field
from debiasproxy.stages.naming.words import words_of

_SHORTEST_LIMIT = 240
_PASSAGE = re.compile(r"\S.{0,199}?(?:[.!?…](?= (?![a-z\d]))|。|\Z)|\S.{0,199}(?=\s)|\S.{0,199}")


def even_lengths(bodies: list[Field], query: str) -> None:
    """Cut each snippet that is much longer than the middle one to its passages that say most of the query's words."""
    if not bodies:
        return
    limit = max(_SHORTEST_LIMIT, median_low(len(body.text) for body in bodies) * 5 // 4)
    wanted = set(words_of(query.lower()))
    for body in bodies:
        if len(body.text) > limit:
            body.set(_excerpt(_PASSAGE.findall(body.text), wanted, limit), "neutral form: even length")


def _excerpt(passages: list[str], wanted: set[str], limit: int) -> str:
    def relevance(index: int) -> int:
        return sum(map(len, wanted.intersection(words_of(passages[index].lower()))))

    kept, room = set(), limit
    for index in sorted(range(len(passages)), key=relevance, reverse=True):
        if (cost := len(passages[index]) + len(" … ")) <= room:
            kept.add(index)
            room -= cost
    pieces = " ".join(passage if index in kept else "…" for index, passage in enumerate(passages))
    return re.sub(r"…(?: …)+", "…", pieces)
