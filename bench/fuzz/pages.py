"""Web pages: their characters, their price, and their masked text."""

from debiasproxy import extract_price
from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.page.masked import masked_page
from debiasproxy.rules import built_in_rules
from debiasproxy.stages.context import Context
from debiasproxy.text.decoding import decode_page

from .links import PUBLIC_URL
from .pipeline import check_hidden
from .prices import check_price

URL = "https://www.kettlery.com/products/steel-kettle"
_JSON_LD = '<script type="application/ld+json">'
SEEDS = [
    f'<h1>Kettle</h1>{_JSON_LD}{{"@type":"Product","name":"Kettle","offers":{{"@type":"AggregateOffer",'
    '"lowPrice":"24.99","highPrice":30,"priceCurrency":"USD","priceSpecification":[{"price":2}]}}</script>',
    "<h1>Kettle</h1><div itemscope itemtype=https://schema.org/Product><p itemprop=offers itemscope>"
    '<b itemprop=price content="9.50">$9<sup>50</sup></b></div><button>Add to cart</button>',
    '<title>Kettle | Kettlery</title><meta charset=latin-1><meta property="og:price:amount" content="12,50">'
    '<main><h1>Kettle</h1><s>$30</s><p class="price">$24.99 per night + $5 fee</p><ul><li><a href="/x">x</a></ul>'
    "<table><tr><td>a<td>www.kettlery.com</table><pre>b</pre><img alt=c src=//kettlery.com/c.png></main>",
    '<h1>Kettle</h1><button>Buy now</button><script>x={product:{"title":"Kettle","handle":"steel-kettle",'
    '"price":2499,"variants":[{"price":"24.99","fractionDigits":2}]}}</script>',
]
WORDS = [
    _JSON_LD,
    "</script>",
    '"@id":',
    '"@graph":',
    '"price":',
    '"offers":',
    "1e999",
    "NaN",
    "-1",
    "[]",
    "{}",
    "null",
]
WORDS += [
    "<div>",
    "</div>",
    "<svg>",
    "<!--",
    "<base href=",
    "<ol start=",
    " colspan=",
    "&#",
    "charset=",
    "utf-16",
    "//[",
]
WORDS += ["9" * 30, "kettlery.com", "<a href=", " hidden", "<select><option selected>", "<blockquote>", "<code>"]


def check(data: bytes) -> None:
    html = decode_page(data)
    html.encode()
    check_price(extract_price(html, URL))
    context = Context(BUILT_IN["full"], built_in_rules(), LinkMinter(b"fuzz", PUBLIC_URL))
    page, _ = masked_page(html, URL, URL, context)
    page.model_dump_json()
    check_hidden(page.title, page.text)
