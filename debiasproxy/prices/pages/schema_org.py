"""Reads the offers in schema.org items, whether they came as JSON-LD, microdata or RDFa."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any

from debiasproxy.model.price import Unit
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.pages.offer import Offer, offer_of
from debiasproxy.text.html_page import HtmlPage

SchemaItem = dict[str, Any]
"""Its keys are in lower case, without a vocabulary's prefix."""

MAX_ITEMS = 300
_MAX_OFFERS = 500
_LODGING = re.compile(r"hotel|lodging|motel|hostel|resort|bedandbreakfast|vacationrental|campground")
_PRODUCT = re.compile(r"product|\b(?:book|car|vehicle)\b")
_ARTICLE = re.compile(r"article|posting|\bblog\b")
_LISTING = re.compile(r"collectionpage|searchresultspage|offercatalog")
_NOT_CURRENT = re.compile(
    r"list|strike|msrp|srp|regular|minimumadvertised|invoice|installment|downpayment|subscription"
)
_SOLD_OUT = re.compile(r"outofstock|soldout|discontinued")
_SECOND_HAND = re.compile(r"used|refurbished|damaged")
_VARIANT_KEYS = ("hasvariant", "model", "containsplace")


@dataclass(frozen=True, slots=True)
class MarkupSummary:
    """What the markup says that the page is about."""

    offers: tuple[Offer, ...] = ()
    is_product: bool = False
    is_lodging: bool = False
    is_article: bool = False
    is_listing: bool = False
    is_doubtful: bool = False
    """The product may be one that an article reviews, or one that a site names on every page."""


def plain_key(name: str) -> str:
    """A property's or a type's name in lower case, without its vocabulary's prefix."""
    return name.rpartition("/")[2].rpartition(":")[2].rpartition("#")[2].lower()


def summarise_markup(
    items: list[SchemaItem], page: HtmlPage, found_in: str, by_id: dict[str, SchemaItem] | None = None
) -> MarkupSummary:
    """Picks the items that the page is about, and reads their offers.

    `items` are those at the top of the markup. A product inside a list or a review is not the page's own.
    """
    items = [each for item in items[:MAX_ITEMS] for each in (item, *_dicts(item.get("mainentity"))[:20])]
    types = " ".join(map(_type, items))
    is_article, is_listing = bool(_ARTICLE.search(types)), bool(_LISTING.search(types))
    sold = [item for item in items if _is_sold(item)] or [item for item in items if _type(item).endswith("offer")]
    fits = [_fit(item, page) for item in sold]
    best = max(fits, default=0.0)
    names = {_text(item, "name") for item in sold}
    if best < (0.5 if is_article or is_listing or len(names) > 1 else 0):
        return MarkupSummary(is_article=is_article, is_listing=is_listing)
    own = [item for item, fit in zip(sold, fits, strict=True) if fit >= best - 0.05]
    own_names = {_text(item, "name") for item in own}
    if (len(own_names) > 2 and best < 0.7) or (len(names - own_names) > 2 and best < 0.85):
        return MarkupSummary(is_listing=True)
    reader = _Reader(page, found_in, by_id or {})
    offers = tuple(islice((offer for item in own for offer in reader.offers(item)), _MAX_OFFERS))
    is_lodging = any(_LODGING.search(_type(item)) for item in own)
    return MarkupSummary(offers, bool(own), is_lodging, is_article, is_listing and not own, is_article or best < 0.2)


def _is_sold(item: SchemaItem) -> bool:
    kind = _type(item)
    is_shop = re.search(r"organization|store|website|list|catalog|collection", kind)
    return bool(_LODGING.search(kind) or (not is_shop and (_PRODUCT.search(kind) or "offers" in item)))


def _fit(item: SchemaItem, page: HtmlPage) -> float:
    """Scores how well an item matches the page. It is negative for one with another name and another address."""
    name, address = _text(item, "name"), _text(item, "url")
    likeness = page.likeness(name) if name else 0.3
    if address and not page.is_own(address):
        return likeness - 0.2
    return likeness + (0.3 if address and address[0] != "#" else 0)


