"""Finds the prices of a shopping or lodging search, and states them in its hits.

It has two halves. Between them, the server may look up the prices that the response itself lacks.
"""

from debiasproxy.model.hits import Field, Hit, Results
from debiasproxy.model.price import Price, PriceRecord, Rate, Subject
from debiasproxy.model.sites import host_of
from debiasproxy.prices.line import price_line
from debiasproxy.prices.repeats import bare_statements
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.prices.site_dollar import site_dollar
from debiasproxy.prices.text import price_in_page_text, read_snippet
from debiasproxy.prices.url_patterns import may_be_category
from debiasproxy.stages.context import Context
from debiasproxy.text.html import plain_text

_REPEATED = "said by the price line"


def read_prices(results: Results, context: Context) -> None:
    """Reads each hit's price from the response itself, and notes the hits whose page is worth a look-up."""
    classifier = search_classifier(context.rules)
    hits = [hit for hit in results.remaining() if hit.is_result and hit.body]
    if not (kind := classifier.kind(results.query, hits) if results.is_search else None):
        return
    results.priced = hits
    for hit in hits:
        if hit.listed_price:
            hit.price = PriceRecord.of(hit.listed_price, "provider")
        # Where the search API lists an offer, its link leads to the engine, or to a page with other dates and sellers.
        elif not hit.offers and classifier.may_have_price(hit):
            subject = Subject(hit.url, hit.title.text if hit.title else "", is_lodging=kind == "lodging")
            if not may_be_category(hit.url):
                _read_response(hit, subject, context)
            is_own_page = hit.site.host and (hit.wrapper or hit.site).host == host_of(hit.url)
            hit.price_wanted = subject if hit.price is None and is_own_page else None


def write_prices(results: Results, context: Context) -> None:
    """Sets `debias.price`, and starts a hit's text with its price line where that tells the model something."""
    for hit in results.priced:
        if hit.rate and hit.price and hit.price.amount == hit.rate.price.amount:
            hit.price = None  # a page's markup gives the rate without its unit
    _settle_dollars(results.priced, context)
    is_always = context.profile.prices == "always"
    has_prices = any(hit.price or hit.rate for hit in results.priced)
    for hit in results.priced:
        hit.extras["price"] = hit.price.model_dump(mode="json") if hit.price else None
        found = hit.price or hit.rate
        # A whole page shows its own price, if it has one, so "unknown" would only mislead.
        is_missed = has_prices and results.is_search and search_classifier(context.rules).sells(hit)
        if not (found or is_always or is_missed):
            continue
        for body in hit.bodies:
            if hit.price and results.is_search and not is_always:
                _drop_repeats(body, hit.price, context)
            body.splice(0, 0, price_line(found) + gap_after_line(body, results), "price line")


def gap_after_line(body: Field, results: Results) -> str:
    """What parts one of the proxy's lines from the text. On a page it is a paragraph, or it would undo a heading."""
    return (" " if results.is_search else "\n\n") * bool(body.text)


def _drop_repeats(body: Field, price: Price, context: Context) -> None:
    if repeats := list(bare_statements(body.text, price, context.rules)):
        body.splice_all([(start, end, "", _REPEATED) for start, end in repeats])
        body.set(body.text.rstrip(), _REPEATED)


def _settle_dollars(hits: list[Hit], context: Context) -> None:
    """Gives each bare "$" its site's currency, but only if the rules know it for every one.

    "USD" on the shops that the rules know, beside "$" on the rest, would mark those shops.
    """
    if any(hit.rate and not hit.price and not hit.rate.price.currency for hit in hits):
        return
    bare = [(hit, hit.price) for hit in hits if hit.price and hit.price.symbol in ("$", "＄")]
    codes = [site_dollar(price.symbol, hit.url, context.rules) for hit, price in bare]
    for (hit, price), code in zip(bare, codes, strict=True) if all(codes) else ():
        hit.price = price.model_copy(update={"currency": code, "symbol": None})


def _read_response(hit: Hit, subject: Subject, context: Context) -> None:
    # The whole page comes first, since it shows which amount stands by the item's name.
    if hit.page_text and (price := price_in_page_text(hit.page_text.text, subject, context.rules)):
        hit.price = PriceRecord.of(price, "page-text")
        return
    for body in (body for body in hit.bodies if body is not hit.page_text):
        found = read_snippet(plain_text(body.text) if body.is_html else body.text, subject, context.rules)
        if isinstance(found, Price):
            hit.price = PriceRecord.of(found, "snippet")
            return
        hit.rate = hit.rate or (found and Rate(PriceRecord.of(found.price, "snippet"), found.per))
