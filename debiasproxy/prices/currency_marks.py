"""Finds the currency mark, such as "$" or "EUR", on either side of a number."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from debiasproxy.model.currencies import CODES, MARKS
from debiasproxy.text.phrase_set import PhraseSet

_REACH = 16
GAP = r"[^\S\n]{0,4}+"
# Beside a number these are more often words, makes or measures: "TOP 10", "AMD 5600", "2 CUP".
_WORDS = frozenset({"ALL", "AMD", "BOB", "CUP", "CVE", "ERN", "GEL", "MOP", "SCR", "SDG", "SOS", "SSP", "TOP"})
_NEVER_FIRST = frozenset(
    {"Ft", "р.", "đ", "元", "円", "원", "yen", "baht", "dollars", "pesos", "euros", "rupees", "lei", "zł", "Kč"}
)
_NEVER_LAST = frozenset({"R", "S/", "S/.", "Rp", "Rp.", "RM"})
# A number beside one of these is money only if it has a separator or several digits: not "PHP 8" or "R 15".
_DOUBTFUL = frozenset({"R", "PHP", "TRY", "PEN", "MAD", "Ft", "KD", "S/"})
_SPACED = {f"{country} $" for country in ("US", "AU", "CA", "C", "NZ", "HK", "NT", "CDN")}
_DOLLAR_CODES = {f"{code}{gap}$" for code in MARKS["$"] for gap in ("", " ")}
_ALL = {*MARKS, *(CODES - _WORDS), *_SPACED, *_DOLLAR_CODES}
_LETTER = "A-Za-zÀ-ɏḀ-ỿА-яёі\u0620-\u064a"


class Mark(NamedTuple):
    text: str
    start: int
    end: int


def _any_of(marks: Iterable[str]) -> re.Pattern[str]:
    """A pattern for any of the marks. One that ends in a letter must not run on into a word."""
    by_initial: dict[str, list[str]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: (-len(mark), mark)):
        by_initial[mark[0]].append(re.escape(mark[1:]))
    choices = "|".join(f"{re.escape(initial)}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    return re.compile(f"{GAP}({choices})(?!(?<=[{_LETTER}])[{_LETTER}])")


_AFTER = _any_of(_ALL - _NEVER_LAST)
_BEFORE_REVERSED = _any_of(mark[::-1] for mark in _ALL - _NEVER_FIRST)
# "US $" holds "$", and `plain_digits` reads the Arabic decimal separator as a dot.
_ANYWHERE = PhraseSet(mark.replace(".", dot) for mark in sorted(_ALL) if " " not in mark for dot in ".٫")
_NUMBER_NEXT = re.compile(r"\W{0,5}\d")
_WITHIN_WORD = re.compile(f"(?<=[{_LETTER}])[{_LETTER}]")
_DIGIT = re.compile(r"\d")
_AFTER_NUMBER = 32
"""How far a mark can end from its number's last digit: "5 milliarden.-- dollars"."""


def marks_near_numbers(text: str) -> list[int]:
    """Where each mark ends that may be some number's, in order. A text with none has no amount."""
    return [
        end
        for _, start, end in _ANYWHERE.places_in(text)
        if _NUMBER_NEXT.match(text, end)
        or (not _WITHIN_WORD.match(text, end) and _DIGIT.search(text, max(end - _AFTER_NUMBER, 0), start))
    ]


def mark_before(text: str, position: int, earliest: int = 0) -> Mark | None:
    found = _BEFORE_REVERSED.match(text[max(earliest, position - _REACH) : position][::-1])
    return Mark(found[1][::-1], position - found.end(1), position - found.start(1)) if found else None


def mark_after(text: str, position: int) -> Mark | None:
    found = _AFTER.match(text, position)
    return Mark(found[1], *found.span(1)) if found else None


def is_convincing(mark: Mark, numeral: str) -> bool:
    """Whether a mark and its number read as money, unlike "PHP 8" or "R 15"."""
    return mark.text not in _DOUBTFUL or len(numeral) >= 3
