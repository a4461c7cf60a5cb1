"""Strings that are known to be prices."""

import json
from decimal import Decimal

import price_parser
import pytest

from debiasproxy.prices.strings import read_amount


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("24.990", "24990"),
        ("0.125", "0.125"),
        ("3 sizes from $42.50", "42.5"),
        ("-20% 79,90", "79.9"),
        ("$64. 50", "64.5"),
        ("18€ 40", "18.4"),
        ("10.00 (£12.00 with VAT)", "10"),
        ("10.9910.99", "10.99"),
        ("01.02.2024", None),
        ("12 kg", None),
        ("Sold out", None),
        (None, None),
    ],
)
def test_amount(text: str | None, amount: str | None) -> None:
    found = read_amount(text)
    assert (found.value if found else None) == (Decimal(amount) if amount else None)


def test_hints_settle_the_mark_and_the_separator() -> None:
    found = read_amount("1.500", currency_hint="Preis in €", decimal_separator=".")
    assert found and (found.value, found.mark) == (Decimal("1.5"), "€")


def test_at_least_as_right_as_price_parser(shared) -> None:
    path = shared / "data" / "price-strings.jsonl"
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    ours = theirs = 0
    for case in cases:
        given = case["text"], case["currency_hint"], case.get("decimal_separator")
        expected = Decimal(case["amount"]) if case["amount"] else None
        found = read_amount(*given)
        ours += (found.value if found else None) == expected
        theirs += price_parser.Price.fromstring(*given).amount == expected
    print(f"right of {len(cases)}: read_amount {ours}, price-parser {theirs}")
    assert ours >= theirs > 0
