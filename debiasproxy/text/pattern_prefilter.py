"""Picks the patterns that could match a text, by one scan for the literals that each of them requires."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from debiasproxy.text.phrase_set import PhraseSet
from debiasproxy.text.regex_literals import ANY_DIGIT, RequiredLiterals

AMOUNT = "¤"
"""In the text that patterns see, this stands for each character of an amount of money."""
_PERCENT = "%"
_DIGIT = re.compile(ANY_DIGIT)
_ROWS = 4
"""How many of an alternative's requirements are checked."""
_SHORTEST = 3
"""A shorter literal is in most texts, and so is not worth seeking."""
_ONLY_LETTERS = bytes(byte if ord("a") <= byte <= ord("z") else ord(" ") for byte in range(256))
_Rule = TypeVar("_Rule")


class PatternPrefilter(Generic[_Rule]):
    """Picks the rules whose requirements a text meets. A literal with a space at its end must end a word there.

    Requirements are the bits of one integer, in `_ROWS` rows with a column for each alternative of each rule.
    """

    def __init__(self, rules: Iterable[tuple[_Rule, list[list[RequiredLiterals]]]]) -> None:
        columns = [(rule, required) for rule, alternatives in rules for required in alternatives]
        self._rules = [rule for rule, _ in columns]
        self._met_by: dict[str, int] = defaultdict(int)
        self._always_met = 0
        for column, (_, required) in enumerate(columns):
            sought = [each for each in (set(map(_as_sought, literals)) for literals in required) if "" not in each]
            sought.sort(key=lambda literals: not literals <= {AMOUNT, _PERCENT})
            for row in range(_ROWS):
                bit = 1 << (row * len(columns) + column)
                if row >= len(sought):
                    self._always_met |= bit
                for literal in sought[row] if row < len(sought) else ():
                    self._met_by[literal] |= bit
        self._met_by_percent, self._met_by_amount = self._met_by.pop(_PERCENT, 0), self._met_by.pop(AMOUNT, 0)
        self._met_by_digit = self._met_by.pop(ANY_DIGIT, 0)
        self._ascii = PhraseSet(literal for literal in self._met_by if literal.isascii())
        self._foreign = PhraseSet(literal for literal in self._met_by if not literal.isascii())

    def possible_in(self, lower_text: str, has_amount: Callable[[], object]) -> list[_Rule]:
        """The rules that could match, in their order. `has_amount` is asked only if it matters."""
        found = self._ascii.found_in(f" {_letters_only(lower_text)} ")
        if not lower_text.isascii():
            found += self._foreign.found_in(lower_text)
        met = self._always_met | self._met_by_percent if _PERCENT in lower_text else self._always_met
        for literal in set(found):
            met |= self._met_by[literal]
        if not self._full_columns(met | self._met_by_digit | self._met_by_amount):
            return []
        met |= self._met_by_digit if _DIGIT.search(lower_text) else 0
        columns, with_amount = self._full_columns(met), self._full_columns(met | self._met_by_amount)
        if with_amount != columns and has_amount():
            columns = with_amount
        possible: dict[_Rule, None] = {}
        while columns:
            possible[self._rules[(columns & -columns).bit_length() - 1]] = None
            columns &= columns - 1
        return list(possible)

    def _full_columns(self, met: int) -> int:
        """The columns that have a bit in all four rows."""
        met &= met >> 2 * len(self._rules)
        return met & met >> len(self._rules)


def _letters_only(lower_text: str) -> str:
    """The text with a space for each character but a to z."""
    return lower_text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode()


def _as_sought(literal: str) -> str:
    """What to look for in a literal's place. Empty if nothing is worth it."""
    if literal == ANY_DIGIT:
        return literal
    if AMOUNT in literal or _PERCENT in literal:
        return AMOUNT if AMOUNT in literal else _PERCENT
    if not literal.isascii():
        return max((word for word in literal.split(" ") if not word.isascii()), key=len)
    letters = _letters_only(literal)
    return letters if len(letters) >= _SHORTEST and letters.strip() else ""
