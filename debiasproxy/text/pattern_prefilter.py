"""Which of many patterns may match in a text, told by one scan for all their clues."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from debiasproxy.text.phrase_set import PhraseSet
from debiasproxy.text.regex_literals import AMOUNT, DIGIT, PERCENT, RequiredLiterals, outline, rarity

Item = TypeVar("Item")
_NEEDS = 4
"""How many of an alternative's needs are checked."""
_COMMON = 2
"""A word of so few letters is in most texts, so it is sought only for want of a better one."""
_DIGIT = re.compile(r"\d")


class PatternPrefilter(Generic[Item]):
    """Each need of each alternative is a bit, in `_NEEDS` rows with one column for each alternative."""

    def __init__(self, items: Iterable[tuple[Item, list[list[RequiredLiterals]]]]) -> None:
        columns = [(item, needs) for item, alternatives in items for needs in alternatives]
        self._items = [item for item, _ in columns]
        self._met: dict[str, int] = defaultdict(int)
        self._always_met = 0
        for column, (_, needs) in enumerate(columns):
            sought = needs[:1] + [clues for clues in needs[1:] if rarity(clues) > _COMMON or DIGIT in clues]
            for row in range(_NEEDS):
                bit = 1 << (row * len(columns) + column)
                self._always_met |= bit * (row >= len(sought))
                for clue in sought[row] if row < len(sought) else ():
                    self._met[clue] |= bit
        self._digit, self._percent, self._amount = (self._met.pop(sign, 0) for sign in (DIGIT, PERCENT, AMOUNT))
        self._plain = PhraseSet(clue for clue in self._met if clue.isascii())
        self._foreign = PhraseSet(clue for clue in self._met if not clue.isascii())

    def passed(self, lower_text: str, has_amount: Callable[[], object]) -> list[Item]:
        """In their order. `has_amount` is asked only if it matters."""
        columns = self._sifted(lower_text, outline(lower_text), has_amount)[0]
        passed: dict[Item, None] = {}
        while columns:
            passed[self._items[(columns & -columns).bit_length() - 1]] = None
            columns &= columns - 1
        return list(passed)

    def places(self, lower_text: str, amounts: Callable[[], list[int]]) -> list[int] | None:
        """In order. Only a part of the text that has one of them can pass. None if any part may."""
        outlined = outline(lower_text)
        columns, found = self._sifted(lower_text, outlined, amounts)
        if not columns:
            return []
        if columns & (self._always_met | self._digit):
            return None
        places = [*amounts()] if columns & self._amount else []
        if columns & self._percent:
            places += _each_place(PERCENT, lower_text, 0)
        for clue in found:
            if columns & self._met[clue] and clue.isascii():
                places += _each_place(clue, outlined, len(clue) - len(clue.lstrip()) - 1)
            elif columns & self._met[clue]:
                places += _each_place(clue, lower_text, 0)
        return sorted(places)

    def _sifted(self, lower_text: str, outlined: str, has_amount: Callable[[], object]) -> tuple[int, set[str]]:
        """The columns whose needs are all met, and the clues found."""
        found = set(self._plain.found_in(outlined))
        if not lower_text.isascii():
            found.update(self._foreign.found_in(lower_text))
        met = self._always_met | self._percent if PERCENT in lower_text else self._always_met
        for clue in found:
            met |= self._met[clue]
        if not (at_most := self._whole(met | self._digit | self._amount)):
            return 0, found
        if AMOUNT not in lower_text and not _DIGIT.search(lower_text):  # a blotted amount hides its digits
            return self._whole(met), found
        without_amount = self._whole(met | self._digit)
        return at_most if at_most != without_amount and has_amount() else without_amount, found

    def _whole(self, met: int) -> int:
        """The columns that have a bit in all four rows."""
        met &= met >> 2 * len(self._items)
        return met & met >> len(self._items)


def _each_place(clue: str, text: str, shift: int) -> Iterator[int]:
    place = -1
    while (place := text.find(clue, place + 1)) >= 0:
        yield place + shift
