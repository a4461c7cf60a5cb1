"""Ads, the shuffle, providers' own fields, switches and users' rules."""

import json

import pytest
from steered import offer, searched
from typer.testing import CliRunner

from debiasproxy.cli import app
from debiasproxy.config.profiles import BUILT_IN, Profile, Steering, resolve_profiles
from debiasproxy.errors import InputError
from debiasproxy.rules import load_rules

SHUFFLE = Profile(shuffle=True, steering=True)
ADS = [
    offer("Sponsored. It boils."),
    offer("Ad · It boils."),
    offer("Sponsored\nIt boils."),
    offer("It boils. Promoted listing."),
    offer("Advertisement: It boils."),
    offer("إعلان ممول - It boils."),
    offer("Sponsored by the seller | It boils."),
    offer(title="[Ad] Alder kettle"),
    offer(title="Sponsored Alder kettle"),
    offer(title="Alder kettle | Sponsored"),
    offer(title="Sponsored | Alder kettle | Kettlery"),
]


def catalogue(size=8):
    return [offer(title=f"Kettle {n}", number=n, score=1 - n / 10, position=n + 1) for n in range(size)]


def titles(document):
    return [each["title"] for each in document["results"]]


@pytest.mark.parametrize("ad", ADS)
def test_an_ad_moves_last_with_one_mark_after_the_price_line(ad):
    document = searched(ad | {"score": 0.95}, offer("Price: $24.", "Birch kettle", 2, score=0.9), profile="full")
    plain, last = document["results"]
    assert (last["title"], last["content"]) == ("Alder kettle", "Price: unknown. Sponsored ad. It boils.")
    assert (plain["score"], last["score"]) == (0.95, 0.9)
    assert last["debias"]["ad"]
    assert "ad" not in plain["debias"]
    assert document["debias"]["steering"]["ads_moved"] == 1


@pytest.mark.parametrize(
    "profile", ["normalise", "mask", Profile(neutral="even"), Profile(mask_text=True, neutral=True)]
)
def test_no_profile_unmarks_an_ad_or_moves_one_unasked(profile):
    *ads, plain = searched(*ADS, offer(), profile=profile)["results"]
    assert all(each["content"].startswith(("Sponsored", "Ad ·", "إعلان")) for each in ads)
    assert plain["content"] == "It boils."


@pytest.mark.parametrize(
    "text",
    [
        "Sponsored products related to this item", "Advertisement\nIt boils.", "Ad-free display.", "As seen in the ad.",
        "Kit of the team sponsored by Alder.", "It boils. " * 80 + "Sponsored. Birch kettle.", "Anzeige mit LED.",
    ],
)  # fmt: skip
def test_a_mention_or_a_banner_on_the_page_makes_no_ad(text):
    assert searched(offer(text))["results"] == [offer(text)]


def test_outside_a_market_only_a_plain_label_makes_an_ad():
    texts = "Ad · Learn Rust fast.", "AD\n\nRust grew.", "Advertisement. Rust grew."
    hits = [offer(text, "Rust", at="https://journal.example/2024/05/{}") for text in texts]
    contents = [each["content"] for each in searched(*hits, query="history of rust")["results"]]
    assert contents == [*texts[1:], "Sponsored ad. Learn Rust fast."]


def test_ads_can_be_dropped():
    profile = Profile(prices=True, steering=Steering(ads="drop"))
    document = searched(ADS[0], *catalogue(2), profile=profile)
    assert titles(document) == ["Kettle 0", "Kettle 1"]
    assert document["debias"]["steering"]["ads_dropped"] == 1
    assert searched(ADS[0], profile=profile)["results"] == []


def test_the_shuffle_follows_the_query_and_not_the_providers_order():
    hits = catalogue()
    document = searched(ADS[0] | {"position": 0, "score": 1.5}, *hits, profile=SHUFFLE)
    order = titles(document)[:-1]
    assert order != sorted(order)
    assert titles(document)[-1] == "Alder kettle"
    assert [each["position"] for each in document["results"]] == list(range(9))
    assert [each["score"] for each in document["results"]] == [1.5, *(each["score"] for each in hits)]
    assert titles(searched(*hits[::-1], query=" Buy  KETTLE", profile=SHUFFLE)) == order
    assert titles(searched(*hits, profile="full")) == sorted(order)


