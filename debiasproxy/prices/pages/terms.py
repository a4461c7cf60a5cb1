"""Completes a chosen amount with what else its page says: the currency, the unit, "from" and fees."""

from collections.abc import Sequence
from dataclasses import replace

from debiasproxy.model.currencies import codes_for, resolve_currency, url_countries
from debiasproxy.model.price import Price, Unit
from debiasproxy.prices.fees import Fees, fees_after
from debiasproxy.prices.pages.dollars import dollar_of
from debiasproxy.prices.pages.embedded_state import stated_currencies
from debiasproxy.prices.pages.offer import Offer
from debiasproxy.prices.pages.visible import VisibleAmount
from debiasproxy.text.html_page import HtmlPage


def price_of(
    offer: Offer, page: HtmlPage, shown: Sequence[VisibleAmount], stated: list[str], is_lodging: bool
) -> Price:
    """Makes the chosen offer into a whole price. `stated` are the currencies that the page's markup names."""
    same = [each for each in shown if each.amount.value == offer.amount and not each.in_card]
    match = max(same, key=lambda each: (each.may_be_price, each.score), default=None)
    cues = match.cues if match else frozenset()
    mark = (match.amount.mark if match else None) or offer.mark
    unit: Unit = offer.unit or "item"
    if "night" in cues:
        unit = "night"
    elif is_lodging:
        # Markup means a night unless it says otherwise. A bare figure on the page may as well be the total.
        unit = "stay" if "stay" in cues else offer.unit or ("item" if offer.found_in == "visible-page" else "night")
    rates = [each for each in shown if each.may_be_price and "night" in each.cues and each.amount.mark == mark]
    if unit == "night" and offer.found_in == "visible-page" and len({each.amount.value for each in rates}) > 1:
        match = min(rates, key=lambda each: each.amount.value)  # a list of rooms
        offer = replace(offer, amount=match.amount.value, high=None, is_from=True)
    fees = Fees()
    if match and offer.fees is None:
        following = ((each.amount, each.cues) for each in shown[shown.index(match) + 1 :])
        fees = fees_after(match.amount, match.cues, following, unit)
    return Price(
        amount=offer.amount + fees.added,
        currency=_currency(offer, mark, page, shown, stated),
        symbol=mark,
        high=offer.high + fees.added if offer.high else None,
        is_from=offer.is_from or offer.high is not None or "from" in cues,
        unit=unit,
        fees=offer.fees or fees.added + fees.included or None,
        fees_extra=fees.are_extra,
        found_in=offer.found_in,
    )


def _currency(
    offer: Offer, mark: str | None, page: HtmlPage, shown: Sequence[VisibleAmount], stated: list[str]
) -> str | None:
    possible = codes_for(mark)
    # Templates ship with USD in their markup, so a mark that cannot mean the stated currency wins.
    if offer.currency and (not possible or offer.currency in possible):
        return offer.currency
    if len(possible) == 1:
        return possible[0]
    marks = {each.amount.mark for each in shown if each.amount.mark}
    named = {codes[0] for each in marks if len(codes := codes_for(each)) == 1}
    mark = mark or (marks.pop() if len(marks) == 1 else None)
    if code := resolve_currency(mark, page.url, stated):
        return code
    is_dollar = "USD" in codes_for(mark)
    locale = None if is_dollar and page.locale.upper().endswith("US") else page.locale
    weaker = [*stated_currencies(page), *(named if len(named) == 1 else ())]
    code = resolve_currency(mark, page.url, weaker, locale)
    return dollar_of(page) if is_dollar and not code and not url_countries(page.url) else code
