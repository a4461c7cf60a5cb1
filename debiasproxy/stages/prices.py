"""Gives every hit of a shopping or lodging search a price, or says that it is unknown.

It has two halves. Between them, the server may look up the prices that the response itself lacks.
"""

from debiasproxy.hits import Hit, Results
from debiasproxy.prices.currencies import site_dollar
from debiasproxy.prices.line import price_line
from debiasproxy.prices.paths import may_be_category
from debiasproxy.prices.price import PriceRecord, Subject
from debiasproxy.prices.search_kind import search_reader
from debiasproxy.prices.text import price_in_page_text, price_in_snippet
from debiasproxy.stages.context import Context


def read_prices(results: Results, context: Context) -> None:
    reader = search_reader(context.rules)
    hits = [hit for hit in results.remaining() if hit.is_result and hit.body]
    if not (kind := reader.kind(results.query, hits) if results.is_search else None):
        return
    results.priced = hits
    for hit in filter(reader.may_have_price, hits):
        subject = Subject(hit.url, hit.title.text if hit.title else "", is_lodging=kind == "lodging")
        hit.price = None if may_be_category(hit.url) else _from_response(hit, subject, context)
        hit.price_wanted = subject if hit.price is None and hit.site.host else None


def write_prices(results: Results, context: Context) -> None:
    _settle_dollars(results.priced, context)
    for hit in results.priced:
        if hit.body:
            hit.body.splice(0, 0, price_line(hit.price) + " " * bool(hit.body.text), "price line")
        hit.extras["price"] = hit.price.model_dump(mode="json") if hit.price else None


def _settle_dollars(hits: list[Hit], context: Context) -> None:
    """For all the hits or for none: "USD" on the shops that the rules know, beside "$" on the rest, would mark them."""
    bare = [(hit, hit.price) for hit in hits if hit.price and hit.price.symbol in ("$", "＄")]
    codes = [site_dollar(price.symbol, hit.url, context.rules) for hit, price in bare]
    for (hit, price), code in zip(bare, codes, strict=True) if all(codes) else ():
        hit.price = price.model_copy(update={"currency": code, "symbol": None})


def _from_response(hit: Hit, subject: Subject, context: Context) -> PriceRecord | None:
    # The whole page comes first, since it shows which amount stands by the item's name.
    if hit.page_text and (price := price_in_page_text(hit.page_text.text, subject, context.rules)):
        return PriceRecord.of(price, "page-text")
    if hit.body and (price := price_in_snippet(hit.body.text, subject, context.rules)):
        return PriceRecord.of(price, "snippet")
    return None
