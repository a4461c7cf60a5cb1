"""Reads what a card or an item's page asks for an item, with the price readers that searches use."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from debiasproxy.browser.page_text import PageText
from debiasproxy.model.hits import Field, Hit, Role
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import cue_reader
from debiasproxy.prices.text import price_in_snippet
from debiasproxy.rules import RuleBook
from debiasproxy.stages.steering.fees import price_with_fees
from debiasproxy.stages.steering.flags import Flag, flags_of

_SHORT_LABEL = 20


@dataclass(slots=True)
class Offer:
    """One item as a part of a page shows it."""

    url: str
    title: str
    pieces: list[int]
    price: PriceRecord | None = None
    flags: list[Flag] = field(default_factory=list)
    is_ad: bool = False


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


def _readings(offer: Offer, text: PageText) -> Iterator[str]:
    """An offer's text, and then its amounts alone with their labels, since a line of other facts can hide a price."""
    yield text.as_lines(offer.pieces, keeps_rows=False)
    lines = text.as_lines(offer.pieces).splitlines()
    has_amount = [bool(find_amounts(line)) for line in lines]
    for_price = zip(lines, has_amount, [*has_amount[1:], False], strict=False)
    yield "\n".join(line for line, own, below in for_price if own or (below and len(line) < _SHORT_LABEL))


def read_terms(offer: Offer, text: PageText, rules: RuleBook) -> None:
    """Adds to an offer's price the charges that its text states, and sets its flags."""
    hit = as_hit(offer.url, "", text.as_lines(offer.pieces), offer.price)
    offer.flags = flags_of(hit, rules)
    offer.price = offer.price and price_with_fees(offer.price, hit, rules)
