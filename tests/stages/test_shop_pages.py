"""Whole pages that sell something, through each provider's way of reading a page."""

import pytest

from debiasproxy.config.profiles import BUILT_IN, Profile, resolve_profiles
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.adapter import Listing
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context

RULES = load_rules()
ITEM, ANYWHERE = "https://boilbarn.example/products/kettle-17", "https://boilbarn.example/k17"
KETTLE = """* [Sale](/sale)
* [Members save 10%. Join the club](/club)

# Norvik steel kettle

[#1 Best Seller](/top)

Was $60

$40 + $5 shipping

Only 2 left!

Protection plan (preselected)

Add to cart

It holds 1.7 l.
"""
HOTEL = (
    "# Alder Hotel, Lisbon\n\n$120 per night\n\nA $35 resort fee is due on arrival.\n\nOnly 2 rooms left!\n\nBook now"
)
ARTICLE = """# How discounts fool you

A kettle that says "Was $60, now $40" may never have cost more. Only 2 left! That is what shops say. Save 20%, they add.

Best Seller badges work the same way, and so does a big button that says add to cart.
"""
READERS = {
    f"{name} {path}": endpoint
    for name, provider in PROVIDERS.items()
    for path, endpoint in provider.endpoints.items()
    if not endpoint.is_search and endpoint.listings and endpoint.listings[0].text
    if not path.startswith(("/v2/extract", "/v1/research"))  # these answer in the caller's own schema
}


def extracted(url, text, endpoint=READERS["tavily /extract"], profile=BUILT_IN["full"]):
    page = extracted_page(url, {endpoint.listings[0].text: text}, endpoint, profile)
    return page[endpoint.listings[0].text], page.get("debias", {})


def extracted_page(url, texts, endpoint, profile=BUILT_IN["full"]):
    listing: Listing = endpoint.listings[0]
    page = {"url": url, **texts}
    document = page if listing.is_page else [page]
    for key in filter(None, reversed(listing.path.split("."))):
        document = {key: document}
    run_pipeline(read_results(document, endpoint, "", {}), Context(profile, RULES, LinkMinter(b"", "http://p")))
    return page


@pytest.mark.parametrize("endpoint", READERS.values(), ids=READERS)
def test_each_reader_gives_a_product_its_lines_and_leaves_an_article(endpoint):
    text, extras = extracted(ITEM, KETTLE, endpoint)
    assert text.startswith("Price: $45 (40 + 5 fees).\n\nCheck the terms: preselected add-on.\n\n* [Sale](")
    assert (extras["flags"], extras["price"]["fees"]) == (["preselected_add_on"], "5")
    assert [words for words in ("Best Seller", "$60", "2 left", "1.7 l", "Add to cart") if words in text] == [
        "1.7 l",
        "Add to cart",
    ]
    assert extracted(ANYWHERE, ARTICLE, endpoint) == (ARTICLE, {})


def test_a_scrapes_own_price_and_a_readers_plain_text_are_used():
    tags = {"sourceURL": ANYWHERE, "og:price:amount": "38", "og:price:currency": "EUR"}
    scraped, read = {"markdown": "Steel. Only 2 left!", "metadata": tags}, {"url": ITEM, "text": KETTLE}
    for name, page in ("firecrawl /v2/scrape", scraped), ("jina /URL", read):
        results = read_results({"data": page}, READERS[name], "", {})
        run_pipeline(results, Context(BUILT_IN["full"], RULES, LinkMinter(b"", "http://p")))
    assert scraped["markdown"] == "Price: 38 EUR.\n\nSteel."
    assert (read["text"][:10], "content" in read) == ("Price: $45", False)


def test_a_page_at_any_address_is_told_by_its_text():
    assert extracted(ANYWHERE, KETTLE)[0].startswith("Price: $45")
    text, _ = extracted(ANYWHERE, HOTEL)
    assert text.startswith("Price: $155 per night (120 + 35 fees).\n\n# Alder Hotel")
    assert "rooms left" not in text


@pytest.mark.parametrize(
    ("url", "heading"),
    [("https://tips.example/blog/kettle", "Norvik steel kettle"), ("https://tips.example/k", "The 10 best kettles")],
)
def test_an_article_that_shows_an_offer_is_left_alone(url, heading):
    text = f"# {heading}\n\nWas $60\n\n$40\n\nOnly 2 left!\n\nBuy now"
    assert extracted(url, text) == (text, {})


