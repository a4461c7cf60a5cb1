"""An amount is a price only where its words are understood to say so."""

import tomllib
from pathlib import Path

import pytest
from devices.builders import built_in_rules

from debiasproxy.model.price import Subject
from debiasproxy.prices.line import price_line
from debiasproxy.prices.text import read_snippet
from debiasproxy.rules import load_rules

CASES = tomllib.loads(Path(__file__).with_name("wording_cases.toml").read_text(encoding="utf-8"))
ITEM = "https://tinshop.example/product/1"


def line(text, title="Steel kettle", url=ITEM, is_lodging=False, rules=None):
    found = read_snippet(text, Subject(url, title, is_lodging), rules or built_in_rules())
    return price_line(found).removeprefix("Price: ").removesuffix(".")


@pytest.mark.parametrize(("topic", "kind"), [(topic, kind) for topic, kinds in CASES.items() for kind in kinds])
def test_made_up_snippets(topic, kind):
    wrong = []
    for case in CASES[topic][kind].splitlines():
        title, _, rest = case.rpartition(" :: ")
        text, _, expected = rest.replace("¶", "\n").partition(" => ")
        is_lodging = topic == "lodging"
        found = line(text, title or ("Hotel Sol" if is_lodging else "Steel kettle"), is_lodging=is_lodging)
        if found != (expected or "unknown"):
            wrong.append(f"{case} gave {found}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(("host", "expected"), [("tinshop.us", "4.25 USD"), ("tinshop.cl", "4250 CLP")])
def test_the_country_settles_three_digits_after_a_dollars_dot(host, expected):
    assert line("Price: $4.250", url=f"https://{host}/product/1") == expected


@pytest.mark.parametrize(
    ("table", "text", "before", "after"),
    [
        ('[prices.cues.current]\nbefore = ["verð"]', "Verð: 24 €", "unknown", "24 EUR"),
        ('[prices.cues.night]\nafter = ["á nótt"]', "24 € á nótt", "unknown", "24 EUR per night"),
        ('[prices.cues.former]\nbefore = ["full price"]', "Full price: 24 €", "24 EUR", "unknown"),
        ('[prices.cues.instalment]\nearlier = ["easy"]', "Easy kettle 24 €", "24 EUR", "unknown"),
        ('[prices.wording]\nplain = ["með vsk"]', "Price: 24 € með vsk", "unknown", "24 EUR"),
        ('[prices.units]\nbushel = ["bushel"]', "Price: 24 € per bushel", "unknown", "24 EUR per bushel"),
    ],
)
def test_a_users_words_are_understood(tmp_path, table, text, before, after):
    (tmp_path / "own.toml").write_text(table, encoding="utf-8")
    lines = [line(text, "Easy kettle", rules=rules) for rules in (None, load_rules(tmp_path / "own.toml"))]
    assert lines == [before, after]
