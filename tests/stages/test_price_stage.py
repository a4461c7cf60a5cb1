"""Which searches get price lines, and where the line and the record go."""

import json
from datetime import UTC, datetime

import pytest
from devices.builders import hit, process, response

from debiasproxy.config.profiles import BUILT_IN, Profile

PRODUCT = "https://www.walmart.com/ip/kettle/1"
HOTEL = "https://www.booking.com/hotel/it/luna.html"
BLOG = "https://teatime.example/blog/kettles"
NEWS = "https://www.reuters.com/markets/tea"


ALWAYS = BUILT_IN["full"].model_copy(update={"prices": "always"})


def contents(query, *hits, profile=ALWAYS):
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
def test_with_always_all_hits_of_a_search_get_a_line_or_none_does(query, urls, has_lines):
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


def test_a_search_without_a_price_gets_no_line_but_keeps_its_records():
    results = process(response(hit(PRODUCT, content="Steel."), hit(BLOG, content="Tea.")), "full")[0]["results"]
    assert [each["content"] for each in results] == ["Steel.", "Tea."]
    assert [each["debias"] for each in results] == [{"price": None}] * 2


@pytest.mark.parametrize(
    ("url", "text", "sells"),
    [
        ("https://tinshop.example/product/2", "Glass.", True),
        ("https://www.amazon.com/s?k=kettle", "Glass.", True),
        ("https://tinshop.example/glass", "Glass. Order now for the weekend.", True),
        ("https://www.reddit.com/r/tea/comments/1/x/", "Mine cost $40.", False),
        ("https://www.ebay.com/help/buying/1", "Glass.", False),
        ("https://teatime.example/how-to-descale", "Use vinegar.", False),
        (BLOG, "Glass.", False),
    ],
)
def test_beside_a_price_only_a_hit_that_sells_says_unknown(url, text, sells):
    found = contents("buy kettle", hit(url, "Kettles", text), hit(PRODUCT, content="Price: $5"), profile="full")
    assert found[0].startswith("Price: unknown. ") == sells


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Price: €31. Holds a litre.", "Price: 31 EUR. Holds a litre."),
        ("Holds a litre. Preis: 31,00 €", "Price: 31 EUR. Holds a litre."),
        ("Price: €31.50€31.50 ; Holds a litre.", "Price: 31.50 EUR. Holds a litre."),
        ("From €31. Holds a litre.", "Price: from 31 EUR. Holds a litre."),
        ("Price: €31 incl. VAT.", "Price: 31 EUR. Price: €31 incl. VAT."),
        ("Current bid: €31.", "Price: from 31 EUR. Current bid: €31."),
        ("Price: €31. Spare lid: €31.", "Price: 31 EUR. Spare lid: €31."),
    ],
)
def test_a_sentence_that_says_no_more_than_the_line_is_dropped(text, expected):
    assert contents("buy kettle", hit(PRODUCT, content=text), profile="full") == [expected]


def test_a_rate_is_said_with_its_unit_and_is_not_the_items_price():
    (result,) = process(response(hit(PRODUCT, "Oak floor", "Price: €24.90/m²")), "full")[0]["results"]
    assert (result["content"], result["debias"]) == ("Price: 24.90 EUR per m². Price: €24.90/m²", {"price": None})


def test_the_shared_price_cases(shared):
    kinds = ("side-amount", "instalment", "hotel-extra", "per-", "model-number", "split-cents", "three-decimals",
             "labelled-price", "price-said", "unknown-as-noise")  # fmt: skip
    cases = map(json.loads, (shared / "data" / "failing-hits.jsonl").read_text(encoding="utf-8").splitlines())
    cases = [case for case in cases if case["kind"].startswith(kinds)]
    assert len(cases) == 23
    for case in cases:
        results = process(response(*case["hits"], query=case["query"]), case["profile"])[0]["results"]
        shown = json.dumps(results, ensure_ascii=False)
        assert [text for text in case["absent"] if text in shown] == []
        assert [text for text in case["present"] if text not in shown] == []