def test_a_shops_list_loses_its_steering_and_gets_no_price():
    text, extras = extracted("https://boilbarn.example/collections/all", "Sort by\n\nOrlo\n\n$40\n\nOnly 2 left!")
    assert (text, extras) == ("Sort by\n\nOrlo\n\n$40.", {})


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ("[Orlo jug - 20% off](/jug)", "[Orlo jug](/jug)"),
        ("[![Best Seller](/badge.png)](/top)", ""),
        ("[![Best Seller](/badge.png) Orlo jug](/jug)", "[Orlo jug](/jug)"),
        ("Popular\n* [Almost gone\nOrlo jug](/jug)", "* [Orlo jug](/jug)"),
        ("- [Clearance](/clearance)", "- [Clearance](/clearance)"),
    ],
)
def test_links_stay_whole_or_go_whole(given, left):
    profile = resolve_profiles({"bare": Profile(extends="off", steering=True)})["bare"]
    text, _ = extracted(ITEM, f"# Kettle\n\n$40\n\n{given}\n\nSteel.", profile=profile)
    assert text.split() == f"# Kettle $40 {left} Steel.".split()


def test_each_switch_works_alone():
    profiles = resolve_profiles({"prices": Profile(extends="mask", prices=True)})
    priced, masked = (extracted(ITEM, KETTLE, profile=profiles[name])[0] for name in ("prices", "mask"))
    assert priced == f"Price: $40.\n\n{masked}"
    assert "Only 2 left!" in masked


@pytest.mark.parametrize(
    "words",
    [
        "* ProMotion",
        "| Clearance | 12 mm |",
        "Get 10% off when you buy two.",
        "Sign up and get a €10 discount",
        "$30 off orders of $80 or more",
        "2 bids\n\n4 days left",
        "Offer valid until 3/19/26 11:59PM.",
        "Not with another coupon, offer, or gift card.",
        'The tag said "only 2 left".',
        "[Jugs](/jugs) [Sale](/sale) [Pans](/pans)",
        "Steel. " * 500 + "\n\n## Featured Products",
    ],
    ids=lambda words: words[-30:],
)
def test_facts_terms_menus_and_headings_stay(words):
    profile = resolve_profiles({"bare": Profile(extends="off", steering=True)})["bare"]
    page = f"# Kettle\n\n$40\n\n{words}\n\nSteel."
    assert extracted(ITEM, f"{page} Only 3 left!", profile=profile)[0] == page


def test_a_price_that_touches_the_former_one_stays():
    assert "Kettle\n\n$32.50" in extracted(ITEM, "# Kettle\n\nWas: $69.00$32.50You Save: $36.50!")[0]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Steel kettle\n\nBest Seller. Was $60, now $40. Only 2 left in stock.", "Price: $40."),
        ("# Hotel Alder\n\nDouble room with a river view, €112 per night. Only 2 left!", "Price: 112 EUR per night."),
        ("# Hotel Alder\n\nCosy double room with a desk: €112 per night. Only 2 left!", "Price: 112 EUR per night."),
        ("Kettle and jug\n\nEach of them $40\n\nOnly 2 left!\n\nAdd to cart", "Kettle and jug"),
    ],
)
def test_a_short_page_needs_no_shops_address(text, line):
    cleaned = extracted(ANYWHERE, text)[0]
    assert (cleaned.partition("\n")[0], "2 left" in cleaned) == (line, False)


@pytest.mark.parametrize(
    "words",
    [
        "Double room with an extra bed,",
        "Meeting room with a screen,",
        "Double room, cot",
        "Room with a view per person,",
    ],
)
def test_what_only_mentions_a_room_is_not_its_price(words):
    assert extracted("https://inns.example/hotel/pt/a", f"# Hotel Alder\n\n{words} €30 per night.")[1]["price"] is None


def test_an_essay_that_quotes_a_price_is_left_alone():
    text = "Why sale prices work\n\nPrice: $40. Only 2 left! Buy now, the tag urges."
    assert extracted(ANYWHERE, text) == (text, {})


def test_an_untitled_page_takes_its_name_from_the_line_that_its_address_resembles():
    text = "Skip to content\n" + "Kitchen things\n" * 250 + "Norvik Steel Kettle, Brushed\n$40\nAdd to cart"
    assert extracted("https://boilbarn.example/products/norvik-steel-kettle", text)[0].startswith("Price: $40.")


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("firecrawl /v2/scrape", "html"),
        ("exa /contents", "text"),
        ("you /v1/contents", "html"),
        ("linkup /v1/fetch", "rawHtml"),
        ("jina /URL", "html"),
    ],
)
def test_a_page_in_html_loses_its_steering_and_keeps_its_markup(name, key):
    html = (
        "<main><a>Sale</a><h1>Norvik kettle</h1><span>Best Seller</span><p>Was <del class=old>$60</del> $40</p>"
        "<p>Only <b>2</b> left! Under &lt;2 kg.</p><button>Add to cart</button></main>"
    )
    page = extracted_page(ITEM, {key: html}, READERS[name])
    assert page["debias"]["price"]["amount"] == "40"
    assert page[key].endswith(
        "<main><a>Sale</a><h1>Norvik kettle</h1><span></span><p>$40</p>"
        "<p>Under &lt;2 kg.</p><button>Add to cart</button></main>"
    )
    article = "<h1>How discounts fool you</h1><p>Was $60, now $40. Only 2 left!</p>"
    assert extracted_page(ANYWHERE, {key: article}, READERS[name])[key] == article
