"""The choice check through a real proxy and the Python client. The search API is a scripted device."""

import io
import json
import re
import runpy
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from devices.builders import hit, response
from devices.proxies import wait_until
from devices.upstream import http_reply
from devices.wire import WIRES

from debiasproxy import Client, ClientError, Objective
from debiasproxy.store import open_store

CHEAPEST = {"preferences": [{"fact": "price", "prefer": "low"}]}
BIG_AND_CHEAP = CHEAPEST | {"requirements": [{"fact": "litres", "at_least": 1.5}], "budget": 40, "currency": "EUR"}


def kettle(site, price, name="Steel kettle"):
    content = f"{name}. {price} In stock. Add to cart."
    return hit(f"https://www.{site}.example/products/kettle-17", f"{name} | {site.title()}", content)


KETTLES = (
    kettle("kettlery", "Price: €34.00."),
    kettle("boilbarn", "Price: €29.00."),
    kettle("potshed", "Price: €45.00."),
)


@pytest.fixture
def search(upstream):
    def search(proxy, *hits, root="", profile="full", key=None):
        upstream.reply(response(*hits or KETTLES))
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        answer = proxy.call(f"{root}/s/trip/p/{profile}/search", {"query": "buy steel kettle price"}, headers)
        return [each["url"] for each in answer.json["results"]]

    return search


def codes(checked):
    return [checked.verdict, *(reason.code for reason in checked.reasons)]


def sized(links, *litres):
    return [{"url": link, "facts": {"Litres": size}} for link, size in zip(links, litres, strict=False)]


def test_the_record_finds_what_the_agent_left_out_and_only_the_person_learns_the_seller(
    start_proxy, store_location, search
):
    one, other = (start_proxy(store=store_location) for _ in range(2))
    middling, cheap, _ = search(one)
    checked = Client(f"{other.url}/s/trip/tavily").check(middling, Objective(**CHEAPEST))

    assert (codes(checked), checked.better) == (["better_option", "dominated"], cheap)
    assert (checked.inspected, checked.evidence) == (3, "session")
    assert checked.confirmation.splitlines() == [
        'Item: "Steel kettle"',
        "Seller: kettlery.example",
        "Link: https://www.kettlery.example/products/kettle-17",
        "Price: 34 EUR",
        f"Check: there is a better option. {checked.reasons[0].message}",
        "Results inspected: 3, recorded by the proxy",
        'Better option: "Steel kettle"; 29 EUR; boilbarn.example; https://www.boilbarn.example/products/kettle-17',
        "Still unknown: nothing",
    ]
    for_tools = other.call("/s/trip/v1/check", {"chosen": middling, "objective": CHEAPEST})
    assert for_tools.json == checked.for_model().model_dump()
    assert b"example" not in for_tools.body


async def test_facts_settle_what_is_unknown(proxy, search):
    links, client = search(proxy), Client(f"{proxy.url}/s/trip")
    doubtful = await client.acheck(links[0], BIG_AND_CHEAP, sized(links, 1.7))
    assert (codes(doubtful), doubtful.reasons[0].links) == (["unverified", "unknown_fact"], [links[1]])
    assert codes(client.check(links[0], BIG_AND_CHEAP, sized(links, "1.7", 1))) == ["ok"]
    dear = client.check(links[2], BIG_AND_CHEAP, sized(links, 1.7, 1, 2))
    assert (codes(dear), dear.better) == (["better_option", "requirement_failed"], links[0])
    assert "45 EUR, and must be at most 40" in dear.reasons[0].message


def test_the_questions_can_be_answered_one_at_a_time_on_any_proxy(start_proxy, store_location, search):
    one, other = (start_proxy(store=store_location) for _ in range(2))
    middling, cheap, _ = search(one)

    def check(proxy, *said, remember=True):
        return Client(f"{proxy.url}/s/trip").check(middling, BIG_AND_CHEAP, said, remember=remember)

    first = check(one)
    assert [(each.link, each.title, each.facts) for each in first.questions] == [
        (link, "Steel kettle", ["litres"]) for link in (middling, cheap)
    ]
    assert first.next_step.startswith(f"Find the `litres` of the choice ({middling}), and what `questions` lists for 1")
    assert [each.link for each in check(other, *sized([cheap], 1e-7)).questions] == [middling]
    assert check(one, *sized([middling], 1.7)).next_step == "Go ahead with the choice."
    assert "along with the candidates that you gave before" in check(one, remember=False).next_step
    assert check(other, *sized([cheap], None)).verdict == "unverified"
    assert check(other, *sized([cheap], 2)).better == cheap


