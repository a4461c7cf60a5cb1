"""Nothing raises, whatever the page, and the parser is spared what would stall it."""

import json
from typing import Any

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from debiasproxy import extract_price
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.strings import read_amount
from debiasproxy.text.decoding import decode_page
from debiasproxy.text.html_limits import limit_html

LD = '<script type="application/ld+json">'
PIECES = [
    *"$€.,-' \n019٣²万%\"{}[]:\\<>\x00\ud800\u200f",
    *("24.99", "000", "USD", "KWD", " million", " per night", "+", " fee", "was ", "&#99999999999;", "<!--", "9" * 40),
    *("<h1>Kettle</h1>", '<div class="price">', "</div>", "<sup>", "<s>", "<svg>", "<table>", "<frameset>", "<title>"),
    *('<a href="/x"><img>', "<button>Buy now</button>", "<p itemscope itemprop=offers>", "<b itemprop=price>"),
    *(LD, "<script>x=", "</script>", '{"name":"Kettle","price":', '<meta property="og:price:amount" content="'),
]
KEYS = ["@type", "@id", "@graph", "name", "offers", "price", "lowPrice", "highPrice", "priceSpecification", "url",
        "priceCurrency", "hasVariant", "priceRange", "variants", "handle", "fractionDigits", "itemOffered"]  # fmt: skip
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["Product", "Hotel", "Kettle", *PIECES]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)
quick = settings(max_examples=200, deadline=None, database=None)


@seed(1)
@quick
@given(soup, soup)
def test_any_html(html: str, url: str) -> None:
    price = extract_price(html, url)
    assert price is None or price.amount > 0


@seed(2)
@quick
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=6))
def test_any_markup(fields: dict[str, Any]) -> None:
    data = json.dumps({"@type": "Product", "name": "Kettle", **fields})
    for script in LD, "<script>":
        price = extract_price(f"<h1>Kettle</h1>{script}{data}</script>", "https://shop.example/products/kettle")
        assert price is None or (price.amount > 0 and price.model_dump_json())


@seed(5)
@quick
@given(st.lists(st.tuples(st.sampled_from(KEYS), st.booleans(), st.sampled_from(["", "9.50", "$", "</div>"]))))
def test_any_microdata(elements: list[tuple[str, bool, str]]) -> None:
    html = "".join(f"<div itemprop={key}{' itemscope' * is_scope}>{text}" for key, is_scope, text in elements)
    price = extract_price(html, "https://shop.example/products/kettle")
    assert price is None or price.amount > 0


@seed(3)
@quick
@given(soup)
def test_any_text(text: str) -> None:
    edges = [edge for amount in find_amounts(text) for edge in (amount.start, amount.end)]
    assert edges == sorted(edges)
    amount = read_amount(text, text)
    assert amount is None or amount.value >= 0


@seed(4)
@quick
@given(st.binary(), st.text())
def test_any_bytes(body: bytes, charset: str) -> None:
    assert len(decode_page(body, f"text/html; charset={charset}")) <= len(body)


def hostile_page(start: str, repeated: str, times: int) -> str:
    return start + "".join(repeated.replace("#", str(n)) for n in range(times))


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("", "<div>"),
        ("", "<li><dd>"),
        ("", "<span><div></span>"),
        ("", "<div><table></div></table>"),
        ("", "<p><b a=#></p>x"),
        ("", "<body a#>"),
        ("<a ", "a# "),
        ("<svg>", "<a>"),
        ("<svg><style>", "<g></x>"),
        ("", "<script "),
        ("", "<h1>x"),
    ],
)
def test_a_page_that_would_stall_the_parser_is_cut_short(start: str, repeated: str) -> None:
    """Unguarded, the parser takes from several seconds to minutes on these. `bench.speed hostile` times them."""
    html = hostile_page(start, repeated, 20_000)
    assert len(limit_html(html).html) < len(html) / 10
    assert extract_price(html, "https://shop.example/") is None


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("<select>", "<option selected>a"),
        ("", '<a b="'),
        ("", '<p class="price">$#'),
        ("", "<p itemscope itemprop=price>#"),
        ("<div itemscope itemprop=price>" * 300, "<i>1</i>"),
        ("<p>", "1 000 "),
        (LD, "["),
        (LD + "{", '"a'),
        (LD + "[", '{"@id":"a","@type":"Product","offers":[{"@id":"a"},{"@id":"a"}]},'),
        ("<script>price", "={a:"),
    ],
    ids=lambda text: text[:30],
)
def test_a_repetitive_page_has_no_price(start: str, repeated: str) -> None:
    assert extract_price(hostile_page(start, repeated, 5000), "https://shop.example/") is None


@pytest.mark.parametrize("repeated", ["1", "1,", "$", "$1", "111 ", "a111 ", "1-", " ", "€1 "])
def test_repetitive_text_has_only_the_amounts_that_it_repeats(repeated: str) -> None:
    assert len(find_amounts("a" + repeated * 3000)) == (3000 if repeated in ("$1", "€1 ") else 0)
