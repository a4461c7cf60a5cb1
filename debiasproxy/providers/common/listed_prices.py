"""Reads prices from a provider's structured fields."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from debiasproxy.model.currencies import IN_THOUSANDTHS, WITH_DECIMAL_POINT, resolve_currency
from debiasproxy.model.price import Price, Unit
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.strings import read_amount
from debiasproxy.providers.common.json_paths import text_at, value_at, values_at

# An instalment, a deposit, a rate by weight, a multi-buy, a saving or an old price is not what the item costs.
_NOT_THE_COST = re.compile(
    r"(?:\d\D{0,5}/ ?|\b(?:per|pro|par|por|al) )(?!ea\b|each|night|nacht|nuit|noche|noite|notte)\w|\ba month\b"
    r"|\b(?:monthly|mtl|now|down|deposit)\W*$|\d ?(?:[x×]|for) ?\D{0,3}\d|\b(?:off|was|save|up to)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)")
_LOWEST = re.compile(r"^(?:from|ab|desde|dès|à partir de)\b|\d\+$", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,2}|\.\d{4,6})?")
_THREE_PLACES = re.compile(r"\d{1,3}\.\d{3}")
_MAX_AMOUNT = 10**12


@dataclass(frozen=True, slots=True)
class PriceFields:
    """The fields of a hit that together give one price."""

    within: str = ""
    """The object that has the fields. If it is a list of offers, the lowest counts."""
    shown: str = ""
    """The price as a page writes it, or a bare number."""
    amount: str = ""
    currency: str = ""
    high: str = ""
    before_fees: str = ""
    unit: Unit = "item"
    unless: tuple[str, ...] = ()
    """Fields that show the price to be a part payment."""
    labels: str = ""
    """A list of short labels. With no other field, the price is the label that says nothing else. With others, an
    amount that a label has is no price, since a parser may have taken it from "$6.99 delivery"."""


@dataclass(frozen=True, slots=True)
class Market:
    """The facts about a hit that tell which currency a mark such as `$` means."""

    url: str = ""
    currency: str = ""
    country: str = ""


def listed_price(node: dict[str, Any], choices: Iterable[PriceFields], market: Market) -> Price | None:
    for fields in choices:
        labels = [
            each[:100].strip() for each in values_at(node, fields.labels) if fields.labels and isinstance(each, str)
        ]
        if fields.shown or fields.amount:
            taken = {amount.value for label in labels for amount in find_amounts(label)}
            prices = [_price(offer, fields, market) for offer in values_at(node, fields.within)]
            offers = [price for price in prices if price and price.amount not in taken]
        else:
            prices = [
                _price({"label": each}, PriceFields(shown="label"), market) for each in filter(_is_amount, labels)
            ]
            offers = [price for price in prices if price][:1]
        if offers:
            alike = [each for each in offers if (each.currency, each.symbol) == (offers[0].currency, offers[0].symbol)]
            lowest = min(alike, key=lambda price: price.amount)
            differ = any(each.amount != lowest.amount for each in alike)
            return lowest.model_copy(update={"is_from": True}) if differ else lowest
    return None


def _is_amount(label: str) -> bool:
    return any(each.start == 0 and each.end == len(label) for each in find_amounts(label))


def _price(offer: Any, fields: PriceFields, market: Market) -> Price | None:
    shown = text_at(offer, fields.shown)[:300].strip()
    if _NOT_THE_COST.search(_ASIDE.sub("", shown)) or any(value_at(offer, name) for name in fields.unless):
        return None
    stated = text_at(offer, fields.currency)[:20]
    is_decimal = _THREE_PLACES.fullmatch(shown) and resolve_currency(stated) in WITH_DECIMAL_POINT
    written = read_amount(shown, None, "." if is_decimal else None) if shown else None
    amount = _number(offer, fields.amount) or _number(offer, fields.shown) or (written.value if written else None)
    base = _number(offer, fields.before_fees)
    if amount and written and written.mark and abs(written.value - amount) >= 1:
        amount, base = written.value, None  # the provider's parser took "1.299,00 €" for 1.299
    if not amount or not 0 < amount < _MAX_AMOUNT:
        return None
    mark = (written.mark if written else None) or stated or None
    locale = f"en-{market.country}" if market.country else None
    high = _number(offer, fields.high) or (written.high if written else None)
    currency = resolve_currency(mark, market.url, (stated, market.currency), locale)
    if not written and amount != round(amount, 2) and currency not in IN_THOUSANDTHS:
        return None  # the same mistake, with nothing to correct it by
    return Price(
        amount=amount,
        currency=currency,
        symbol=mark,
        high=high if high and high > amount else None,
        is_from=bool(_LOWEST.search(shown)),
        unit=fields.unit,
        fees=amount - base if base and base < amount else None,
        found_in="provider",
    )


def _number(offer: Any, path: str) -> Decimal | None:
    value = next(values_at(offer, path), None) if path else None
    if isinstance(value, str):  # "1.250" may be over a thousand, so it is left to the reader of written amounts
        return Decimal(value) if _PLAIN_NUMBER.fullmatch(value) else None
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < _MAX_AMOUNT
    return Decimal(str(round(value, 3))) if value and is_number else None
