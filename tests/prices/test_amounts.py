"""Amounts in running text."""

from decimal import Decimal

import pytest

from debiasproxy.prices.amounts import find_amounts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$24.990", [("24990", "$")]),
        ("1 299,00 €", [("1299", "€")]),
        ("1\u202f299,00\u00a0€", [("1299", "€")]),
        ("CHF 1'299.50", [("1299.5", "CHF")]),
        ("₹1,29,999", [("129999", "₹")]),
        ("Rs.499 only", [("499", "Rs.")]),
        ("١٬٢٩٩٫٥٠ ر.س", [("1299.5", "ر.س")]),
        ("\u200f249.00\u00a0\u200fد.إ", [("249", "د.إ")]),
        ("KWD 12.500", [("12.5", "KWD")]),
        ("税込１，９８０円です", [("1980", "円")]),
        ("1万2000円", [("12000", "円")]),
        ("3만 5천원", [("35000", "원")]),
        ("$10.9910.99", [("10.99", "$")]),
        ("$1,299.001,299.00", [("1299", "$")]),
        ("$24.99$24.99", [("24.99", "$"), ("24.99", "$")]),
        ("24,99 €24,99 €", [("24.99", "€"), ("24.99", "€")]),
        ("109€109€", [("109", "€"), ("109", "€")]),
        ("3 sizes from $42.50", [("42.5", "$")]),
        ("pack of 3 $42.50", [("42.5", "$")]),
        ("Menge 2 € 19,99", [("19.99", "€")]),
        ("10 € 20 €", [("10", "€"), ("20", "€")]),
        ("$25 100 sold", [("25", "$")]),
        ("Galaxy S24 799 €", [("799", "€")]),
        ("35€99", [("35.99", "€")]),
        ("1.299,- kr", [("1299", "kr")]),
        ("$.75", [("0.75", "$")]),
        ("S/.49.90", [("49.9", "S/.")]),
        ("US $12.99", [("12.99", "US $")]),
        ("$25 CAD", [("25", "CAD")]),
        ("It costs $5. 20 are left.", [("5", "$")]),
        ("Size 8 - $45", [("45", "$")]),
        ("$20 - 50% off", [("20", "$")]),
        ("TOP 10 AMD 5600 laptops for PHP 8, 15.08.2017, 4 kroner-free Europeans", []),
    ],
)
def test_amounts_and_marks(text: str, expected: list[tuple[str, str]]) -> None:
    found = find_amounts(text)
    assert [(each.value, each.mark) for each in found] == [(Decimal(value), mark) for value, mark in expected]
    assert all(each.high is None for each in found)


@pytest.mark.parametrize("text", ["$10 - $20", "$10-20", "10–20 €", "10 € bis 20 €", "$10 to $20", "10,00 – 20,00 €"])
def test_a_range_is_one_amount(text: str) -> None:
    assert [(each.value, each.high, each.start, each.end) for each in find_amounts(text)] == [(10, 20, 0, len(text))]


@pytest.mark.parametrize("text", ["$5 million", "$5M", "5 Mio. €", "₹50 lakh", "£0.005bn"])
def test_a_word_of_scale_is_applied_and_flagged(text: str) -> None:
    assert [(each.value, each.is_rounded) for each in find_amounts(text)] == [(5_000_000, True)]


def test_spans_point_into_the_text_as_given() -> None:
    text = "\u200fالسعر ٢٤٩ ر.س or US $66.40."
    assert [text[each.start : each.end] for each in find_amounts(text)] == ["٢٤٩ ر.س", "US $66.40"]
