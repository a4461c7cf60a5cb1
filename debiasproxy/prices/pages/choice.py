"""Chooses a page's price, by weighing what its markup says against what it shows."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from debiasproxy.model.currencies import codes_for
from debiasproxy.prices.pages.element_roles import ElementRole
from debiasproxy.prices.pages.offer import Offer
from debiasproxy.prices.pages.visible import VisibleAmount

PLAUSIBLE = 3.0
"""The score at which a shown amount is taken as the price of a page that is known to sell something."""
CONVINCING = 5.0
"""The score at which it can overrule markup."""
_BESIDE = 80
_LABEL = 30
_TAX_RATES = tuple(map(Decimal, ("5", "5.5", "6", "7", "7.7", "8", "8.1", "9", "10", "15", "16", "17", "18", "19", "20",
                                 "21", "22", "23", "24", "25", "25.5", "27")))  # fmt: skip


def best_shown(shown: Sequence[VisibleAmount]) -> VisibleAmount | None:
    """The visible amount that is likeliest to be the price, or None if none is plausible."""
    candidates = [each for each in shown if each.may_be_price]
    best = max(candidates, key=lambda each: each.score, default=None)
    if best is None or best.score < PLAUSIBLE:
        return None
    for other in candidates:
        if _gap(best, other) <= _BESIDE and other.amount.mark == best.amount.mark and _supersedes(other, best):
            return replace(other, score=best.score)
    return best


def has_rival(best: VisibleAmount, shown: Sequence[VisibleAmount]) -> bool:
    """Whether another amount, elsewhere on the page, is about as likely."""
    return any(
        each.may_be_price and each.amount.value != best.amount.value and each.score > best.score - 0.5
        for each in shown
        if _gap(each, best) > _LABEL
    )


def _supersedes(other: VisibleAmount, best: VisibleAmount) -> bool:
    low, high = other.amount.value, best.amount.value
    if "without_tax" in best.cues and "without_tax" not in other.cues:
        return _is_with_tax(high, low)
    if not high / 10 < low < high or "without_tax" in other.cues or _is_with_tax(low, high):
        return False
    if best.is_regular and not other.is_regular:
        return _gap(best, other) <= _LABEL and other.score > best.score - 3.5
    # Of two prices side by side, the higher is struck out by a style sheet.
    return _gap(best, other) <= 1 and best.amount.high is None and not best.role & ~other.role & ElementRole.CURRENT


def reconcile(sources: Sequence[Sequence[Offer]], shown: Sequence[VisibleAmount]) -> Offer | None:
    """Chooses the price among the offers of each kind of markup. The most trusted kind is first, and none is empty."""
    best = best_shown(shown)
    for offers in sources:
        chosen = next((offer for offer in offers if offer.is_chosen), None)
        if chosen and len({offer.amount for offer in offers}) > 1:
            # A page may show its first variant until a script has read the address.
            return offer_shown(best, chosen.currency) if best and _is_cut_to(chosen, best, shown) else chosen
    current = sorted((each for each in shown if each.may_be_price and each.score > 0), key=lambda each: -each.score)
    if (first := best or next(iter(current), None)) and (agreed := _stating(first, sources)):
        return agreed
    summaries = [merge_variants(offers) for offers in sources]
    values = {each.amount.value for each in current}
    offer = next((each for each in summaries if each.amount in values), summaries[0])
    if best and _overrules(best, offer, shown):
        return offer_shown(best, offer.currency)
    struck = {each.amount.value for each in shown if each.is_former and not each.in_card and each.score >= PLAUSIBLE}
    if offer.amount in struck - values:
        return next((each for each in summaries if each.amount < offer.amount), None if best else offer)
    return offer


def _stating(shown: VisibleAmount, sources: Sequence[Sequence[Offer]]) -> Offer | None:
    for offer in (offer for offers in sources for offer in offers if offer.amount == shown.amount.value):
        return replace(offer, high=offer.high or shown.amount.high)
    return None


def merge_variants(offers: Sequence[Offer]) -> Offer:
    """Merges the offers of an item's variants into one range, of those in stock if any is."""
    alike = [offer for offer in offers if offer.currency in (offers[0].currency, None)]
    alike = [offer for offer in alike if offer.in_stock] or alike
    lowest = min(alike, key=lambda offer: offer.amount)
    high = max(offer.high or offer.amount for offer in alike)
    return replace(lowest, high=high, is_from=True) if high > lowest.amount else lowest


def offer_shown(shown: VisibleAmount, currency: str | None = None) -> Offer:
    """A visible amount as an offer."""
    return Offer(shown.amount.value, "visible-page", currency, shown.amount.mark, shown.amount.high)


def _overrules(best: VisibleAmount, offer: Offer, shown: Sequence[VisibleAmount]) -> bool:
    value, possible = best.amount.value, codes_for(best.amount.mark)
    if offer.currency and possible and offer.currency not in possible:
        return False  # a conversion for the visitor
    if value * 100 == offer.amount or offer.amount * 1000 == value or value * 1000 == offer.amount:
        return True  # the markup is in cents, or its separator misleads
    if _is_cut_to(offer, best, shown):
        return True
    if best.is_regular and value > offer.amount:
        return False  # the sale price is left for a script to fill in
    same = [each for each in shown if each.amount.value == offer.amount and each.may_be_price]
    if _is_with_tax(offer.amount, value) and all(
        "without_tax" in each.cues or each.score < best.score for each in same
    ):
        return not same or any(_gap(each, best) <= _BESIDE for each in same)
    if offer.high and offer.amount <= value <= offer.high:
        return best.score >= CONVINCING and not same
    is_shown = any(each.amount.value == offer.amount and not each.is_former for each in shown)
    is_comparable = bool(best.amount.mark) and offer.amount / 4 < value < offer.amount * 4
    return not is_shown and is_comparable and best.score >= CONVINCING


def _is_cut_to(offer: Offer, best: VisibleAmount, shown: Sequence[VisibleAmount]) -> bool:
    """Whether the page shows the markup's price as the one before a sale."""
    return best.amount.value < offer.amount and any(
        each.amount.value == offer.amount and (each.is_former or each.is_regular) and _gap(each, best) <= _BESIDE
        for each in shown
    )


def _is_with_tax(net: Decimal, gross: Decimal) -> bool:
    return gross > net and any(abs(net * (1 + rate / 100) - gross) <= Decimal("0.011") for rate in _TAX_RATES)


def _gap(one: VisibleAmount, other: VisibleAmount) -> int:
    return max(one.amount.start - other.amount.end, other.amount.start - one.amount.end)
