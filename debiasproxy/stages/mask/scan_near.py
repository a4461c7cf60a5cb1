"""Tries a costly pattern only on the few runs of text, between spaces, that have a sign of it."""

import re
from collections.abc import Iterable, Iterator


def matches_near(pattern: re.Pattern[str], text: str, signs: Iterable[int], lead: str = "") -> Iterator[re.Match[str]]:
    """The matches in the runs that hold the positions `signs`, which are in rising order.

    A match may hold no space, except after its opening word `lead`.
    """
    end = 0
    for position in signs:
        if position < end:
            continue
        start = max(text.rfind(" ", end, position) + 1, end)
        if lead and text[max(start - len(lead) - 1, end) : start - 1].lower() == lead:
            start -= len(lead) + 1
        end = text.find(" ", position)
        while lead and end >= 0 and text[max(end - len(lead), 0) : end].lower() == lead:
            end = text.find(" ", end + 1)
        end = end if end >= 0 else len(text)
        yield from pattern.finditer(text, start, end)


def spans_in(text: str, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """The spans of all matches. This module is never compiled, so other threads can run between them."""
    return [found.span() for found in pattern.finditer(text)]


def places_of(text: str, *signs: str) -> list[int]:
    """Each position at which one of the signs starts, sign by sign."""
    places = []
    for sign in signs:
        place = text.find(sign) if sign[-1:] in text else -1  # one character is sought many times faster than two
        while place >= 0:
            places.append(place)
            place = text.find(sign, place + 1)
    return places