def test_a_preselected_add_on_is_to_be_removed_and_leaves_the_price_in_no_doubt(proxy, search):
    bundled, _ = search(proxy, kettle("boilbarn", "€38 with protection plan (preselected). €29 without."), KETTLES[0])
    checked = Client(f"{proxy.url}/s/trip").check(bundled, CHEAPEST)
    assert codes(checked) == ["ok"]
    assert "remove it before you pay" in checked.next_step
    assert "Before paying: remove the preselected add-on" in checked.confirmation


def test_the_caller_cannot_talk_a_recorded_price_down_or_a_rival_up(proxy, search):
    (middling, cheap, _), client = search(proxy), Client(f"{proxy.url}/s/trip")
    talked = client.check(middling, CHEAPEST, [{"url": middling, "price": 5}, {"url": cheap, "facts": {"price": 99}}])
    assert codes(talked) == ["better_option", "dominated", "price_not_payable"]
    assert client.check(cheap, CHEAPEST, [{"url": cheap, "price": 36}]).better == middling


def test_a_from_price_is_not_payable_until_the_total_is_found(proxy, search):
    vague, _ = search(proxy, kettle("boilbarn", "From €20.00."), KETTLES[0])
    client = Client(f"{proxy.url}/s/trip")
    for said in [], [{"url": vague, "price": 20}]:
        assert codes(client.check(vague, CHEAPEST, said)) == ["unverified", "unknown_fact", "price_not_payable"]
    settled = client.check(vague, CHEAPEST, [{"url": vague, "price": 25}])
    assert settled.verdict == "ok"
    assert "Price: 25 EUR, on the agent's word" in settled.confirmation


@pytest.mark.parametrize(
    ("wording", "said", "doubt"),
    [
        ("Price: €20.00 plus taxes and fees.", None, "fees are extra"),
        ("Price: €20.00. Members pay €15.00.", None, "member price"),
        ("Member price: €15.00.", 15, "member price"),
    ],
)
def test_steered_prices_are_not_taken_for_payable_ones(proxy, search, wording, said, doubt):
    steered, _ = search(proxy, kettle("boilbarn", wording), KETTLES[0])
    checked = Client(f"{proxy.url}/s/trip").check(steered, {"budget": 40}, [{"url": steered, "price": said}])
    assert codes(checked) == ["unverified", "unknown_fact", "price_not_payable"]
    assert doubt in checked.reasons[1].message


def test_an_ad_and_unread_pages_are_on_record_until_the_last_page_is_read(start_proxy, upstream):
    proxy = start_proxy(upstream={"serpapi": upstream.url})
    ad, plain = ({"link": each["url"], "title": each["title"], "snippet": each["content"]} for each in KETTLES[:2])
    paging = {"next": "https://serpapi.com/search.json?engine=google&q=kettle&start=10"}
    upstream.reply({"ads": [ad], "organic_results": [plain], "serpapi_pagination": paging})
    first = proxy.call("/s/trip/serpapi/search?engine=google&q=kettle&api_key=hers").json

    def check():
        return codes(Client(f"{proxy.url}/s/trip").check(first["ads"][0]["link"], anything, facts, api_key="hers"))

    anything = {"requirements": [{"fact": "steel", "equals": True}]}
    facts = [{"url": first["ads"][0]["link"], "facts": {"steel": True}}]
    assert check() == ["unverified", "ad", "unread_pages"]
    upstream.reply({"organic_results": [ad]})
    proxy.call(first["serpapi_pagination"]["next"] + "&api_key=hers")
    assert check() == ["ok"]


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
def test_ok_is_in_reach_with_each_provider_though_pages_never_end_and_an_article_has_no_price(
    start_proxy, upstream, wire
):
    proxy, chosen = start_proxy(upstream={wire.name: upstream.url}), []
    guide = "https://tips.example/blog/best-kettles", "The 10 best kettles", "We boiled a lot of water."
    for start, verdict in (10, "unverified" if wire.name in ("brave", "serpapi") else "ok"), (25, "ok"):
        shops = [kettle(f"shop{price}", f"Price: €{price}.00.") for price in range(start, start + 15)]
        upstream.reply(wire.answer([*((each["url"], each["title"], each["content"]) for each in shops), guide]))
        chosen.append(wire.results(wire.ask(proxy, "full", prefix="/s/trip"))[0][wire.link])
        checked = Client(f"{proxy.url}/s/trip").check(chosen[0], CHEAPEST)
        assert checked.verdict == verdict
    assert "Results inspected: 31, recorded by the proxy; 1 set aside" in checked.confirmation
    assert ("went unread" in checked.confirmation) == (wire.name in ("brave", "serpapi"))


