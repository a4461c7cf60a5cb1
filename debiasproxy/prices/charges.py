"""Adds to a price the mandatory charges that a snippet states anywhere in its text."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import TypeVar

from debiasproxy.model.currencies import codes_for
from debiasproxy.model.price import Price
from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.cues import NOT_A_PRICE, cue_reader
from debiasproxy.prices.fees import can_be_added
from debiasproxy.rules import RuleBook
from debiasproxy.rules.price_hints import Cue

AnyPrice = TypeVar("AnyPrice", bound=Price)
_Read = tuple[Amount, frozenset[Cue]]
_MAX_CHARGES = 3
_NOT_MANDATORY: frozenset[Cue] = frozenset({"optional", "extra", "saving", "former", "preselected_add_on"})
_BELOW = re.compile(
    r"[^.;|\n]{0,50}\b(?:under|below|less than|unter|onder|moins de|menos de|sotto(?: i)?|inf[eé]ri\w+ [aà]) ?",
    re.IGNORECASE,
)
_HIGHEST_TOTAL = Decimal("1.6")
"""Above this many times the price, a total may be that of two nights or two items."""


def with_charges(price: AnyPrice, text: str, rules: RuleBook) -> AnyPrice:
    """Adds the charges that surely go with the price. Of any others it only says that fees are extra."""
    amounts = find_amounts(text)
    read = list(zip(amounts, cue_reader(rules).read(text, amounts), strict=True))
    known = price.fees or Decimal(0)
    bases = {price.amount, price.amount - known}
    asked = [(amount, cues) for amount, cues in read if not cues & NOT_A_PRICE]
    own = [cues for amount, cues in asked if amount.value in bases]
    if any("all_in" in cues for amount, cues in asked if amount.value == price.amount):
        return price
    charges = [each for each in read if each[1] & {"fee", "charge"} and not each[1] & _NOT_MANDATORY and each[0].value]
    waived = _for_smaller_orders(read, text, price)
    charges = [each for each in charges if each[0] not in waived]
    totals = [amount for amount, cues in asked if "all_in" in cues and has_currency(amount, price)]
    if own and len(totals) == 1 and price.amount < totals[0].value < price.amount * _HIGHEST_TOTAL:
        return _plus(price, totals[0].value - price.amount, has_more=False)
    if not charges or (not known and price.amount - _sum(charges) in {amount.value for amount, _ in asked}):
        return price  # or else it is the total already
    within = [each for each in charges if "included" in each[1] and "added" not in each[1]]
    on_top = [each for each in charges if "included" not in each[1] or "added" in each[1]]
    # A price from elsewhere may not be the one that the text's charges go with.
    is_about_price = bool(own) or (not asked and all("added" in cues for _, cues in on_top))
    has_choices = len(charges) > _MAX_CHARGES or len({each[0].value for each in on_top if "shipping" in each[1]}) > 1
    sure = [each for each in on_top if is_about_price and not has_choices and _goes_with(each, price)]
    counted = _sum(sure) + _sum([each for each in within if is_about_price and _goes_with(each, price)])
    added = max(min(counted - known, _sum(sure)), Decimal(0))
    price = _plus(price, added, has_more=len(sure) < len(on_top))
    return price.model_copy(update={"fees": counted}) if known + added < counted < price.amount else price


def _for_smaller_orders(read: list[_Read], text: str, price: Price) -> list[Amount]:
    """The amounts that hold only below a limit which the price reaches: "$6 shipping on orders under $35"."""
    return [
        amount
        for (amount, _), (limit, _) in pairwise(read)
        if limit.value <= price.amount and _BELOW.fullmatch(text, amount.end, limit.start)
    ]


def _goes_with(charge: _Read, price: Price) -> bool:
    amount, cues = charge
    is_plausible = amount.value < price.amount or (price.unit == "item" and "added" in cues)
    is_exact = amount.high is None and not cues & {"from", "instalment"}
    return can_be_added(cues, price.unit) and is_plausible and is_exact and has_currency(amount, price)


def has_currency(amount: Amount, price: Price) -> bool:
    return price.currency in codes_for(amount.mark) if price.currency else amount.mark == price.symbol


def _sum(charges: list[_Read]) -> Decimal:
    """Adds up the charges, each once, since a snippet often says the same thing twice."""
    distinct = {(amount.value, "shipping" in cues) for amount, cues in charges}
    return sum((value for value, _ in distinct), Decimal(0))


def _plus(price: AnyPrice, added: Decimal, *, has_more: bool) -> AnyPrice:
    changes = {
        "amount": price.amount + added,
        "high": price.high and price.high + added,
        "fees": (price.fees or 0) + added or None,
        "fees_extra": price.fees_extra or has_more,
    }
    return price.model_copy(update=changes)
