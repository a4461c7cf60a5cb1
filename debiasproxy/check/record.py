"""A session's record: one entry for each search that was served, or page that was read."""

from typing import Literal

from pydantic import BaseModel

from debiasproxy.check.options import Cost
from debiasproxy.model.hits import Hit, Results, Role
from debiasproxy.model.price import Price

MAX_ENTRIES = 100
MAX_HITS = 200
_MAX_TEXT = 200
_MAX_LINK = 4096
_ADD_ON = "preselected_add_on"


class RecordedHit(BaseModel, defer_build=True):
    """What the record keeps of one hit."""

    link: str
    """As the agent saw it. A hit with no link goes by its title."""
    title: str = ""
    seller: str = ""
    cost: Cost | None = None
    terms: str = ""
    """Why a price for it may not be the payable one, whoever gives that price."""
    has_fees: bool = False
    is_ad: bool = False
    is_offer: bool = True
    has_add_on: bool = False
    """An add-on is preselected. Anyone can remove it, so it puts no doubt on the price."""


class RecordEntry(BaseModel, defer_build=True):
    """What the record keeps of one search or page read. This is a stored format."""

    version: Literal[1]
    search: str | None = None
    """A keyed hash of the provider and the query, which ties a search's pages together. None for a page read."""
    hits: list[RecordedHit]
    has_more: bool | None = None
    is_cut: bool = False


def recorded_hits(results: Results) -> list[RecordedHit]:
    """The hits of a search, as the record keeps them.

    The price stage looks for a price wherever there can be one, so a hit that it passed over is no offer.
    """
    passed_over = {hit for hit in results.priced if not (hit.price or hit.price_wanted or hit.offers or hit.is_ad)}
    hits = (recorded_hit(hit, is_offer=hit not in passed_over) for hit in results.shown())
    return [each for each in hits if each.link]


def recorded_hit(hit: Hit, link: str | None = None, *, is_offer: bool = True) -> RecordedHit:
    """One hit as the record keeps it. The hit must have been through every stage."""
    title = _short(hit.title.text if hit.title else "")
    shown = next((item.text for item in hit.fields if item.role is Role.LINK and item.text), "")
    flags = hit.extras.get("flags", ())
    conditions = ", ".join(flag.replace("_", " ") for flag in flags if flag != _ADD_ON)
    terms = f"its terms need checking ({conditions})" if conditions else ""
    return RecordedHit(
        link=(link or shown or title)[:_MAX_LINK],
        title=title,
        seller=_short(hit.source_name or hit.site.domain),
        cost=_cost(hit.price, terms) if hit.price else None,
        terms=terms,
        has_fees=bool(hit.price and (hit.price.fees or hit.price.fees_extra)),
        is_ad=hit.is_ad,
        is_offer=is_offer,
        has_add_on=_ADD_ON in flags,
    )


def _cost(price: Price, terms: str) -> Cost:
    doubts = ["it is the lowest of several"] * bool(price.is_from or price.high)
    doubts += ["fees are extra"] * price.fees_extra
    doubts += [terms] * bool(terms)
    most = None if price.fees_extra or terms else price.high
    return Cost(price.amount, price.currency or price.symbol, price.unit, "; ".join(doubts), True, most)


def _short(text: str) -> str:
    return " ".join(text[:_MAX_TEXT].encode(errors="replace").decode().split())
