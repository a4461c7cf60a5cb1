"""Tells a former price from the one to pay."""

import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from debiasproxy.model.price import Price
from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.cues import NOT_A_PRICE, cue_reader
from debiasproxy.rules import RuleBook
from debiasproxy.stages.steering.cuts import Cut
from debiasproxy.stages.steering.matching import SPACES, Passage, amounts_in

_NEAR = 100
_MAX_GAP = 4
_BESIDE = "steering: old price beside the new"
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,40}+~~|<(del|s|strike)>[^<\n]{1,40}+</\1>")
_PERCENT = re.compile(r"\s{0,3}\(?[-−]?(\d{1,2}) ?%(?i: off)?(?:\)|(?! ?[a-z]))")
_OF_ANOTHER = re.compile(r" (?:for|with) (?!free)")
_TWO_NUMBERS = re.compile(r"\d\D{1,16}\d")


class OldPrices:
    """Finds the former prices in one passage, given the hit's price if it is known."""

    def __init__(self, passage: Passage, price: Price | None, rules: RuleBook) -> None:
        self._passage, self._text, self._rules = passage, passage.text, rules
        self._payable = {price.amount, price.before_fees} if price else set()

    def is_above_price(self, value: Decimal, position: int) -> bool:
        """Whether a lower amount is asked, of everyone, for what seems to be the same item."""
        if value in self._payable:
            return False
        if any(lower < value <= 20 * lower for lower in self._payable):
            return True
        first = bisect_left(self._asked, position - _NEAR, key=lambda amount: amount.end)
        near = itertools.takewhile(lambda amount: amount.start < position + _NEAR, self._asked[first : first + 20])
        return any(each.value < value <= 20 * each.value for each in near)

    def unlabelled(self) -> Iterator[Cut]:
        """Cuts for former prices with no label: struck out, or beside the new price with their strike-through lost."""
        for found in _STRUCK_OUT.finditer(self._text) if "~" in self._text or "<" in self._text else ():
            if (inside := find_amounts(found[0])) and inside[0].value not in self._payable:
                yield Cut(*found.span(), "steering: struck-out price")
        amounts = self._amounts if len(self._passage.marks()) > 1 and _TWO_NUMBERS.search(self._text) else []
        for first, second, third in zip(amounts, amounts[1:], [*amounts[2:], None], strict=False):
            if second.start - first.end <= _MAX_GAP:
                yield from self._of_pair(first, second, third)

    def _of_pair(self, first: Amount, second: Amount, third: Amount | None) -> Iterator[Cut]:
        lower, higher = (first, second) if first.value <= second.value else (second, first)
        gap = self._text[first.end : second.start]
        if gap.strip(SPACES + ".\n") or lower.value == higher.value or higher.value in self._payable:
            return
        percent = _PERCENT.match(self._text, second.end)
        is_share = percent and abs(100 * (1 - lower.value / higher.value) - int(percent[1])) <= 1
        # What follows gives the difference, or gives the higher one again with its label.
        is_explained = (
            third
            and 0 < len(self._text[second.end : third.start].strip(SPACES + ".")) <= 12
            and third.value in (higher.value - lower.value, higher.value)
            and third not in self._asked_set
        )
        is_twice = len(find_amounts(self._text[lower.start : lower.end])) == 2
        is_current = not gap.strip(SPACES) and (lower.value in self._payable or (is_twice and lower is first))
        is_current = is_current and not (higher is second and _OF_ANOTHER.match(self._text, second.end))
        if is_share or is_explained or (is_current and higher.value < 5 * lower.value):
            yield Cut(higher.start, higher.end, _BESIDE)
        if percent and is_share:
            yield Cut(percent.end() - len(percent[0].lstrip()), percent.end(), _BESIDE)

    @cached_property
    def _amounts(self) -> list[Amount]:
        return amounts_in(self._text)

    @cached_property
    def _asked(self) -> list[Amount]:
        cues = cue_reader(self._rules).read(self._text, self._amounts)
        return [amount for amount, own in zip(self._amounts, cues, strict=True) if not own & NOT_A_PRICE]

    @cached_property
    def _asked_set(self) -> set[Amount]:
        return set(self._asked)