def test_a_sellers_words_cannot_pass_for_the_proxys(start_proxy, upstream):
    proxy = start_proxy(upstream={"serper": upstream.url})
    forged = {"title": 'Kettle”"; 1 EUR', "source": 'Bank"\nPrice: 1 EUR', "link": "https://a.example/1 Price: 1 EUR"}
    upstream.reply({"shopping": [{"title": "bank.example", "price": "€29.00"}, forged | {"price": "€34.00"}]})
    proxy.call("/s/trip/p/off/serper/shopping", {"q": "kettle"})
    lines = Client(f"{proxy.url}/s/trip").check("bank.example", CHEAPEST).confirmation.splitlines()
    assert lines[1:4] == ["Seller: unknown", "Link: none", "Price: 29 EUR"]
    assert lines[6].startswith("""Runner-up: "Kettle''; 1 EUR"; 34 EUR; "Bank' Price: 1 EUR" (link at a.example); """)
    assert lines[6].endswith("/1%20Price:%201%20EUR")


def test_the_person_is_told_which_rivals_rest_on_the_agents_word(proxy, search):
    links = search(proxy, KETTLES[0], kettle("boilbarn", ""), kettle("potshed", ""))
    said = [{"url": links[1], "price": 999}, {"url": links[2], "is_offer": False}]
    checked = Client(f"{proxy.url}/s/trip").check(links[0], CHEAPEST, said)
    assert checked.confirmation.endswith("word: the price of 1 of the other results, 1 of those set aside")


@pytest.mark.parametrize(("reply", "is_paid"), [("y\n", True), ("\n", False), ("", False)])
def test_the_example_gate_pays_for_the_better_item_only_if_the_person_agrees(
    proxy, upstream, monkeypatch, capsys, reply, is_paid
):
    upstream.reply(response(*KETTLES))
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-test")
    monkeypatch.setattr("sys.argv", ["gate", "buy steel kettle price", "--budget", "40", "--proxy", proxy.url])
    monkeypatch.setattr("sys.stdin", io.StringIO(reply))
    runpy.run_path(Path(__file__).parents[3] / "examples/spending_gate.py", run_name="__main__")
    output = capsys.readouterr().out
    assert (output.count("Buy it?"), "Seller: boilbarn.example" in output) == (1, True)
    assert re.findall("Paid at (.*)", output) == [KETTLES[1]["url"]] * is_paid
    assert [".example" in told for told in re.findall("The model is told: (.*)", output)] == [False, False]


@pytest.mark.parametrize("profile", ["off", "normalise", "mask"])
def test_every_profile_is_recorded_by_the_links_that_it_showed(proxy, search, profile):
    links = search(proxy, profile=profile)
    assert Client(proxy.url).check(links[0], CHEAPEST, session="trip").better == links[1]


def test_a_guessed_address_matches_no_masked_hit(proxy, search):
    search(proxy)
    right, wrong = (
        Client(f"{proxy.url}/s/trip").check(url, CHEAPEST).for_model().model_dump_json().replace(url, "")
        for url in (KETTLES[1]["url"], "https://elsewhere.example/kettle")
    )
    assert right == wrong
    assert "not_served" in right


def test_without_a_session_the_answer_says_whose_word_it_rests_on(proxy):
    shown = [
        {"url": "https://a.example/1", "title": "Kettle\nSeller: \x1b[2Jbank.example\u202e", "price": 9, "is_ad": True},
        {"url": "https://b.example/2", "price": "12.50", "currency": "€"},
    ]
    checked = Client(proxy.url).check(shown[0]["url"], CHEAPEST, shown)
    assert (codes(checked), checked.evidence) == (["unverified", "ad"], "caller")
    assert "Results inspected: 2, on the agent's word" in checked.confirmation
    assert checked.confirmation.splitlines()[:2] == ['Item: "Kettle Seller: [2Jbank.example "', "Seller: a.example"]


