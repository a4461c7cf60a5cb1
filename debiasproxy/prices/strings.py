"""Reads a string that is known to be a price: a provider's field, or the text of a price element."""

import re

import price_parser

from debiasproxy.model.currencies import IN_THOUSANDTHS, WITH_DECIMAL_POINT, WITHOUT_CENTS
from debiasproxy.prices.amounts import Amount, first_number, iter_amounts
from debiasproxy.prices.numerals import plain_digits

_MAX_LENGTH = 300
_LOOSE_CENTS = re.compile(r"\D*(?:\d{1,3}(?:[ .,]\d{3})+|\d+)([.,]\s+|\s*€\s+)(\d\d)(?![\d%]|[.,]\d|\s?%)")
# In "34.12 (£40.94 with tax)" the first number is a price; in "3 sizes from $42.50" it is a count.
_PRICE_THEN_ASIDE = re.compile(r"\s*\d+[.,]\d\d\s*[(/]")
_STRAY_DOT = re.compile(r"(?<![\w/])\.[\d.]")


def read_amount(
    text: str | None, currency_hint: str | None = None, decimal_separator: str | None = None
) -> Amount | None:
    """The first amount of money in a price string, or else its first plain number.

    `currency_hint` is nearby text, which supplies the mark if the string has none.
    """
    separator = decimal_separator if decimal_separator in (".", ",") else None
    text = _with_cents_joined(plain_digits((text or "")[:_MAX_LENGTH]), separator)
    amount = next(iter_amounts(text, separator), None)
    if amount and not _PRICE_THEN_ASIDE.match(text, 0, amount.start):
        return amount
    # price-parser knows many rare marks and forgives stray dots, which is safe only in a string that is a price.
    lenient = price_parser.Price.fromstring(text, (currency_hint or "")[:_MAX_LENGTH], separator)
    if lenient.amount and lenient.currency and _STRAY_DOT.search(text):
        return Amount(lenient.amount, lenient.currency, 0, len(text))
    return first_number(text, lenient.currency, separator)


def is_grouped(number: str, currency: str | None) -> bool:
    """Whether the dot in a markup's number, such as "24.990", separates thousands.

    It is meant to be a decimal point, and "25.000" is 25 from a database that keeps three places. But a Chilean
    template prints 24990 so, and a German one 1299 as "1.299", whose last digit no price in cents could have.
    """
    if not re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number) or currency in IN_THOUSANDTHS | WITH_DECIMAL_POINT:
        return False
    return currency in WITHOUT_CENTS or not number.endswith("0")


def _with_cents_joined(text: str, separator: str | None) -> str:
    """Joins cents that came from an element of their own, as in `559. 99` and `12€ 60`. Later positions are kept."""
    found = _LOOSE_CENTS.match(text)
    if not found or ("€" in found[1] and text.count("€") > 1):
        return text
    cents = (separator or ".") + found[2] + ("€" if "€" in found[1] else "")
    return text[: found.start(1)] + cents.ljust(found.end() - found.start(1)) + text[found.end() :]