class _Reader:
    def __init__(self, page: HtmlPage, found_in: str, by_id: dict[str, SchemaItem]) -> None:
        self._found_in, self._by_id = found_in, by_id
        self._asked = set(re.findall(r"[?&](?:variant|sku|pid|childsku|variation_id|v)\w*=([\w-]+)", page.url.lower()))
        self._steps = 20 * _MAX_OFFERS  # references can form a cycle, or a tree that is far larger than the page

    def offers(self, item: SchemaItem, depth: int = 0) -> Iterator[Offer]:
        children = self._children(item, "offers", "makesoffer", *_VARIANT_KEYS) if depth < 4 else []
        children = [
            child for child in children if not _SECOND_HAND.search(_text(child, "itemcondition").lower())
        ] or children
        offers = [offer for child in children for offer in self.offers(child, depth + 1)]
        if own := self._own_price(item):
            offers.insert(0, own)
        elif not offers and _LODGING.search(_type(item)):
            offers = self._price_range(item)
        in_stock = not _SOLD_OUT.search(_text(item, "availability").lower())
        is_chosen = bool(self._asked) and not self._asked.isdisjoint(
            re.findall(r"[\w-]+", " ".join(_text(item, key) for key in ("url", "@id", "sku")).lower())
        )
        for offer in offers:
            chosen = offer.is_chosen or (is_chosen and len(offers) == 1)
            yield replace(offer, in_stock=offer.in_stock and in_stock, is_chosen=chosen)

    def _children(self, item: SchemaItem, *keys: str) -> list[SchemaItem]:
        children = [child for key in keys for child in _dicts(item.get(key))][: max(self._steps, 0)]
        self._steps -= len(children)
        return [self._by_id.get(_text(child, "@id"), child) if len(child) <= 2 else child for child in children]

    def _own_price(self, item: SchemaItem) -> Offer | None:
        specifications = [
            each
            for each in self._children(item, "pricespecification")
            if not _NOT_CURRENT.search(plain_key(_text(each, "pricetype")) + _text(each, "pricecomponenttype").lower())
            and not re.search(r"delivery|payment", _type(each))
            and "validformembertier" not in each
        ]
        specifications.sort(key=lambda each: _text(each, "valueaddedtaxincluded").lower() == "false")
        holders = [item, *specifications]
        currency = next(filter(None, (_text(each, "pricecurrency") for each in holders)), None)
        unit = next(filter(None, map(_unit, holders)), None)
        for holder in holders:
            low = self._field(holder, currency, "lowprice", "minprice")
            if offer := self._field(holder, currency, "price") or low:
                high = self._field(holder, currency, "highprice", "maxprice")
                if offer is low and (not high or high.amount > offer.amount):
                    offer = replace(offer, high=high.amount if high else offer.high, is_from=True)
                return self._with_fees(replace(offer, unit=unit), holder)
        return None

    def _field(self, item: SchemaItem, currency: str | None, *keys: str) -> Offer | None:
        return next(filter(None, (offer_of(_value(item, key), currency, self._found_in) for key in keys)), None)

    def _with_fees(self, offer: Offer, specification: SchemaItem) -> Offer:
        fees = [
            part.amount
            for each in self._children(specification, "pricecomponent")
            if re.search(r"fee|tax", (_text(each, "pricecomponenttype") + _text(each, "name")).lower())
            and (part := self._field(each, offer.currency, "price"))
        ]
        return replace(offer, fees=sum(fees[1:], fees[0])) if fees and sum(fees) < offer.amount else offer

    def _price_range(self, item: SchemaItem) -> list[Offer]:
        """Reads a hotel's `priceRange`, which is free text such as "$$" or "Rooms from $78 per night"."""
        text = _text(item, "pricerange")
        amounts = find_amounts(text)
        if amounts:
            text = text[amounts[0].start : amounts[0].end]
        elif not re.fullmatch(r"[\d.,\s–-]{2,}", text):
            return []
        offer = offer_of(text, _text(item, "pricecurrency"), self._found_in)
        return [replace(offer, is_from=True, unit="night")] if offer else []


def _unit(item: SchemaItem) -> Unit | None:
    for holder in (item, *_dicts(item.get("referencequantity"))[:1]):
        if re.search(r"\bday\b|night", f"{_text(holder, 'unitcode')} {_text(holder, 'unittext')}".lower()):
            return "night" if _text(holder, "value") in ("", "1") else "stay"
    try:
        arrival, departure = (date.fromisoformat(_text(item, key)[:10]) for key in ("checkintime", "checkouttime"))
    except ValueError:
        return None
    return "stay" if (departure - arrival).days > 1 else "night"


def _type(item: SchemaItem) -> str:
    kinds = item.get("@type")
    return " ".join(
        plain_key(kind[:200]) for kind in (kinds if isinstance(kinds, list) else [kinds])[:5] if isinstance(kind, str)
    )


def _dicts(value: Any) -> list[SchemaItem]:
    values = value[:_MAX_OFFERS] if isinstance(value, list) else [value]
    if values and isinstance(values[0], list):
        values = values[0][:_MAX_OFFERS]
    return [each for each in values if isinstance(each, dict)]


def _value(item: SchemaItem, key: str) -> Any:
    value = item.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return value.get("@value", value.get("@id")) if isinstance(value, dict) else value


def _text(item: SchemaItem, key: str) -> str:
    value = _value(item, key)
    return value[:500] if isinstance(value, str) else str(value) if isinstance(value, int | float) else ""
