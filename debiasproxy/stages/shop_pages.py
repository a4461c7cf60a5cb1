"""Tells which whole pages, such as those of an extract, sell something, so that later stages treat them as offers.

A search has its query to go by. A page has only its address and its text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from debiasproxy.model.hits import Field, Hit, Results, Role
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.prices.currency_marks import marks_near_numbers
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.prices.text import has_button, has_listing_controls, has_price_tag, offer_section, price_in_page_text
from debiasproxy.prices.url_patterns import MAX_ADDRESS
from debiasproxy.rules import RuleBook
from debiasproxy.stages.context import Context
from debiasproxy.text.url_path import path_of

_MAX_TEXT = 100_000
_HEADING = re.compile(r"^# (.{3,300}+)|^(.{3,300}+)\n={3}", re.MULTILINE)
_SLUG = re.compile(r"(?<=/)[^\W_]++(?>-[^\W_]++){2,}+")
_FIRST_LINE = re.compile(r"\s*+(\w.{2,200}+)$", re.MULTILINE)


def find_shop_pages(results: Results, context: Context) -> None:
    """Sets `offers` on each page that sells something. One about a single item also gets its price, and is `priced`."""
    classifier = search_classifier(context.rules)
    for hit in () if results.is_search else results.shown():
        # A price that is already known is from the page's markup, which is the surest sign.
        price = hit.price or (PriceRecord.of(hit.listed_price, "provider") if hit.listed_price else None)
        if not (hit.body and hit.body.text) or (not price and classifier.is_article(hit)):
            continue
        subject, text = _subject(hit, context.rules), hit.body.text[:_MAX_TEXT]
        if price or classifier.may_have_price(replace(hit, title=Field(Role.TITLE, subject.title))):
            price = price or _price_in(text, subject, context.rules)
            if not (hit.price or hit.listed_price or _is_an_offer(hit, text, context.rules, has_price=bool(price))):
                continue
            hit.price = price if context.profile.prices else None
            results.priced.append(hit)
        elif not _is_a_shops_list(hit, text, context.rules):
            continue
        hit.offers = "lodging" if subject.is_lodging or (price and price.unit != "item") else "shopping"
        hit.page_text = hit.body


def as_snippet(hit: Hit, rules: RuleBook) -> Hit:
    """A stand-in for a page, whose text is only the part about the page's own item.

    Terms and fees are read from that, since the menus and the other items have their own.
    """
    text = offer_section(hit.body.text[:_MAX_TEXT] if hit.body else "", _subject(hit, rules), rules)
    return replace(hit, body=Field(Role.TEXT, text), other_bodies=[])


def _price_in(text: str, subject: Subject, rules: RuleBook) -> PriceRecord | None:
    price = price_in_page_text(text, subject, rules) if marks_near_numbers(text) else None
    return PriceRecord.of(price, "page-text") if price else None


def _is_an_offer(hit: Hit, text: str, rules: RuleBook, *, has_price: bool) -> bool:
    """It takes two signs, since an article too may have a price, or a button, or be on a shop's site."""
    classifier = search_classifier(rules)
    is_item, is_on_a_shop = classifier.is_item(hit), classifier.is_on_a_shop(hit)
    if is_item and (is_on_a_shop or marks_near_numbers(text)):
        return True
    if has_price and (is_on_a_shop or classifier.speaks_of_buying(text)):
        return True
    return (is_item or is_on_a_shop or has_price) and (has_button(text, rules) or has_price_tag(text))


def _is_a_shops_list(hit: Hit, text: str, rules: RuleBook) -> bool:
    return (search_classifier(rules).is_on_a_shop(hit) or has_listing_controls(text, rules)) and has_price_tag(text)


def _subject(hit: Hit, rules: RuleBook) -> Subject:
    title = next(filter(None, _titles(hit)), "")
    return Subject(hit.url, title, search_classifier(rules).is_lodging(hit, title))


def _titles(hit: Hit) -> Iterator[str]:
    """What may be the page's title, the likeliest first. Many extracts have none."""
    yield from (item.text for item in (hit.title, *hit.fields) if item and item.role is Role.TITLE and not item.is_key)
    text = hit.body.text[:_MAX_TEXT] if hit.body else ""
    if heading := _HEADING.search(text):
        yield heading[1] or heading[2]
    yield max(_SLUG.findall(path_of(hit.url[:MAX_ADDRESS])), key=len, default="").replace("-", " ")
    if line := _FIRST_LINE.match(text):
        yield line[1]
