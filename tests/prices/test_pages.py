"""Whole pages."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from debiasproxy import Price, extract_price
from debiasproxy.errors import InputError
from debiasproxy.rules import load_rules

URL = "https://shop.example/copper-kettle"
BUY = "<button>Add to cart</button>"
TILES = "".join(
    f'<li><a href="/item-{n}"><img src="{n}.jpg">Teapot {n}</a><span class="price">${n}9.00</span>{BUY}</li>'
    for n in range(1, 7)
)


def page(body: str = "", head: str = "", title: str = "Copper Kettle") -> str:
    return (
        f"<html><head><title>{title} | Shop</title>{head}</head><body><main><h1>{title}</h1>{body}</main></body></html>"
    )


def ld(value: Any) -> str:
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


def product(name: str = "Copper Kettle", **offer: Any) -> dict[str, Any]:
    return {"@type": "Product", "name": name, "offers": {"@type": "Offer", "priceCurrency": "USD", **offer}}


def read(html: str, url: str = URL) -> Price:
    price = extract_price(html, url)
    assert price is not None
    return price


@pytest.mark.parametrize(
    "markup",
    [
        product(price=24.5),
        product(price="$24.50"),
        product(price="24,50"),
        product(price=24.499999),
        [[product(price="24.50")]],
        {"@type": "WebPage", "mainEntity": product(price="24.50")},
        {"@type": "Offer", "price": "24.50", "priceCurrency": "USD", "itemOffered": {"name": "Copper Kettle"}},
        [product("Tea Cosy", price=9), product(price="24.50")],
        {
            "@graph": [
                {"@type": "schema:Product", "name": "Copper Kettle", "offers": {"@id": "#offer"}},
                {"@id": "#offer", "@type": "Offer", "price": "24.50", "priceCurrency": "USD"},
            ]
        },
        product(priceSpecification=[{"price": 30, "priceType": "https://schema.org/ListPrice"}, {"price": 24.5}]),
        '//<![CDATA[\n{"@type": "Product", "name": "Copper Kettle", "description": "a 9" spout",\n'
        '"offers": {"price": 24.50, /* net */ priceCurrency: \'USD\',},}\n//]]>',
        '{"@type": "Product", "name": "Copper Kettle", "offers": {"priceCurrency": "USD", "price": "24.50", "ur',
        '{"@context": "x", "@type": "WebSite"}\n' + json.dumps({"@context": "x", **product(price=24.5)}),
        json.dumps(product(price=24.5)).replace('"', "&quot;"),
    ],
)
def test_json_ld(markup: Any) -> None:
    assert read(page(head=ld(markup))).model_dump(include={"amount", "currency", "found_in"}) == {
        "amount": Decimal("24.5"),
        "currency": "USD",
        "found_in": "json-ld",
    }


def test_an_aggregate_offer_is_a_range() -> None:
    price = read(page(head=ld(product(lowPrice=20, highPrice=35))))
    assert (price.amount, price.high, price.is_from) == (20, 35, True)


def test_variants_by_address_then_by_what_is_shown_then_as_a_range_of_those_in_stock() -> None:
    variants = [
        product(price=price, url=f"{URL}?variant={price}0", availability=stock)
        for price, stock in ((15, "OutOfStock"), (20, "InStock"), (30, "InStock"))
    ]
    head = ld({"@type": "ProductGroup", "name": "Copper Kettle", "hasVariant": variants})
    assert read(page('<p class="price">$20</p>', head), f"{URL}?variant=300").amount == 30
    assert read(page('<p class="price">$30</p>', head)).amount == 30
    assert (read(page(head=head)).amount, read(page(head=head)).high) == (20, 30)


@pytest.mark.parametrize(
    ("html", "found_in"),
    [
        (
            '<div itemscope itemtype="https://schema.org/Product"><div class="related"><b itemprop="price">9</b></div>'
            '<p itemprop="offers" itemscope><span itemprop="price">24<sup>50</sup></span></p></div>',
            "microdata",
        ),
        (
            '<div typeof="schema:Product"><p property="schema:offers" typeof="schema:Offer">'
            '<span property="schema:price" content="24.50"></span></p></div>',
            "microdata",
        ),
        (
            '<meta property="product:price:amount" content="30">'
            '<meta property="product:sale_price:amount" content="24.50">',
            "open-graph",
        ),
        (
            '<script>var meta = {"product":{"gid":"gid://shopify/Product/1",'
            '"variants":[{"id":2,"price":2450}]}};</script>',
            "embedded-state",
        ),
        (
            '<script id="__NEXT_DATA__" type="application/json">{"props":{"also":[{"name":"Tea Cosy","price":9}],'
            '"product":{"name":"Copper Kettle","price":{"centAmount":2450,"currencyCode":"USD"}}}}</script>',
            "embedded-state",
        ),
        ("<script>dataLayer.push({items: [{item_name: 'Copper Kettle', price: 24.5}]})</script>", "embedded-state"),
        (
            r"""<script>window.state = JSON.parse('{\"title\":\"Copper Kettle\",\"salePrice\":\"24.50\"}')</script>""",
            "embedded-state",
        ),
        ("<p>tea</p>" * 40_000 + ld(product(price=24.5)), "json-ld"),
    ],
    ids=["microdata", "rdfa", "open-graph", "shopify", "next", "data-layer", "json-parse", "late"],
)
def test_other_markup(html: str, found_in: str) -> None:
    price = read(page(html))
    assert (price.amount, price.found_in) == (Decimal("24.5"), found_in)


@pytest.mark.parametrize(
    "body",
    [
        '<p class="price"><del>$30.00</del> <ins>$24.50</ins></p>',
        '<p class="price"><span class="x1">$30.00</span><span class="x2">$24.50</span></p>',
        '<p class="price"><span class="old-price">$30</span> <b>$24.50</b> <span>Save $5.50</span></p>',
        '<div class="price price--compare"><span>Regular price</span> $30.00 <span>Sale price</span> $24.50</div>',
        '<div class="price"><span>Regular price</span> $24.50</div>',
        '<p class="price"><sup>$</sup>24<sup>50</sup></p>',
        '<p class="price">24<sup>€50</sup></p>',
        '<p class="price">24,<small>50</small> €</p>',
        '<div class="price"><div>24</div><div>50</div><div>€</div></div>',
        '<p class="price">$<!-- -->24<!-- -->.<!-- -->50</p>',
        '<p class="price">£20.42 ex VAT</p><p class="price">£24.50 inc VAT</p>',
        '<p hidden class="price">$19</p><p class="price hidden md:block">$24.50</p>',
        "<p>Free shipping on orders over $75</p><div>$24.50</div><p>or 4 payments of $6.13</p>",
        f'<p class="price">$24.50</p><ul>{TILES}</ul>',
        '<p class="price">$24.50</p><section><h2>You may also like</h2><p class="sale-price">$9</p></section>',
        '<span class="a-price priceToPay"><span class="a-offscreen"> </span><span aria-hidden="true"><span>$</span>'
        '<span class="a-price-whole">24<span class="a-price-decimal">.</span></span><span class="a-price-fraction">50'
        "</span></span></span><span>($1.53 / Ounce)</span>"
        ' List Price: <span class="a-price a-text-price">$30.00</span>',
    ],
)
def test_visible_page(body: str) -> None:
    price = read(page(body + BUY))
    assert (price.amount, price.found_in) == (Decimal("24.5"), "visible-page")


@pytest.mark.parametrize(
    ("marked", "body", "amount"),
    [
        (30, '<p class="price"><s>$30</s> $24</p>', 24),
        (0, '<p class="price">$24</p>', 24),
        (2400, '<p class="price">$24.00</p>', 24),
        (20, '<p class="price">$24.00</p>', 24),
        ("25.000", "", 25),
        (24.99, '<p class="price">$24.990</p>', 24990),
        (24, '<p class="price">21 €</p>', 24),
        (24, '<p class="regular-price">$30</p><p class="sale-price"></p>', 24),
        (24, "<p>Gift wrap is $3.</p>", 24),
    ],
    ids=["sale", "zero", "cents", "tax", "grouped", "grouped-number", "converted", "unfilled", "aside"],
)
def test_markup_against_the_page(marked: object, body: str, amount: int) -> None:
    assert read(page(body + BUY, ld(product(price=marked)))).amount == amount


@pytest.mark.parametrize(
    ("html", "url"),
    [
        (page(f"<ul>{TILES}</ul>", title="Teapots"), URL),
        (page(f"<p>Sort by</p><ul>{TILES}</ul>", ld(product("Teapots", lowPrice=19)), "Teapots"), URL),
        (page(head=ld([product(f"Teapot {name}", price=9) for name in "ABCD"]), title="Teapots"), URL),
        (page(head=ld({"@type": "ItemList", "itemListElement": [{"item": product(price=9)}]})), URL),
        (page('<p class="price">$24</p>' + BUY), "https://shop.example/blog/kettles"),
        (page("<p>We paid $24.</p>", ld([{"@type": "Article"}, product(price=24)])), URL),
        (page(head=ld(product("Web design", price=500)), title="About us"), URL),
        (page(f"<p>Currently unavailable.</p><p>$9.99</p>{BUY}"), URL),
        (page('<p class="price">$0.00</p>' + BUY, ld(product(price="0.00"))), URL),
        (page('<script>x = {"name": "Copper Kettle", "price": 2450}</script>'), URL),
        (page(head=ld({"@type": "Hotel", "name": "Copper Kettle", "priceRange": "$$"})), URL),
        (page(f"<p>Orders $39+ ship free!</p>{BUY}"), URL),
        ("", ""),
    ],
    ids=lambda value: "page" if value.startswith("<") else value,
)
def test_no_price(html: str, url: str) -> None:
    assert extract_price(html, url) is None


@pytest.mark.parametrize(
    ("markup", "body", "expected"),
    [
        ({"priceRange": "Rooms from $78 per night"}, "", (78, "night", True, None)),
        ({"priceRange": "$$"}, "<p>From <b>$78</b> per night</p>", (78, "night", True, None)),
        ({}, '<p class="price">$120 / night + $35 resort fee</p>', (155, "night", False, 35)),
        ({}, '<p class="price">$120 per night + $35 cleaning fee per stay</p>', (120, "night", False, None)),
        ({}, '<p class="price">$360 for 3 nights</p><p>Includes $40 taxes and fees</p>', (360, "stay", False, 40)),
        (
            {"makesOffer": {"price": 360, "checkinTime": "2030-05-01T15:00", "checkoutTime": "2030-05-04T11:00"}},
            "",
            (360, "stay", False, None),
        ),
    ],
)
def test_hotels(markup: dict[str, Any], body: str, expected: tuple[object, ...]) -> None:
    price = read(page(body, ld({"@type": "Hotel", "name": "Harbour Inn", **markup}), "Harbour Inn"))
    assert (price.amount, price.unit, price.is_from, price.fees) == expected


@pytest.mark.parametrize(
    ("footer", "currency"),
    [
        ("", None),
        ("1 Mill Road, Salem, OR 97301", "USD"),
        ("1 Mill Road, Guelph, ON N1H 1A1. HST is extra.", "CAD"),
        ('<script>Shopify.currency = {"active":"NZD","rate":"1.0"};</script>', "NZD"),
    ],
)
def test_a_dollar_sign_needs_evidence(footer: str, currency: str | None) -> None:
    price = read(page(f'<p class="price">$24</p>{BUY}<footer>{footer}</footer>'))
    assert (price.currency, price.symbol) == (currency, "$")


def test_a_users_hints_add_to_the_built_in_ones(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text('[prices]\nselectors = ".ask"\n[prices.cues.former]\nbefore = "erstwhile"')
    html = page('<p class="price">Erstwhile $30</p><p class="price">Was $35</p><p>Blue</p><p class="ask">$24</p>')
    price = extract_price(html, URL, rules=load_rules(tmp_path))
    assert price and price.amount == 24
    assert read(html).amount == 30


def test_a_broken_selector_is_named(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text('[prices]\nselectors = ["div[["]')
    with pytest.raises(InputError, match=r"prices\.selectors\[1\].*not a CSS selector"):
        load_rules(tmp_path)


@pytest.mark.parametrize(
    ("written", "currency", "expected"),
    [("24.990", "CLP", "24990"), ("25.000", "IDR", "25000"), ("25.000", "EUR", "25"), ("1.299", "EUR", "1299"),
     ("4.125", "GBP", "4.125"), ("1.275", "KWD", "1.275")],
)  # fmt: skip
def test_three_digits_after_a_dot_in_markup_are_read_by_the_currency(written, currency, expected):
    item = {"@type": "Product", "name": "Copper Kettle", "offers": {"price": written, "priceCurrency": currency}}
    assert extract_price(page(head=ld(item)), URL).amount == Decimal(expected)
