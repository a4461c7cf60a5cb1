"""What holds for each provider alike, through the real server and a scripted upstream."""

import copy
import json

import pytest
from devices.builders import MASKED_LINK
from devices.wire import QUERY, SHOPS, WIRES, names_in, run

from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.json_paths import text_at, value_at
from debiasproxy.providers.recognise import recognise_provider

OWN, HELD = "proxy-key-1", "held-key-2"


def each(upstream):
    """One proxy serves them all, since starting it is most of a test's time."""
    for wire in WIRES.values():
        upstream.seen.clear()
        upstream.reply(wire.answer())
        yield wire


def test_each_adapter_has_a_wire_format():
    assert set(PROVIDERS) == set(WIRES)


def test_mask_leaves_no_name_and_loses_no_link(proxy, upstream):
    for wire in each(upstream):
        answer = wire.ask(proxy)
        links = " ".join(result[wire.link] for result in wire.results(answer))
        assert names_in(answer.body) == [], wire.name
        assert len(MASKED_LINK.findall(links)) == 3
        assert proxy.reveal(links)["text"].split() == [url for url, _, _ in SHOPS]
        assert upstream.seen[0].path.partition("?")[0] == wire.path


def test_off_passes_the_body_on(proxy, upstream):
    for wire in each(upstream):
        assert wire.ask(proxy, "off").body == json.dumps(wire.answer()).encode()


def test_the_price_line_starts_each_text_that_a_client_passes_on(proxy, upstream):
    for wire in each(upstream):
        answer = wire.ask(proxy, "full")
        first, second, _ = wire.results(answer)
        for name in wire.texts:
            assert text_at(first, name).startswith("Price: $24.99."), (wire.name, name)
            assert text_at(second, name).startswith("Price: unknown."), (wire.name, name)
        assert len(answer.json["debias"]["counterfactual"]["sources"]) == 3


def test_links_in_a_query_are_restored_and_not_echoed(proxy, upstream):
    for wire in each(upstream):
        link = wire.results(wire.ask(proxy))[0][wire.link]
        real = f"like {SHOPS[0][0]} site:kettlery.example"
        upstream.reply(
            json.loads(json.dumps(wire.answer()).replace(QUERY, real).replace(QUERY.replace(" ", "+"), real))
        )
        answer = wire.ask(proxy, query=f"like {link} site:{link}")
        assert upstream.seen[-1].fields[wire.query_field] == real
        assert (answer.status, names_in(answer.body)) == (200, []), wire.name


def test_a_blocked_site_goes_and_positions_close_up(blocking, upstream):
    proxy = blocking("kettlery.example")
    for wire in each(upstream):
        results = wire.results(wire.ask(proxy))
        assert [text_at(each, "title", "name") for each in results] == ["Glass kettle", "Tin kettle"]
        assert [each.get("position", n) for n, each in enumerate(results, 1)] == [1, 2]


@pytest.mark.parametrize(("body", "status"), [(b"<html>Kettlery</html>", 200), (b"<html>Kettlery</html>", 503)])
def test_a_failure_takes_the_providers_shape(proxy, upstream, body, status):
    for wire in each(upstream):
        upstream.reply(body, status)
        answer = wire.ask(proxy)
        assert (answer.status, names_in(answer.body)) == (
            PROVIDERS[wire.name].final_status if status == 200 else status,
            [],
        )
        assert "search API" in text_at(answer.json, wire.error_at)
        refusal = "GET" if wire.name == "jina" else "cannot mask"  # to Jina, any path is a query
        assert refusal in text_at(proxy.call(f"/{wire.name}/account", {}).json, wire.error_at)


def test_an_error_that_quotes_a_restored_link_is_masked(proxy, upstream):
    for wire in each(upstream):
        link = wire.results(wire.ask(proxy))[0][wire.link]
        upstream.reply(PROVIDERS[wire.name].error_body(f"Kettlery refused {SHOPS[0][0]}", 429), 429, {"Retry-After": 3})
        answer = wire.ask(proxy, query=link)
        assert (answer.status, answer.headers["Retry-After"], names_in(answer.body)) == (429, "3", [])
        assert link in text_at(answer.json, wire.error_at)


