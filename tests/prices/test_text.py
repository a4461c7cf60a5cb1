"""Prices in snippets and in Markdown, and the line that states them."""

import json
from decimal import Decimal

import pytest
from devices.builders import built_in_rules

from debiasproxy import Price, extract_price
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.prices.line import price_line
from debiasproxy.prices.text import price_in_page_text, price_in_snippet

KETTLE = Subject("https://shop.us/products/kettle", "Steel Kettle 1.7 L | Shop")
HOTEL = Subject("https://www.booking.com/hotel/fr/luna.html", "Hotel Luna", is_lodging=True)
UNKNOWN = "unknown"


def line(price):
    return price_line(price).removeprefix("Price: ").removesuffix(".")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Steel kettle. $24.99. Free shipping on orders over $35.", "24.99 USD"),
        ("Save $10.00 today. Now $24.99, was $34.99.", "24.99 USD"),
        ("$240.00 or 4 interest-free payments of $60.00", "240 USD"),
        ("List Price: $39.99 Price: $24.99 ($1.47 / oz)", "24.99 USD"),
        ("~~$39.99~~ **$24.99**", "24.99 USD"),
        ("Subtotal. Kettle $10.9910.99 In stock", "10.99 USD"),
        ("3 sizes from $42.50", "from 42.50 USD"),
        ("$10.00 - $20.00", "10 to 20 USD"),
        ("السعر: \u200f1,299.00\u200f جنيه", "1299 EGP"),
        ("Preis: 1.299,00 € inkl. MwSt.", "1299 EUR"),
        ("Rooms from US$78 per night.", "from 78 USD per night"),
        ("$120 per night + $35 resort fee", "155 USD per night (120 + 35 fees)"),
        ("Free shipping on orders over $35.", UNKNOWN),
        ("My old kettle cost $40 and broke.", UNKNOWN),
        ("Steel $24.99. Glass $29.99. Copper $59.99.", UNKNOWN),
        ("Boils fast. Customers also bought Teapot $12.99", UNKNOWN),
        ("Boils fast. [Teapot $12.99](/dp/B0MADEUP02)", UNKNOWN),
        ("Boils fast. [...] Gift wrap\n$4.99", UNKNOWN),
        ("Kettle\n$2499", UNKNOWN),
        ("FREE SHIPPING | ORDERS $50+", UNKNOWN),
        ("Only $45.00 to go for free shipping!", UNKNOWN),
        ("Gift wrap (+$5.00)", UNKNOWN),
        ("Next-day courier £2.50", UNKNOWN),
        ("Used - Like New $21.49", UNKNOWN),
        ("Current bid: US $1.25", "from 1.25 USD"),
        ("In stock today $24.99$24.99", "24.99 USD"),
        ("$ 24 . 99", "24.99 USD"),
        ("Price: $0.00", UNKNOWN),
    ],
)
def test_snippets(text, expected):
    assert line(price_in_snippet(text, KETTLE, built_in_rules())) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Double room, €120 per night", "120 EUR per night"),
        ("3 nights, 2 adults\n€620\n+€31 taxes and charges", "651 EUR per stay (620 + 31 fees)"),
        ("Parking: €45 per night", UNKNOWN),
        ("Rollaway beds are available for EUR 30.0 per night", UNKNOWN),
        ("Breakfast €25 per person", UNKNOWN),
        ("Spa. €60.", UNKNOWN),
    ],
)
def test_a_hotels_other_charges_are_not_its_rate(text, expected):
    assert line(price_in_snippet(text, HOTEL, built_in_rules())) == expected


@pytest.mark.parametrize(
    ("host", "expected"), [("shop.example", "$24.99"), ("shop.ca", "24.99 CAD"), ("shop.com.au", "24.99 AUD")]
)
def test_a_bare_dollar_is_shown_as_written_unless_something_settles_it(host, expected):
    assert line(price_in_snippet("Price: $24.99", Subject(f"https://{host}/k", ""), built_in_rules())) == expected


def test_an_unlabelled_amount_counts_only_at_an_items_address():
    assert price_in_snippet("Kettle. $24.99.", Subject("https://shop.example/k", "Kettle"), built_in_rules()) is None


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        ("4.5 stars\n\n\\$24.99\n\nAdd to cart\n\n## Related products\n\n$5.00", "24.99 USD"),
        ("$165.00\n\n## You may also like\n\n### [Steel Kettle 1.7 L Lid](/lid)\n\n$15.00", "165 USD"),
        ("$34.99 $24.99\n\nAdd to cart", "24.99 USD"),
        ("$24.99\n\n$2499", "24.99 USD"),
        ("Sold out\n\n## You may also like\n\nTeapot\n\n$12.99", UNKNOWN),
        ("Red\n\n$10.00\n\n" + "x " * 90 + "\n\n$20.00\n\nGreen\n\n$30.00", UNKNOWN),
    ],
)
def test_markdown_pages(below, expected):
    page = f"Basket $0.00\n\nDeal of the day $9.99\n\n![logo](/l.png)\n\n# Steel Kettle 1.7 L\n\n{below}"
    assert line(price_in_page_text(page, KETTLE, built_in_rules())) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"amount": "24.9", "currency": "USD"}, "Price: 24.90 USD."),
        ({"amount": "1.275", "currency": "KWD"}, "Price: 1.275 KWD."),
        ({"amount": Decimal("2.4E+4"), "currency": "JPY", "unit": "stay"}, "Price: 24000 JPY per stay."),
        ({"amount": "199", "symbol": "kr."}, "Price: 199 kr."),
        ({"amount": "5", "symbol": "Kettlery points"}, "Price: 5 in an unknown currency."),
    ],
)
def test_the_line_has_one_form_and_none_of_the_sites_words(fields, expected):
    assert price_line(PriceRecord.of(Price(**fields, found_in="json-ld"), "page")) == expected


@pytest.mark.parametrize(
    ("markup", "body", "expected"),
    [
        ("Hotel", '<div>3 nights, 2 adults</div><div class="price">€620</div>', "620 EUR per stay"),
        (
            "Hotel",
            '<p class="price">€620 per night</p><p>Classic</p><p class="price">€220 per night</p>',
            "from 220 EUR per night",
        ),
        ("Hotel", "<p>Parking: €45 per night</p>", UNKNOWN),
        ("Product", '<label><input type=checkbox>Filters <span class="price">€15.00</span></label>', "49 EUR"),
        ("Product", '<p class="price">€49/month</p>', UNKNOWN),
        ("Product", '<p class="price">Call for price</p>', UNKNOWN),
    ],
)
def test_pages_whose_nearest_amount_is_not_the_price(markup, body, expected):
    item = {"@type": markup, "name": "Luna"} | (
        {"offers": {"price": 49, "priceCurrency": "EUR"}} if markup == "Product" else {}
    )
    head = f'<title>Luna</title><script type="application/ld+json">{json.dumps(item)}</script>'
    assert line(extract_price(f"{head}<h1>Luna</h1>{body}<button>Buy now</button>", "https://luna.fr/luna")) == expected
