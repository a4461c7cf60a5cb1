"""Finds which of many literal phrases a text holds, in one scan however many there are."""

from collections.abc import Iterable
from typing import Final

from ahocorasick_rs import AhoCorasick, Implementation

# The quickest automaton takes about a kilobyte for each letter of its phrases.
_MAX_LETTERS_FOR_DFA: Final = 20_000


class PhraseSet:
    """Phrases to seek together. Letter case counts, and a phrase may lie within a word or within another phrase."""

    __slots__ = ("_automaton", "phrases")

    def __init__(self, phrases: Iterable[str], *, compact: bool = False) -> None:
        """Builds the automaton. `compact` saves memory, and suits a set that mostly scans a few words."""
        self.phrases = [phrase for phrase in dict.fromkeys(phrases) if phrase]
        is_small = not compact and sum(map(len, self.phrases)) <= _MAX_LETTERS_FOR_DFA
        kind = Implementation.DFA if is_small else Implementation.ContiguousNFA
        self._automaton = AhoCorasick(self.phrases, store_patterns=True, implementation=kind)

    def found_in(self, text: str) -> list[str]:
        """Each occurrence, in the order of their ends."""
        try:
            return self._automaton.find_matches_as_strings(text, True)
        except UnicodeEncodeError:
            return self._automaton.find_matches_as_strings(_whole_characters(text), True)

    def places_in(self, text: str) -> list[tuple[int, int, int]]:
        """Each occurrence as (index in `phrases`, start, end), in the order of their ends."""
        try:
            return self._automaton.find_matches_as_indexes(text, True)
        except UnicodeEncodeError:
            return self._automaton.find_matches_as_indexes(_whole_characters(text), True)


def _whole_characters(text: str) -> str:
    """The text with "?" for any half of an emoji, which cannot be written as UTF-8 for the automaton."""
    return text.encode(errors="replace").decode()
