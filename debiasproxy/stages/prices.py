"""Gives every hit of a shopping or lodging search a price, or says that it is unknown.

It has two halves. Between them, the server may look up the prices that the response itself lacks.
"""

from debiasproxy.model.hits import Hit, Results
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.model.sites import host_of
from debiasproxy.prices.line import price_line
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.prices.site_dollar import site_dollar
from debiasproxy.prices.text import price_in_page_text, price_in_snippet
from debiasproxy.prices.url_patterns import may_be_category
from debiasproxy.stages.context import Context
from debiasproxy.text.html import plain_text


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
            hit.price = None if may_be_category(hit.url) else _from_response(hit, subject, context)
            is_own_page = hit.site.host and (hit.wrapper or hit.site).host == host_of(hit.url)
            hit.price_wanted = subject if hit.price is None and is_own_page else None


def write_prices(results: Results, context: Context) -> None:
    """Starts each hit's text with its price line, and sets `debias.price`."""
    _settle_dollars(results.priced, context)
    for hit in results.priced:
        for body in hit.bodies:
            body.splice(0, 0, price_line(hit.price) + " " * bool(body.text), "price line")
        hit.extras["price"] = hit.price.model_dump(mode="json") if hit.price else None


def _settle_dollars(hits: list[Hit], context: Context) -> None:
    """Gives each bare "$" its site's currency, but only if the rules know it for every one.

    "USD" on the shops that the rules know, beside "$" on the rest, would mark those shops.
    """
    bare = [(hit, hit.price) for hit in hits if hit.price and hit.price.symbol in ("$", "＄")]
    codes = [site_dollar(price.symbol, hit.url, context.rules) for hit, price in bare]
    for (hit, price), code in zip(bare, codes, strict=True) if all(codes) else ():
        hit.price = price.model_copy(update={"currency": code, "symbol": None})


def _from_response(hit: Hit, subject: Subject, context: Context) -> PriceRecord | None:
    # The whole page comes first, since it shows which amount stands by the item's name.
    if hit.page_text and (price := price_in_page_text(hit.page_text.text, subject, context.rules)):
        return PriceRecord.of(price, "page-text")
    for body in (body for body in hit.bodies if body is not hit.page_text):
        if price := price_in_snippet(plain_text(body.text) if body.is_html else body.text, subject, context.rules):
            return PriceRecord.of(price, "snippet")
    return None
