"""Reads the price in a page's Open Graph and Twitter card tags."""

from debiasproxy.prices.pages.offer import Offer, offer_of
from debiasproxy.text.html_page import HtmlPage

_PREFIXES = ("product:sale_price", "product:price", "og:price", "og:product:price")


def read_open_graph(page: HtmlPage) -> list[Offer]:
    """The tags' offer, if any. A sale price wins, since the plain one beside it is the price before the sale."""
    currency = page.meta_content(*(f"{prefix}:currency" for prefix in _PREFIXES))
    values = [page.meta_content(f"{prefix}:amount") for prefix in _PREFIXES]
    values += [
        page.meta_content(f"twitter:data{n}")
        for n in (1, 2)
        if page.meta_content(f"twitter:label{n}").lower() == "price"
    ]
    offers = (offer_of(value, currency, "open-graph") for value in values if value)
    return [offer for offer in offers if offer][:1]
