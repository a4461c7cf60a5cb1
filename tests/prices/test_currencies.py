"""From a mark to a code."""

import pytest

from debiasproxy.model.currencies import resolve_currency


@pytest.mark.parametrize(
    ("mark", "url", "code"),
    [
        ("€", "https://shop.co.uk/", "EUR"),
        ("US $", "https://shop.ca/", "USD"),
        ("CAD $", "", "CAD"),
        ("£", "", "GBP"),
        ("$", "https://shop.com/", None),
        ("$", "https://shop.de/", None),
        ("$", "https://shop.co/", None),
        ("$", "https://shop.com.co/", "COP"),
        ("$", "https://shop.com.au/", "AUD"),
        ("$", "https://shop.com/en-ca/kettle", "CAD"),
        ("$", "https://nz.shop.com/", "NZD"),
        ("$", "https://shop.com/ar/kettle", None),
        ("kr", "https://shop.no/", "NOK"),
        ("kr", "https://shop.com/", None),
        ("¥", "https://shop.co.jp/", "JPY"),
        (None, "https://shop.de/", None),
    ],
)
def test_mark_and_address(mark: str | None, url: str, code: str | None) -> None:
    assert resolve_currency(mark, url) == code


def test_a_stated_code_beats_the_address_if_it_fits_the_mark() -> None:
    assert resolve_currency("$", "https://shop.ca/", ["EUR", "usd"]) == "USD"


def test_a_locale_counts_only_where_the_address_is_silent() -> None:
    assert resolve_currency("$", "https://shop.com/", locale="es_MX") == "MXN"
    assert resolve_currency("$", "https://shop.de/", locale="en-US") is None
