"""Text that only looks like steering, a mandatory fee or an ad, beside the real thing."""

import pytest
from devices.builders import built_in_rules
from steered import PRICED, cleaned, offer, priced, searched

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context


@pytest.mark.parametrize(
    "title",
    [
        "Hot Deal Sauce 150 ml",
        "Flash Sale Board Game",
        "50% Off Stickers, Roll of 500",
        "Black Friday Sale Banner",
        "Garden Light | Spotlight | 10 W",
        "Alder Laptop 3 (AD) 15 inch",
        "Promoted To Grandma Mug",
        "Sponsored Walk T-Shirt",
    ],
)
def test_a_products_name_stays_and_is_no_ad(title):
    [hit] = searched(offer(title=title))["results"]
    assert (hit["title"], hit["content"]) == (title, "It boils.")


@pytest.mark.parametrize(
    "text",
    [
        "Noise is reduced by 40%.",
        "Blade wear: reduced by 25%.",
        "Uses 40% less than average.",
        "Recommended: 2 AA batteries.",
        "Front desk open daily, until midnight.",
        "Under warranty. 6 months remaining.",
        "Small $20, regular $25, large $30.",
        "Original $12, Mint $10.",
        "Standard rate $150. Non-refundable rate $120.",
        "Seniors get 10% off with ID.",
        "Children under 12 get 50% off.",
        "Verified purchase. Great value. Highly recommended.",
        "Team shirt. Sponsored by Alder. Cotton.",
        "The app offers timers.",
    ],
)
def test_a_fact_stays(text):
    assert cleaned(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Steel. Reduced by 30%.", "Steel."),
        ("Steel. Get an extra 10% off at checkout.", "Steel."),
        ("Steel. Use code SAVE20 for 20% off.", "Steel."),
        ("Steel Kettle at 20% off with free shipping", "Steel Kettle with free shipping"),
        ("29,99 € au lieu de 49,99 €. Plus que 2 en stock ! Inox.", "29,99 €. Inox."),
        ("Edelstahl. Bestseller Nr. 1 in Wasserkocher.", "Edelstahl."),
    ],
)
def test_steering_goes_whole(text, left):
    assert cleaned(text) == left


def test_a_whole_page_keeps_its_reviewers_praise_and_loses_its_badges():
    page = "Best seller\n\nIt boils.\n\nGreat value\n\nHighly recommended!"
    [hit] = searched(offer("Great value. It boils.", raw_content=page))["results"]
    assert (hit["content"], hit["raw_content"]) == ("It boils.", page.removeprefix("Best seller\n\n"))


@pytest.mark.parametrize(
    "label",
    ["SPONSORED", "#ad", "Sponsored by Alder.", "Ad from shop Alder.", "Gesponserte Anzeige.", "Sponsrad.", "【PR】"],
)
def test_an_ad_is_marked(label):
    assert cleaned(f"{label} Steel kettle.") == "Sponsored ad. Steel kettle."


def test_a_label_that_runs_into_the_name_is_found():
    assert cleaned("SponsoredSteel kettle.") == "Sponsored ad. Steel kettle."
    assert cleaned("KitchenAid kettle.") == "KitchenAid kettle."


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Price $24. Engraving fee $5.", "$24"),
        ("Price $24. No $5 shipping fee here.", "$24"),
        ("Price $24. We pay the $5 shipping.", "$24"),
        ("Price $24. Add a $5 cleaning kit.", "$24"),
        ("Price $24. Monogram fee $5.", "$24 (fees are extra)"),
        ("Price $24. A $5 fee applies for phone payments.", "$24 (fees are extra)"),
        ("Price $24 plus a $5 monthly fee.", "$24 (fees are extra)"),
        ("Price $24. Tax $2. Shipping $2.", "$28 (24 + 4 fees)"),
        ("Price $24. A $5 fee applies to all orders.", "$29 (24 + 5 fees)"),
        ("Price $24 plus a one-time $5 crating fee.", "$29 (24 + 5 fees)"),
        ("$120 per night + $60 cleaning fee", "$120 per night (fees are extra)"),
        ("$120 per night. One-time $60 service fee.", "$120 per night (fees are extra)"),
        ("$120 per night + $10 cleaning fee per night", "$130 per night (120 + 10 fees)"),
    ],
)
def test_only_a_charge_that_everyone_pays_is_added(text, line):
    assert priced(text)["content"] == f"Price: {line}. {text}"


@pytest.mark.parametrize(
    ("delivery", "line"), [("+$5.00 shipping", "$29 (24 + 5 fees)"), ("Free delivery on $35+", "$24"), (None, "$24")]
)
def test_a_providers_delivery_charge_is_added(delivery, line):
    [hit] = searched(offer("Price $24.", delivery=delivery), profile=PRICED)["results"]
    assert hit["content"] == f"Price: {line}. Price $24."


@pytest.mark.parametrize(
    ("delivery", "line"),
    [
        ("$7.68 delivery", "31.68 USD (24 + 7.68 fees)"),
        ("$7.68 delivery by Mon, Jun 3", "31.68 USD (24 + 7.68 fees)"),
        ("$7.68 delivery & Free 30-day returns", "31.68 USD (24 + 7.68 fees)"),
        ("Get it by Thu ($7.68)", "31.68 USD (24 + 7.68 fees)"),
        ("Shipping: $30", "54 USD (24 + 30 fees)"),
        ("€7.68 delivery", "24 USD (fees are extra)"),
        ("Free delivery on $75+", "24 USD"),
        ("Darmowa dostawa powyżej $75", "24 USD"),
    ],
)
@pytest.mark.parametrize("block", ["shopping_results", "related_shopping_results"])
def test_a_listed_offer_gets_its_delivery_charge(block, delivery, line):
    listed = {"title": "Kettle", "link": "https://kettlery.example/1", "price": "$24.00", "delivery": delivery}
    document = {"search_parameters": {"engine": "google_shopping", "gl": "us"}, block: [listed]}
    results = read_results(document, PROVIDERS["serpapi"].endpoints["/search"].variant("google_shopping"), "kettle", {})
    run_pipeline(results, Context(PRICED, built_in_rules(), LinkMinter(b"", "")))
    assert listed["snippet"] == f"Price: {line}."


def test_a_standard_rate_goes_where_it_frames_a_deal():
    assert cleaned("Flash sale! $120. Standard rate $150.") == "$120."


def test_what_a_fee_buys_does_not_make_it_optional():
    assert priced("$120 a night. Resort fee $35 includes parking.")["content"].startswith("Price: $155 per night (120")


def test_a_pattern_pasted_from_a_web_page_matches(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('[steering.scarcity.patterns.queue]\npattern = "{count}\u00a0in today’s queue"', encoding="utf-8")
    assert cleaned("Steel. 12 in today’s queue.", rules=load_rules(path)) == "Steel."
