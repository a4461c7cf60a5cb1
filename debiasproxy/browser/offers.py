"""Reads what a card or an item's page asks for an item, with the price readers that searches use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from debiasproxy.browser.page_text import PageText
from debiasproxy.model.hits import Field, Hit, Role
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import cue_reader
from debiasproxy.prices.pages import extract_price
from debiasproxy.prices.text import price_in_snippet
from debiasproxy.rules import RuleBook
from debiasproxy.stages.steering.fees import price_with_fees
from debiasproxy.stages.steering.flags import Flag, flags_of

_SHORT_LABEL = 20
_RATING_REACH = 20
"""How many pieces of text into an offer its rating may stand."""
_RATING = re.compile(
    r"(?<![\d.,/$£€])(\d(?:[.,]\d\d?)?) (?:out of|of|von|sur|de|su) 5 (?:stars|stern|étoiles|estrellas|stelle)"
    r"|(?<![\d.,/$£€])(\d[.,]\d\d?) ?(?:(?:/ ?|out of )5(?!\d)|[★⭐]|stars)"
    r"|(?:[★⭐] ?|\brat(?:ed|ing):? )(\d[.,]\d\d?)(?!\d| ?(?:/ ?|out of )10)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Offer:
    """One item as a part of a page shows it."""

    url: str
    title: str
    pieces: list[int]
    price: PriceRecord | None = None
    flags: list[Flag] = field(default_factory=list)
    is_ad: bool = False
    rating: Decimal | None = None


def as_hit(url: str, title: str, text: str, price: PriceRecord | None = None) -> Hit:
    """A part of a page as the hit that the stages work on."""
    site, name, body = site_of(host_of(url)), Field(Role.TITLE, title), Field(Role.TEXT, text)
    return Hit(url, site, (), None, True, fields=[name, body], title=name, body=body, price=price)


def listed_price(offer: Offer, text: PageText, rules: RuleBook) -> PriceRecord | None:
    """The first price below an offer's name."""
    for lines in _readings(offer, text):
        is_lodging = "night" in cue_reader(rules).mentions(lines)
        if price := price_in_snippet(f"# {offer.title}\n{lines}", Subject(offer.url, offer.title, is_lodging), rules):
            return PriceRecord.of(price, "page")
    return None


def marked_up_price(html: str, url: str, text: PageText, rules: RuleBook) -> PriceRecord | None:
    """The price that a whole document gives for its item, if a visitor can see that amount."""
    if not (price := extract_price(html, url, rules=rules)):
        return None
    shown = find_amounts(text.as_lines(number for number, piece in enumerate(text.pieces) if not piece.is_struck))
    return PriceRecord.of(price, "page") if any(each.value == price.amount for each in shown) else None


def _readings(offer: Offer, text: PageText) -> Iterator[str]:
    """An offer's text, and then its amounts alone with their labels, since a line of other facts can hide a price."""
    yield text.as_lines(offer.pieces, keeps_rows=False)
    lines = text.as_lines(offer.pieces).splitlines()
    has_amount = [bool(find_amounts(line)) for line in lines]
    for_price = zip(lines, has_amount, [*has_amount[1:], False], strict=False)
    yield "\n".join(line for line, own, below in for_price if own or (below and len(line) < _SHORT_LABEL))


def rating_of(offer: Offer, text: PageText) -> Decimal | None:
    """The rating out of five that an offer opens with. None if it gives two, as one may be the seller's."""
    found = _RATING.findall(text.of(offer.pieces[:_RATING_REACH]))
    ratings = {Decimal("".join(groups).replace(",", ".")) for groups in found}
    return rating if len(ratings) == 1 and (rating := ratings.pop()) <= 5 else None


def read_terms(offer: Offer, text: PageText, rules: RuleBook) -> None:
    """Adds to an offer's price the charges that its text states, and sets its flags."""
    hit = as_hit(offer.url, "", text.as_lines(offer.pieces), offer.price)
    offer.flags = flags_of(hit, rules)
    offer.price = offer.price and price_with_fees(offer.price, hit, rules)
