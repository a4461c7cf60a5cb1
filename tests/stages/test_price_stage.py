"""Which searches get price lines, and where the line and the record go."""

from datetime import UTC, datetime

import pytest
from devices.builders import hit, process, response

from debiasproxy.config.profiles import Profile

PRODUCT = "https://www.walmart.com/ip/kettle/1"
HOTEL = "https://www.booking.com/hotel/it/luna.html"
BLOG = "https://teatime.example/blog/kettles"
NEWS = "https://www.reuters.com/markets/tea"


def contents(query, *hits, profile="full"):
    return [result["content"] for result in process(response(*hits, query=query), profile)[0]["results"]]


@pytest.mark.parametrize(
    ("query", "urls", "has_lines"),
    [
        ("steel kettle 1.7 l", [PRODUCT, BLOG], True),
        ("buy a steel kettle", [BLOG], True),
        ("kettle under $30", [BLOG], True),
        ("Wasserkocher kaufen", [BLOG], True),
        ("best kettle", [PRODUCT, BLOG, BLOG, NEWS], True),
        ("history of tea book", [PRODUCT, PRODUCT], True),
        ("hotel near Termini", [HOTEL, BLOG, BLOG], True),
        ("Luna Rome 3 nights", [HOTEL, HOTEL, BLOG], True),
        ("buy cast iron pan", [PRODUCT, "https://www.amazon.com/s?k=pan", BLOG, BLOG], True),
        ("hotel in Rome with free cancellation policy", [HOTEL, HOTEL, BLOG], True),
        ("Microsoft to buy Activision", [NEWS, NEWS, BLOG], False),
        ("agent memory", ["https://letters.example/p/agents", "https://notes.example/p/gpt-4"], False),
        ("how to descale a kettle", [PRODUCT, BLOG, BLOG, NEWS], False),
        ("best way to learn Italian", [BLOG, NEWS], False),
        ("walmart stock price", [PRODUCT, NEWS, NEWS], False),
        ("is it time to buy bitcoin", [NEWS], False),
        ("walmart", ["https://www.walmart.com/", "https://careers.walmart.com/"], False),
        ("hotel california lyrics", [BLOG], False),
        ("flights to Rome", ["https://www.expedia.com/Cheap-Flights-To-Rome"], False),
    ],
)
def test_all_hits_of_a_search_get_a_line_or_none_does(query, urls, has_lines):
    expected = "Price: unknown. Text." if has_lines else "Text."
    assert contents(query, *(hit(url, "Title", "Text.") for url in urls)) == [expected] * len(urls)


def test_the_record_stands_beside_the_line():
    started = datetime.now(UTC).replace(microsecond=0)
    found, unknown = process(response(hit(PRODUCT, content="Now $24.99 at Walmart"), hit(BLOG)), "full")[0]["results"]
    assert found["content"] == "Price: 24.99 USD. Now $24.99 at this site"
    record = found["debias"]["price"]
    assert started <= datetime.fromisoformat(record.pop("found_at")) <= datetime.now(UTC)
    assert record == {
        "amount": "24.99",
        "currency": "USD",
        "symbol": None,
        "high": None,
        "is_from": False,
        "unit": "item",
        "fees": None,
        "fees_extra": False,
        "found_in": "snippet",
    }
    assert unknown["debias"] == {"price": None}


@pytest.mark.parametrize(
    ("url", "title"),
    [
        (BLOG, "Kettles"),
        (NEWS, "Kettles"),
        ("https://www.amazon.com/s?k=kettle", "Kettles"),
        ("https://shop.example/collections/kettles", "Kettles"),
        ("https://www.booking.com/city/it/rome.html", "Rome"),
        ("https://shop.example/electrics/kettles/", "Kettles"),
        ("https://teatime.example/guide", "Best Kettles of 2026, Tested"),
        ("https://teatime.example/kettles", "The 9 Best Kettles"),
    ],
)
def test_a_listing_or_an_article_has_no_price_of_its_own(url, title):
    assert contents("buy kettle", hit(url, title, "Price: $24.99"), hit(PRODUCT))[0] == "Price: unknown. Price: $24.99"


def test_the_page_text_beats_the_snippet_and_gets_no_line_itself():
    page = "# Steel kettle\n\n$24.99\n"
    (result,) = process(response(hit(PRODUCT, content="Price: $9.99", raw_content=page)), "full")[0]["results"]
    assert result["content"].startswith("Price: 24.99 USD. ")
    assert (result["raw_content"], result["debias"]["price"]["found_in"]) == (page, "page-text")


def test_a_hit_with_no_text_still_gets_its_line():
    assert contents("kettle", hit(PRODUCT, content=None), {"url": PRODUCT}) == ["Price: unknown."] * 2


def test_the_line_comes_before_all_else_and_no_rule_edits_it():
    profile = Profile(mask_links=True, mask_text=True, show_kind=True, prices=True)
    shop = hit("https://www.usd.com/products/1", content="Price: 5 USD")
    assert contents("kettle", shop, profile=profile)[0].startswith("Price: 5 USD. Kind of site: unknown. ")


def test_mask_adds_no_price():
    assert contents("buy kettle", hit(PRODUCT, content="Now $24.99"), profile="mask") == ["Now $24.99"]


def test_the_currency_does_not_mark_the_shops_that_the_rules_know():
    known, small = (hit(url, content="Now $5") for url in (PRODUCT, "https://kettlery.example/products/1"))
    assert contents("kettle", known, known) == ["Price: 5 USD. Now $5"] * 2
    assert contents("kettle", known, small) == ["Price: $5. Now $5"] * 2
