"""Reads prices from the data that a page keeps for its scripts: Shopify's product, Next.js props, analytics."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from debiasproxy.prices.pages.loose_json import parse_loose_json, unescaped
from debiasproxy.prices.pages.offer import Offer, offer_of
from debiasproxy.text.html_page import HtmlPage
from debiasproxy.text.url_path import path_of

_FOUND_IN = "embedded-state"
_MAX_CHARACTERS = 3 * 2**20
_MAX_VALUES = 60_000
_MAX_STARTS = 6
_MAX_VARIANTS = 250
_START = re.compile(r"""\A\s*+(?=[{\[])|[=(,]\s*+(?=\{\s*+["']?\w++["']?\s*+:|\[\s*+\{)|JSON\.parse\((?=["'])""")
_STRING = re.compile(r"""(["'])((?>\\.|(?!\1)[^\\])*+)""", re.S)
_NAMES = ("name", "title", "productName", "product_name", "displayName", "productTitle", "item_name")
# In order of trust. Keys are compared in lower case, without underscores.
_PRICES = ("saleprice", "currentprice", "finalprice", "sellingprice", "specialprice", "offerprice", "productprice",
           "price", "prices", "priceinfo", "pricing", "pricerange", "minvariantprice", "minimumprice")  # fmt: skip
_INSIDE_PRICES = ("current", "sale", "sales", "final", "now", *_PRICES, "min", "amount", "value", "centamount")
_CURRENCIES = ("currency", "currencycode", "pricecurrency", "currencyunit", "currencyiso")
_STATED_CURRENCY = re.compile(r"""urrency(?:_?[cC]ode|Iso)?\\?["']?\s?[:=]\s?(?:\{"active":)?\\?["']([A-Z]{3})\b""")
_SHOPIFY_CURRENCY = re.compile(r'Shopify\.currency\s?=\s?\{"active":\s?"([A-Z]{3})"')


def stated_currencies(page: HtmlPage) -> list[str]:
    """The currency of the page's scripts, unless they name several, as a currency switcher's do."""
    codes: set[str] = set()
    for script in page.scripts:
        if "urrency" in script.text:
            if active := _SHOPIFY_CURRENCY.search(script.text):
                return [active[1]]
            codes.update(_STATED_CURRENCY.findall(script.text))
    return list(codes) if len(codes) == 1 else []


def read_embedded_state(page: HtmlPage) -> list[Offer]:
    """The offers of the object that bears the page's own name."""
    best: tuple[float, list[Offer]] = (0.69, [])
    pending = list(_documents(page))
    for value in pending:  # grows level by level, so the shallowest of equal names wins
        if isinstance(value, dict) and (fit := _fit(value, page)) > best[0] and (offers := _offers(value, page)):
            best = fit, offers
        if len(pending) < _MAX_VALUES and isinstance(value, dict | list):
            children = value.values() if isinstance(value, dict) else value
            pending += [child for child in children if isinstance(child, dict | list)][:_MAX_VALUES]
    return best[1]


def _documents(page: HtmlPage) -> Iterator[Any]:
    room = _MAX_CHARACTERS
    for script in page.scripts:
        text = script.text
        if "ld+json" in script.attributes or "rice" not in text:
            continue
        for _, start in zip(range(_MAX_STARTS), _START.finditer(text), strict=False):
            if room <= 0:
                return
            rest = text[start.end() : start.end() + room]
            room -= len(rest)
            literal = _STRING.match(rest)
            yield parse_loose_json(unescaped(literal[2]) if literal else rest)
            if not start[0].strip():  # the whole script is one document
                break


def _fit(item: dict[str, Any], page: HtmlPage) -> float:
    if isinstance(handle := item.get("handle"), str) and path_of(page.url).endswith(f"/products/{handle}"):
        return 1.0
    if _is_shopify_meta(item):
        return 0.9
    return next((page.likeness(name) for key in _NAMES if isinstance(name := item.get(key), str)), 0.0)


def _is_shopify_meta(item: dict[str, Any]) -> bool:
    """Whether an object is Shopify's analytics for the page's own product, which have no title."""
    return str(item.get("gid", ""))[:40].startswith("gid://shopify/Product/") and "variants" in item


def _offers(item: dict[str, Any], page: HtmlPage) -> list[Offer]:
    in_cents = _is_shopify_meta(item) or ("handle" in item and "variants" in item) or "compare_at_price" in item
    variants = item.get("variants")
    offers = [
        replace(
            offer,
            in_stock=variant.get("available") is not False,
            is_chosen=isinstance(number := variant.get("id"), int) and f"variant={number}" in page.url,
        )
        for variant in (variants[:_MAX_VARIANTS] if isinstance(variants, list) else ())
        if isinstance(variant, dict) and (offer := _price(variant, _PRICES, None, in_cents))
    ]
    own = _price(item, _PRICES, None, in_cents)
    return [own] if own and not (in_cents and offers) else offers


def _price(item: dict[str, Any], keys: tuple[str, ...], currency: Any, in_cents: bool, depth: int = 0) -> Offer | None:
    plain = {key.lower().replace("_", ""): value for key, value in item.items()}
    currency = next((plain[key] for key in _CURRENCIES if isinstance(plain.get(key), str)), currency)
    for key in keys:
        value = plain.get(key)
        if isinstance(value, dict) and depth < 3:
            offer = _price(value, _INSIDE_PRICES, currency, False, depth + 1)
        elif (offer := offer_of(value, currency, _FOUND_IN)) and str(value).isdecimal():
            places = plain.get("fractiondigits", plain.get("currencyminorunit"))
            if places in (0, 1, 2, 3):
                offer = replace(offer, amount=offer.amount.scaleb(-int(places)))
            elif key == "centamount" or (in_cents and isinstance(value, int)):
                offer = replace(offer, amount=offer.amount.scaleb(-2))
            else:
                offer = replace(offer, may_be_cents=offer.amount >= 100)
        if offer:
            return offer
    return None