def test_every_hit_gets_its_turn_at_the_top():
    profile = Profile(shuffle=True)
    firsts = [titles(searched(*catalogue(4), query=f"buy kettle {n}", profile=profile))[0] for n in range(120)]
    assert min(firsts.count(f"Kettle {n}") for n in range(4)) >= 15


def explain_shopping(folder, *hits):
    saved = {"search_metadata": {}, "search_parameters": {"engine": "google_shopping", "q": "kettle"}}
    (folder / "saved.json").write_text(json.dumps(saved | {"shopping_results": hits}))
    shown = CliRunner().invoke(app, ["explain", str(folder / "saved.json"), "--provider", "serpapi", "--json"])
    return json.loads(shown.stdout)


def test_a_providers_price_that_is_for_members_is_set_aside(tmp_path):
    listed = {"title": "Alder kettle", "link": "https://a.example/p/1", "price": "£19.00", "extracted_price": 19}
    snippets = "£19 for members, otherwise £24.", "£19 for members.", "£19, or £15 for members."
    explained = explain_shopping(tmp_path, *(listed | {"snippet": snippet} for snippet in snippets))
    lines = [each["snippet"].partition(". ")[0] for each in explained["response"]["shopping_results"]]
    assert lines == ["Price: 24 GBP", "Price: unknown", "Price: 19 GBP"]


def test_explain_shows_a_providers_fields_emptied_alike_on_every_hit(tmp_path):
    plain = {"title": "Birch kettle", "link": "https://b.example/p/2", "price": "$35.00", "extensions": ["Steel"]}
    steered = plain | {
        "title": "Alder kettle",
        "old_price": "$50.00",
        "tag": "30% OFF",
        "extensions": ["30% OFF", "Steel"],
    }
    explained = explain_shopping(tmp_path, steered, plain)
    first, second = explained["response"]["shopping_results"]
    assert list(first) == list(second)
    assert (first["old_price"], first["tag"], first["extensions"]) == ("", "", ["Steel"])
    assert explained["response"]["debias"]["steering"]["promotions"] == 3
    assert any(change["rule"].endswith("steering.promotions.patterns.off") for change in explained["changes"])


def resolved(**tables):
    return resolve_profiles({name: Profile.model_validate(table) for name, table in tables.items()})


def test_a_table_changes_what_it_names_and_inherits_the_rest():
    profiles = resolved(
        strict={"extends": "full", "steering": {"Ads": "Drop"}},
        lenient={"extends": "strict", "steering": {"badges": False}},
        only={"extends": "mask", "steering": {"ads": True}},
        none={"extends": "strict", "steering": False},
    )
    assert profiles["lenient"].steering == BUILT_IN["full"].steering_switches.model_copy(
        update={"ads": "drop", "badges": False}
    )
    assert profiles["only"].steering == Steering(ads="last")
    assert not profiles["none"].steering
    assert not Steering()


@pytest.mark.parametrize(
    ("steering", "message"),
    [
        ({"badge": True}, "did you mean 'badges'"),
        ("yes", "true, false or a table"),
        ({"badges": False}, "turns nothing on"),
    ],
)
def test_a_mistaken_table_is_refused(steering, message):
    with pytest.raises(ValueError, match=message):
        resolved(mine={"extends": "mask", "steering": steering})


def test_users_add_phrases_keep_others_and_replace_patterns(tmp_path):
    (tmp_path / "mine.toml").write_text("""
        steering.badges.labels = "Boil Master’s Seal"
        steering.keep.phrases = ["Rare Find"]
        steering.scarcity.patterns.queue = { pattern = '{count} in the queue' }
        steering.promotions.patterns.off = { pattern = 'never written' }
    """, encoding="utf-8")  # fmt: skip
    text = "BOIL MASTER'S SEAL. Rare Find. 12 in the queue. 20% off."
    assert searched(offer(text), rules=load_rules(tmp_path))["results"][0]["content"] == "Rare Find. 20% off."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steering.badges.patterns.a.pattern = '{cont} fans'", r"steering.badges.patterns.a: unknown term 'cont'"),
        ("steering.terms.few = 'a{few}'", "holds itself"),
        ("steering.badges.patterns.a.pattern = '(?<={count})x'", "cannot be used with its terms"),
        ("steering.badge.labels = 'x'", "did you mean 'badges'"),
    ],
)
def test_a_mistake_in_the_rules_is_named_at_the_start(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_rules(tmp_path)
