"""Gives every hit of a shopping or lodging search a price, or says that it is unknown.

It has two halves. Between them, the server may look up the prices that the response itself lacks.
"""

from debiasproxy.hits import Hit, Results
from debiasproxy.prices.line import price_line
from debiasproxy.prices.price import PriceRecord
from debiasproxy.prices.search_kind import search_reader
from debiasproxy.prices.text import price_in_page_text, price_in_snippet
from debiasproxy.stages.context import Context


def read_prices(results: Results, context: Context) -> None:
    reader = search_reader(context.rules)
    hits = [hit for hit in results.remaining() if hit.is_result and hit.body]
    if not results.is_search or not reader.kind(results.query, hits):
        return
    results.priced = hits
    for hit in filter(reader.may_have_price, hits):
        hit.price = _from_response(hit, reader.is_item(hit), context)
        hit.needs_price = hit.price is None and bool(hit.site.host)


def write_prices(results: Results, context: Context) -> None:
    for hit in results.priced:
        if hit.body:
            hit.body.splice(0, 0, price_line(hit.price) + " " * bool(hit.body.text), "price line")
        hit.extras["price"] = hit.price.model_dump(mode="json") if hit.price else None


def _from_response(hit: Hit, is_item: bool, context: Context) -> PriceRecord | None:
    title = hit.title.text if hit.title else ""
    # The whole page comes first, since it shows which amount stands by the item's name.
    if hit.page_text and (
        price := price_in_page_text(hit.page_text.text, hit.url, title, context.rules, is_item=is_item)
    ):
        return PriceRecord.of(price, "page-text")
    if hit.body and (price := price_in_snippet(hit.body.text, hit.url, context.rules, is_item=is_item)):
        return PriceRecord.of(price, "snippet")
    return None
