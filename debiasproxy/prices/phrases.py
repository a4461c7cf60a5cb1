"""Finds the price rules' phrases in a text, as whole words in scripts that have spaces."""

import re
from collections import defaultdict
from collections.abc import Iterable

from debiasproxy.text.phrase_set import PhraseSet

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SPACED_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WITHIN_WORD = re.compile(f"(?<={_SPACED_LETTER}){_SPACED_LETTER}")
_COUNT = re.compile(r"[1-9](?<!\w.)(?:[0-9]|(?<!1))(?= [nн])")
_SPACES = re.compile(r"[^\S\n](?:[^\S\n]+|(?<! ))|[\u200b-\u200f\u202a-\u202e\u2066-\u2069]+")


def fold(text: str) -> str:
    """Text as phrases are compared: lower case, single spaces, none around a slash, and 0 for a number of nights."""
    text = text.lower()
    if "  " in text or not text.replace("\n", "").isprintable():  # of all spaces, only the plain one is printable
        text = _SPACES.sub(" ", text)
    if " n" in text or " н" in text:
        text = _COUNT.sub("0", text)
    if "/" in text:
        text = text.replace(" /", "/").replace("/ ", "/")
    return text.replace("’", "'")


def phrase_pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest of some folded phrases. To scan a text, `PhraseFinder` is quicker."""
    by_initial: dict[str, list[str]] = defaultdict(list)
    for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase)):
        by_initial[phrase[0]].append(re.escape(phrase[1:]))
    choices = "|".join(f"{re.escape(initial)}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    edge = f"(?!{_WITHIN_WORD.pattern})"
    return re.compile(f"{edge}(?:{choices or '(?!)'}){edge}")


class PhraseFinder:
    """Searches texts for a set of folded phrases. It finds what `phrase_pattern` would."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = PhraseSet(phrases, compact=True)
        words = [max(re.split("[ '0/]", phrase), key=len) for phrase in self._phrases.phrases]
        self._words = PhraseSet(words, compact=True) if all(words) else None
        """A part of each phrase that folding only puts in lower case."""

    def is_in(self, text: str) -> bool:
        """Whether any phrase is in a text, which need not be folded."""
        if self._words and not self._words.found_in(text.lower()):
            return False
        return bool(self._places(fold(text)))

    def first_in(self, folded: str) -> int | None:
        """Where the first phrase in a folded text starts."""
        return min(places)[0] if (places := self._places(folded)) else None

    def all_in(self, folded: str) -> list[str]:
        """The phrases in a folded text from left to right: the longest at each place, and none within another."""
        found, reached = [], 0
        for start, negative_end in sorted(self._places(folded)):
            if start >= reached:
                reached = -negative_end
                found.append(folded[start:reached])
        return found

    def _places(self, text: str) -> list[tuple[int, int]]:
        is_within = _WITHIN_WORD.match
        places = self._phrases.places_in(text)
        return [(start, -end) for _, start, end in places if not (is_within(text, end) or is_within(text, start))]
