"""Prices in strings and in text."""

import re

from debiasproxy.model.price import Price, PriceRecord, Subject
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.line import price_line
from debiasproxy.prices.strings import read_amount
from debiasproxy.prices.text import price_in_page_text, price_in_snippet
from debiasproxy.rules import built_in_rules

from .inputs import fields

SEEDS = [
    "Steel kettle. Was $200, now $100 + $20 shipping.\x1fSteel kettle",
    "# Hotel Mira\nfrom 1.234,50 € - 2.000 € per night, plus 35 € resort fee\x1fHotel Mira",
    "Price: EGP ١٬٢٩٩ Add to cart 3万円 12€ 60\x1fKettle",
]
WORDS = [
    "$",
    "€",
    "USD",
    "KWD",
    "円",
    "万",
    "٣",
    "²",
    "24.99",
    ",000",
    "9" * 30,
    " million",
    " per night",
    " - ",
    " to ",
]
WORDS += [" + ", " fee", " shipping", "was ", "from ", "Price: ", " total", " for 3 nights", "%", "\n# ", "/mo", "0.00"]


def check(data: bytes) -> None:
    text, title = fields(data, 2)
    edges = [edge for amount in find_amounts(text) for edge in (amount.start, amount.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)]), "amounts overlap or lie outside the text"
    for separator in None, ",", ".":
        amount = read_amount(text, title, separator)
        assert amount is None or (amount.value.is_finite() and amount.value >= 0), "not an amount"
    subject = Subject("https://shop.example/products/kettle", title, is_lodging=len(data) % 2 == 1)
    for read in price_in_snippet, price_in_page_text:
        check_price(read(text, subject, built_in_rules()))


def check_price(price: Price | None) -> None:
    if price:
        assert price.amount.is_finite() and price.amount > 0, "the price is not positive"
        assert price.high is None or price.high >= price.amount, "the range is upside down"
        assert price.fees is None or 0 <= price.fees <= price.amount, "the fees are not a part of the price"
        record = PriceRecord.of(price, "page")
        assert PriceRecord.model_validate_json(record.model_dump_json()) == record, "the cache would change it"
        assert re.fullmatch(r"Price: [^\n]{1,200}\.", price_line(record)), "the price line is out of form"
