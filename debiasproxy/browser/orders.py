"""Reads a cart or a checkout: its total, its add-ons, and what it shows its one item to cost."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from debiasproxy.browser.offers import as_hit
from debiasproxy.browser.snapshot import Choice
from debiasproxy.model.currencies import codes_for
from debiasproxy.model.price import PriceRecord
from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.charges import has_currency
from debiasproxy.prices.cues import CONDITIONAL, cue_reader
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.rules import RuleBook
from debiasproxy.rules.price_hints import Cue
from debiasproxy.stages.steering.fees import price_with_fees
from debiasproxy.stages.steering.flags import Flag, flags_of

_LONGEST_LABEL = 40


@dataclass(frozen=True, slots=True)
class AddOn:
    """An option that is chosen, and that costs more than to go without."""

    flag: Flag
    cost: Decimal
    is_preselected: bool


class _Row(NamedTuple):
    line: int
    label: str
    amount: Amount
    cues: frozenset[Cue]


class Order:
    """The sums in a page's text. It is an order only if it has a `total`."""

    def __init__(self, text: str, rules: RuleBook) -> None:
        self._text, self._rules, self._lines = text, rules, text.splitlines()
        totals, subtotals = _finders(rules)
        self._rows = self._read()
        sums = [row for row in self._rows if len(row.label) <= _LONGEST_LABEL and "saving" not in row.cues]
        partial = [row for row in sums if subtotals.is_in(row.label)]
        whole = [row for row in sums if totals.is_in(row.label) and row not in partial]
        self._sum = max(whole or partial, key=lambda row: row.amount.value, default=None)
        self._is_whole, self._subtotals = bool(whole), {row.amount.value for row in partial}
        self.total = self._sum.amount.value if self._sum else None

    def above_total(self) -> str:
        """The text that names what is ordered. What follows the total is mostly suggestions."""
        return "\n".join(self._lines[: self._sum.line]) if self._sum else ""

    def names_below_total(self, title: str, price: PriceRecord) -> bool:
        """Whether an item is named below the total. Unlike a suggestion, it then has its price among the sums."""
        end = self._sum.line if self._sum else 0
        is_summed = any(row.line <= end and row.amount.value == price.before_fees for row in self._rows)
        return is_summed and title in "\n".join(self._lines[end:]).casefold()

    def charged(self, add_ons: Collection[AddOn]) -> list[AddOn]:
        """Those of an earlier page's add-ons that the order has a line for."""
        return [each for each in add_ons if any(row.amount.value == each.cost for row in self._rows)]

    def price_of_one(self, price: PriceRecord, add_ons: Collection[AddOn]) -> PriceRecord | None:
        """What an order for one of an item comes to without its add-ons. None if it is not plainly such an order.

        This goes by the sums, so it also finds a fee whose name no rule knows.
        """
        base = price.before_fees
        if not (self._sum and self._is_whole and _may_be_in_currency(self._sum.amount, price)):
            return None
        extras = {row.amount.value for row in self._rows if row.cues & CONDITIONAL and row.amount.value < base}
        ticked = [each.cost for each in add_ons]
        payable = self._sum.amount.value - sum(ticked) - sum(extras.difference(ticked))
        may_be_two = payable >= 2 * base and base not in self._subtotals
        if payable < base or may_be_two or all(row.amount.value != base for row in self._rows):
            return None
        if any(each not in (base, base + self._sum.amount.value - payable) for each in self._subtotals):
            return None
        changes = {"amount": payable, "fees": payable - base or None, "is_from": False, "high": None}
        settled = price.model_copy(update=changes | {"fees_extra": False})
        # A cart may still leave its fees to the checkout.
        return settled if settled.fees else price_with_fees(settled, as_hit("", "", self._text), self._rules)

    def _read(self) -> list[_Row]:
        """Each amount with its label. A line is read by itself, or an amount would take the next row's words."""
        rows = []
        for number, line in enumerate(self._lines):
            if (amounts := find_amounts(line)) and not amounts[0].start and number:
                above = self._lines[number - 1]
                line = line if find_amounts(above) else f"{above} {line}"
                amounts = find_amounts(line)
            for amount, cues in zip(amounts, cue_reader(self._rules).read(line, amounts), strict=True):
                rows.append(_Row(number, line[: amount.start], amount, cues))
        return rows


def may_be_order(text: str, rules: RuleBook) -> bool:
    """Whether a text has any word for a total, which is quick to tell."""
    return any(finder.is_in(text) for finder in _finders(rules))


def add_on(choice: Choice, rules: RuleBook, *, is_order: bool) -> AddOn | None:
    """The add-on that a chosen option is, if it is one. A size or a colour with its own price is none."""
    if "subscription" in flags_of(as_hit("", "", choice.label), rules):
        return AddOn("subscription", Decimal(0), choice.is_preselected)
    if not (amounts := find_amounts(choice.label)):
        return None
    amount, cues = amounts[0], cue_reader(rules).read(choice.label, amounts)[0]
    cheapest = min((found[0].value if (found := find_amounts(each)) else 0 for each in choice.others), default=0)
    is_extra = is_order or not choice.others or cues & {"added", "shipping"} or "+" in choice.label[: amount.start]
    if is_extra and amount.value > cheapest and "saving" not in cues:
        return AddOn("preselected_add_on", amount.value - cheapest, choice.is_preselected)
    return None


def _may_be_in_currency(total: Amount, price: PriceRecord) -> bool:
    """A checkout may be the first page to say which dollar it means, as in "USD $31"."""
    return has_currency(total, price) or not set(codes_for(total.mark)).isdisjoint(codes_for(price.symbol or ""))


@lru_cache(maxsize=8)
def _finders(rules: RuleBook) -> tuple[PhraseFinder, PhraseFinder]:
    return PhraseFinder(map(fold, rules.prices.totals)), PhraseFinder(map(fold, rules.prices.subtotals))
