"""Tells which whole pages, such as those of an extract, sell something, so that later stages treat them as offers.

A search has its query to go by. A page has only its address and its text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from debiasproxy.model.hits import Field, Hit, Results, Role
from debiasproxy.model.price import Price, PriceRecord, Subject
from debiasproxy.prices.currency_marks import marks_near_numbers
from debiasproxy.prices.pages import extract_price
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.prices.statements import words_of
from debiasproxy.prices.text import has_button, has_listing_controls, has_price_tag, offer_section, price_in_page_text
from debiasproxy.prices.url_patterns import MAX_ADDRESS
from debiasproxy.rules import RuleBook
from debiasproxy.stages.context import Context
from debiasproxy.stages.steering.matching import find
from debiasproxy.text.html import is_page, page_as_text
from debiasproxy.text.url_path import path_of

_MAX_TEXT = 100_000
_MAX_HTML = 3_000_000
_HEADING = re.compile(r"^# (.{3,300}+)|^(.{3,300}+)\n={3}", re.MULTILINE)
_SLUG = re.compile(r"(?<=/)[^\W_]++(?>[-_]++[^\W_]++){2,}+")
_LINE = re.compile(r"^[^\w\n]*+(\w.{5,200}+)$", re.MULTILINE)
_ARTICLE_PATH = re.compile(r"/(?:articles|posts?|magazine|advice|stories|learn|tips)/")
_ARTICLE_TITLE = re.compile(r"(?:how|why|what|when|should) |.*\b(?:explained|tips|tricks)\b", re.IGNORECASE)
_FIRST_LINE = re.compile(r"\s*+(\w.{2,200}+)$", re.MULTILINE)


def find_shop_pages(results: Results, context: Context) -> None:
    """Sets `offers` on each page that sells something. One about a single item also gets its price, and is `priced`."""
    classifier = search_classifier(context.rules)
    for hit in () if results.is_search else results.shown():
        if not (text := _text_of(hit)):
            continue
        price = marked_up = _price_in_markup(hit, context.rules)
        if not price and classifier.is_article(hit):
            continue
        subject = _subject(hit, text, context.rules)
        if not (price or classifier.is_item(hit)) and _is_an_essay(subject):
            continue
        if price or classifier.may_have_price(replace(hit, title=Field(Role.TITLE, subject.title))):
            price = price or _price_in(text, subject, context.rules)
            if not (marked_up or _is_an_offer(hit, text, context.rules, price)):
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
    text = _text_of(hit)
    return replace(hit, body=Field(Role.TEXT, offer_section(text, _subject(hit, text, rules), rules)), other_bodies=[])


def _html_of(hit: Hit) -> str:
    """The page's HTML, if it came in no other form."""
    texts = [hit.body] if hit.body and hit.body.text else hit.fields
    return next((item.text for item in texts if item.is_html and is_page(item.text)), "")


def _text_of(hit: Hit) -> str:
    html = _html_of(hit)
    return (page_as_text(html[:_MAX_HTML]) if html else hit.body.text if hit.body else "")[:_MAX_TEXT]


def _price_in_markup(hit: Hit, rules: RuleBook) -> PriceRecord | None:
    """The surest sign that a page sells something."""
    if hit.price:
        return hit.price
    if hit.listed_price:
        return PriceRecord.of(hit.listed_price, "provider")
    price = extract_price(html[:_MAX_HTML], hit.url, rules=rules) if (html := _html_of(hit)) else None
    return PriceRecord.of(price, "page") if price else None


def _price_in(text: str, subject: Subject, rules: RuleBook) -> PriceRecord | None:
    price = price_in_page_text(text, subject, rules) if marks_near_numbers(text) else None
    return PriceRecord.of(price, "page-text") if price else None


def _is_an_essay(subject: Subject) -> bool:
    return bool(_ARTICLE_TITLE.match(subject.title[:300]) or _ARTICLE_PATH.search(path_of(subject.url[:MAX_ADDRESS])))


def _is_an_offer(hit: Hit, text: str, rules: RuleBook, price: Price | None) -> bool:
    """It takes two signs, since an article too may have a price, or a button, or be on a shop's site."""
    classifier = search_classifier(rules)
    is_item, is_on_a_shop = classifier.is_item(hit), classifier.is_on_a_shop(hit)
    if is_item and (is_on_a_shop or marks_near_numbers(text)):
        return True
    if price and (is_on_a_shop or price.unit != "item" or classifier.speaks_of_buying(text) or _urges(text, rules)):
        return True
    if is_item or is_on_a_shop or price:
        return has_button(text, rules) or has_price_tag(text)
    return has_button(text, rules, is_cart=True) and has_price_tag(text)


def _urges(text: str, rules: RuleBook) -> bool:
    """Whether a line or sentence opens with words such as "Only 2 left"."""
    found = find(text, rules.steering.index("scarcity"), rules.steering)
    leading = (sentence.text[: match.start].rstrip(" *") for sentence, matches in found for match in matches)
    return any(words[-1:] in ".!|·-" for words in leading)


def _is_a_shops_list(hit: Hit, text: str, rules: RuleBook) -> bool:
    is_a_shops = search_classifier(rules).is_on_a_shop(hit) or has_listing_controls(text, rules)
    return (is_a_shops or has_button(text, rules, is_cart=True)) and has_price_tag(text)


def _subject(hit: Hit, text: str, rules: RuleBook) -> Subject:
    title = next(filter(None, _titles(hit, text)), "")
    return Subject(hit.url, title, search_classifier(rules).is_lodging(hit, title))


def _titles(hit: Hit, text: str) -> Iterator[str]:
    """What may be the page's title, the likeliest first. Many extracts have none."""
    yield from (item.text for item in (hit.title, *hit.fields) if item and item.role is Role.TITLE and not item.is_key)
    if heading := _HEADING.search(text):
        yield heading[1] or heading[2]
    if slug := max(_SLUG.findall(path_of(hit.url[:MAX_ADDRESS])), key=len, default=""):
        yield _line_like(re.sub("[-_]+", " ", slug), text)
    if line := _FIRST_LINE.match(text):
        yield line[1]


def _line_like(name: str, text: str) -> str:
    """The line that shares most words with a name, if it shares half, or else the name. An address garbles names."""
    words = words_of(name)

    def likeness(line: str) -> float:
        own = words_of(line)
        return len(own & words) / len(own | words)

    best = max(_LINE.findall(text), key=likeness, default="")
    is_a_name = not (marks_near_numbers(best) or best.endswith("s"))  # a plural heads a category
    return best if is_a_name and likeness(best) >= 0.5 else name