def key_places(wire, key):
    """Each as the arguments of `ask`. A field goes in the body of a POST and the query string of a GET."""
    provider = PROVIDERS[wire.name]
    headers = [
        {"headers": {name: f"Bearer {key}" if name == "Authorization" else key}} for name in provider.key_headers
    ]
    return headers + [{name: key} for name in provider.key_fields]


def everything(seen):
    return f"{seen.path} {seen.headers} {seen.body.decode()}"


def test_a_callers_key_passes_from_each_place_and_is_not_logged(proxy, upstream, caplog):
    for wire in each(upstream):
        for place in key_places(wire, "callers-key"):
            assert wire.ask(proxy, **place).status == 200
            assert everything(upstream.seen[-1]).count("callers-key") == 1, (wire.name, place)
    assert "callers-key" not in caplog.text


def test_a_held_key_replaces_the_proxys_own_in_each_place(start_proxy, upstream, caplog):
    proxy = start_proxy(key=OWN, provider_keys=dict.fromkeys(PROVIDERS, HELD))
    for wire in each(upstream):
        refused = wire.ask(proxy, **key_places(wire, "another")[0])
        assert (refused.status, upstream.seen) == (401, [])
        assert "needs its own key" in text_at(refused.json, wire.error_at)
        places = [*key_places(wire, OWN), key_places(wire, "another")[-1] | {"prefix": f"/k/{OWN}"}]
        for place in places:
            answer = wire.ask(proxy, **place)
            sent = everything(upstream.seen[-1])
            assert (answer.status, sent.count(HELD), OWN in sent, "another" in sent) == (200, 1, False, False), place
            assert OWN.encode() not in answer.body
        upstream.reply({"error": f"{HELD} is not valid"}, 401)
        assert HELD.encode() not in wire.ask(proxy, **places[0]).body
    assert HELD not in caplog.text
    assert OWN not in caplog.text


def test_the_event_log_gets_each_providers_hits_in_every_profile(start_proxy, upstream, tmp_path):
    proxy = start_proxy(event_log=tmp_path / "events.jsonl")
    for wire in each(upstream):
        for profile in "off", "full":
            wire.ask(proxy, profile)
    upstream.reply([WIRES["serper"].answer()] * 2)
    proxy.call("/p/off/serper/search", [{"q": QUERY}] * 2)
    upstream.reply(WIRES["brave"].answer())
    proxy.call("/p/off/tavily/via/brave/search", {"query": QUERY})
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
    assert [len(event["hits"]) for event in events] == [3] * (2 * len(WIRES) + 3)
    assert {event["hits"][0]["price"]["amount"] for event in events} == {"24.99"}


@pytest.mark.parametrize("junk", [None, 7, "text", [], [None, 7, ["x"], {}], {"results": 1, "link": {}, "url": []}])
def test_a_field_of_the_wrong_type_costs_no_other_hit(junk):
    for wire in WIRES.values():
        for key in value_at(wire.answer(), wire.results_at)[0]:
            document = wire.answer()
            value_at(document, wire.results_at)[0][key] = copy.deepcopy(junk)
            others = value_at(run(wire.name, wire.path, document, "full"), wire.results_at)[1:]
            assert (len(others), names_in(others)) == (2, []), (wire.name, key)
        for key in wire.answer():
            document = run(wire.name, wire.path, wire.answer() | {key: copy.deepcopy(junk)}, "mask")
            assert names_in(document) == [], (wire.name, key)


@pytest.mark.parametrize("name", ["you", "parallel", "jina"])
def test_a_saved_response_is_recognised_by_its_envelope(name):
    assert recognise_provider(WIRES[name].answer(), PROVIDERS) is PROVIDERS[name]