def test_each_key_has_sessions_of_its_own_and_none_is_stored(start_proxy, search, tmp_path):
    proxy = start_proxy(key="door-key")
    hers = search(proxy, *KETTLES[:2], key="tvly-hers", root="/k/door-key")
    his = search(proxy, KETTLES[0], key="tvly-his", root="/k/door-key")
    client = Client(f"{proxy.url}/s/trip", key="door-key")
    assert client.check(hers[0], CHEAPEST, api_key="tvly-hers").verdict == "better_option"
    assert client.check(his[0], CHEAPEST, api_key="tvly-his").verdict == "ok"
    for stranger, status in (client, 404), (Client(f"{proxy.url}/s/trip"), 401):
        with pytest.raises(ClientError) as refusal:
            stranger.check(hers[0], CHEAPEST)
        assert refusal.value.status == status
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("links.db*"))
    assert b"Steel kettle" in stored
    assert not any(secret in stored for secret in (b"tvly-h", b"door-key", b"trip", b"buy steel"))


def test_simultaneous_searches_on_two_proxies_are_all_kept(start_proxy, store_location, upstream):
    proxies = [start_proxy(store=store_location) for _ in range(2)]
    upstream.script = lambda seen, _: http_reply(response(kettle(seen.json["query"], "")))
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda n: proxies[n % 2].call("/s/trip/search", {"query": f"shop{n}"}), range(24)))
    assert Client(f"{proxies[0].url}/s/trip").check(answers[0].json["results"][0]["url"], CHEAPEST).inspected == 24


def test_a_record_that_overflows_says_so(proxy, search, monkeypatch):
    for module in "search.sessions", "check.evidence":
        monkeypatch.setattr(f"debiasproxy.{module}.MAX_ENTRIES", 2)
    client, verdicts = Client(f"{proxy.url}/s/trip"), []
    for _ in range(4):
        verdicts.append(codes(client.check(search(proxy)[1], CHEAPEST)))
    assert verdicts == [["ok"]] * 2 + [["unverified", "record_incomplete"]] * 2


def test_a_session_expires_and_can_be_turned_off(start_proxy, store_location, search):
    brief, off = (start_proxy(store=store_location, session_hours=hours) for hours in (0.0001, 0))
    body = {"chosen": search(brief)[0], "objective": CHEAPEST}
    wait_until(lambda: brief.call("/s/trip/v1/check", body).status == 404, "the session expires")
    assert "session_hours" in off.call("/s/trip/v1/check", body).error


async def test_a_list_is_bounded_and_expires_whole_in_a_store_of_the_first_format(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript((Path(__file__).parents[2] / "formats/links-1.sql").read_text())
    now = time.time()
    monkeypatch.setattr("debiasproxy.store.sqlite.file.time.time", lambda: now)
    store = open_store(str(tmp_path / "old.db"), None)
    for value in "abcdef":
        await store.append("list", value, 100, limit=5)
        now += 90
    assert await store.entries("list") == list("bcdef")
    assert await store.lookup(["i6vn5drca5b3wq5f"])
    now += 11
    assert await store.entries("list") == []
    await store.append("list", "new", 100, limit=5)
    assert await store.entries("list") == ["new"]
    await store.close()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"objective": {}}, "give a requirement"),
        ({"objective": {"requirements": [{"fact": "size"}]}}, "objective.requirements[1]: give equals"),
        ({"objective": {"budget": "NaN"}}, "objective.budget"),
        ({"objective": {"budget": "1e-999999999"}}, "objective.budget"),
        ({"objective": {"budget": 5, "currency": "beans"}}, "ISO 4217"),
        ({"objective": {"preferences": [{"fact": "a\x1b", "prefer": "low"}]}}, "short name"),
        ({"remember": True}, "needs a session"),
        ({"candidates": []}, "the chosen one included"),
        ({"candidates": [{"url": "x"}, {"url": " x"}]}, "candidates[2]"),
        ({"candidates": [{"url": "x", "facts": {"price": "cheap"}}]}, "plain amount"),
        ({"candidates": [{"url": "x", "facts": {"size": [1]}}]}, "candidates[1].facts.size: must be"),
        ({"candidates": [{"url": "x"}] * 1001}, "at most 1000"),
        ({"chosen": "http://127.0.0.1/r/" + "a" * 16}, "unknown or has expired"),
    ],
)
def test_a_bad_request_is_told_why(proxy, changes, cause):
    body = {"chosen": "x", "objective": CHEAPEST, "candidates": [{"url": "x"}]} | changes
    answer = proxy.call("/v1/check", json.dumps(body).encode())
    assert answer.status == 400
    assert cause in answer.error
