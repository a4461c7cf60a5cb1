"""The words around an amount."""

import pytest

from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import NOT_A_PRICE, cue_reader
from debiasproxy.rules import load_rules

READER = cue_reader(load_rules())


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("Free shipping on orders over $50", "shipping"),
        ("Versandkostenfrei ab 29 €", "shipping"),
        ("Livraison gratuite dès 49 €", "shipping"),
        ("5,000円以上で送料無料", "shipping"),
        ("شحن مجاني للطلبات فوق ٢٠٠ ر.س", "shipping"),
        ("Save up to $20", "saving"),
        ("Coupon applied -$5", "saving"),
        ("立减30元", "saving"),
        ("3,000원 할인", "saving"),
        ("4 interest-free payments of $12.50", "instalment"),
        ("12x de R$ 49,90", "instalment"),
        ("$29 / mo", "instalment"),
        ("List Price:\n$39.99", "former"),
        ("anziché 59,90 €", "former"),
        ("(3,98 € / kg)", "unit_price"),
        ("£20 ex. VAT", "without_tax"),
        ("à partir de 78 €", "from"),
        ("$120\nper night", "night"),
        ("$360 for 3 nights", "stay"),
        ("raised $5 million", "other"),
    ],
)
def test_cue(text: str, cue: str) -> None:
    (cues,) = READER.read(text, find_amounts(text))
    assert cue in cues


@pytest.mark.parametrize(
    "text",
    [
        "Was $30, now $24",
        "$24 Shipping: $5",
        "$24 + $5 shipping",
        "$24 Save $6",
        "Free shipping\n$24",
        "$24\nShipping",
        "$24 office chair",
        "Kettle - $24",
        "Xbox $24",
        "Free shipping on orders over $50. Kettle $24",
    ],
)
def test_a_neighbours_cue_leaves_the_price_alone(text: str) -> None:
    amounts = find_amounts(text)
    kept = [
        each.value for each, cues in zip(amounts, READER.read(text, amounts), strict=True) if not cues & NOT_A_PRICE
    ]
    assert kept == [24]
