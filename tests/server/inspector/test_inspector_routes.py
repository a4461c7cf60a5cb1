"""The inspector's routes, through the real server and a scripted upstream."""

import json
import os
import re
import sys
from importlib.metadata import version

import pytest
from devices.apis import delta, event, every_api, upstream_urls
from devices.builders import hit, response
from devices.models import restating_reply
from devices.proxies import Caller, wait_until
from devices.upstream import ScriptedUpstream, event_stream, http_reply
from devices.wire import QUERY, SHOPS, WIRES

from debiasproxy.server.inspector import history, view
from debiasproxy.server.process import startup

KEY = "own-key-123"
WITH_KEY = {"X-Debiasproxy-Key": KEY}
BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
PORT_OR_TIME = re.compile(rb'127\.0\.0\.1:\d+|"found_at":"[^"]+"')
ROUTES = {"/inspect": None, "/inspect/searches": {}, "/inspect/search": {"id": "x"}, "/inspect/paste": {}}


@pytest.fixture
def inspected(start_proxy):
    return start_proxy(inspect=True)


def listed(proxy, count, headers=None):
    def searches():
        found = proxy.call("/inspect/searches", {}, headers).json["searches"]
        return len(found) >= count and found

    return wait_until(searches, "the searches are listed")


def newest(proxy, count=1, headers=None, **asked):
    return proxy.call("/inspect/search", {"id": listed(proxy, count, headers)[0]["id"], **asked}, headers).json


def texts(search, role, side):
    fields = (field for card in search["cards"] for field in card["fields"] if field["role"] == role)
    return ["".join(text for text, _ in field[side]) for field in fields]


def test_it_shows_what_each_providers_caller_was_sent_and_changes_none_of_it(inspected, proxy, upstream):
    for count, wire in enumerate(WIRES.values(), 1):
        upstream.reply(wire.answer())
        sent, plain = (wire.ask(each, "full") for each in (inspected, proxy))
        results = wire.results(sent)
        assert PORT_OR_TIME.sub(b"", sent.body) == PORT_OR_TIME.sub(b"", plain.body)
        search = newest(inspected, count)
        assert (search["query"], search["provider"], search["profile"], search["hits"]) == (QUERY, wire.name, "full", 3)
        assert 0 < search["upstream_seconds"] < search["seconds"]
        assert (json.loads(search["before"]), json.loads(search["after"])) == (wire.answer(), sent.json)
        assert texts(search, "link", "before") == [url for url, _, _ in SHOPS]
        assert texts(search, "link", "after") == [each[wire.link] for each in results]
        first = search["cards"][0]
        assert first["price"]["line"] == "Price: $24.99."
        assert first["fields"][0]["before"] == [
            ["Steel kettle", ""],
            [" | Kettlery", "title furniture: the site's name"],
        ]

        calls = len(upstream.seen)
        unmasked, masked = (newest(inspected, profile=name) for name in ("off", "mask"))
        assert texts(unmasked, "title", "after") == [title for _, title, _ in SHOPS], wire.name
        assert texts(masked, "title", "after") == texts(search, "title", "after")
        assert (masked["cards"][0]["price"], len(upstream.seen)) == (None, calls)


def test_held_hits_batches_streams_and_failures_are_listed(start_proxy, upstream):
    upstream.script = every_api
    proxy = start_proxy(inspect=True, upstream=upstream_urls(upstream))
    proxy.call("/v1/mask", {"query": "held", "results": [{"href": SHOPS[0][0], "body": "Kettlery has it."}]})
    assert texts(newest(proxy, profile="off"), "text", "after") == ["Kettlery has it."]
    proxy.call("/exa/search", {"query": "streamed", "stream": True, "outputSchema": {}})
    assert newest(proxy, 2)["hits"] == 3
    proxy.call("/tavily/via/brave/search", {"query": "translated"})
    proxy.call("/extract", {"urls": [SHOPS[0][0]]})
    upstream.reply([WIRES["serper"].answer()] * 2)
    proxy.call("/serper/search", [{"q": "one"}, {"q": "two"}])
    upstream.reply({"detail": {"error": "no credit"}}, 432)
    proxy.search("refused")
    upstream.reply(b"<html>")
    proxy.search("garbled")
    searches = listed(proxy, 7)[::-1]
    assert [(each["query"], each["status"]) for each in searches] == [
        *((query, 200) for query in ("held", "streamed", "translated", "one", "two")),
        *(("refused", 432), ("garbled", 502)),
    ]
    assert (searches[2]["provider"], "not a JSON object" in searches[6]["error"]) == ("tavily via brave", True)
    assert "was not kept" in newest(proxy, profile="mask")["detail"]["error"]


def test_a_stream_keeps_no_copy_of_its_events_without_hits(start_proxy, upstream, monkeypatch):
    copies = []
    monkeypatch.setattr(startup, "details_of", lambda search: copies.append(len(search.request.originals)) or b"{}")
    upstream.script = event_stream(
        event({"citations": WIRES["exa"].answer()["results"]}), *[delta(content="A line.\n")] * 50, b"data: [DONE]\n\n"
    )
    start_proxy(inspect=True).call("/exa/search", {"query": "streamed", "stream": True, "outputSchema": {}})
    assert wait_until(lambda: copies, "the search is kept") == [2]  # the hits, and the last event


def test_a_fetched_price_a_restatement_and_a_blocked_hit_show_as_they_happened(blocking, upstream, cleanup):
    shop, model = cleanup(ScriptedUpstream()), cleanup(ScriptedUpstream())
    offer = json.dumps({"@type": "Product", "name": "Kettle", "offers": {"price": "31.50", "priceCurrency": "EUR"}})
    page = f'<title>Kettle</title><script type="application/ld+json">{offer}</script>'.encode()
    shop.script = lambda seen, _: http_reply(page, headers={"Content-Type": "text/html"})
    model.script = lambda seen, _: restating_reply(seen, "We love it. ", "")
    kettle = hit(f"http://127.0.0.1:{shop.port}/product/kettle", "Kettle", "We love it. It holds 1.7 l.")
    upstream.reply(response(hit("https://spam.example/product/1"), kettle))
    fetching = {"page_fetch": True, "fetch_allow": ["127.0.0.1"], "price_deadline": 20, "restate_deadline": 20}
    proxy = blocking("spam.example", inspect=True, restate_url=model.url, restate_model="m", **fetching)
    proxy.search("buy kettle", "restated")
    kept, removed = (search := newest(proxy))["cards"]
    assert kept["price"] == {"line": "Price: 31.50 EUR.", "found_in": "page"}
    assert (texts(search, "text", "after")[0], search["restating"]) == (
        "Price: 31.50 EUR. It holds 1.7 l.",
        {"accepted": 1},
    )
    assert (removed["site"], removed["is_removed"], "mine.toml" in removed["notes"][0][0]) == (
        "spam.example",
        True,
        True,
    )
    fetched = len(shop.seen)
    wait_until(lambda: newest(proxy, profile="full")["cards"][0]["price"] == kept["price"], "the cache has the price")
    assert len(shop.seen) == fetched


@pytest.mark.parametrize(
    "pasted",
    [
        json.dumps(WIRES["brave"].answer(), indent=2).replace("\n", "\r\n"),
        "\ufeff" + json.dumps([{"link": url, "title": title, "snippet": text} for url, title, text in SHOPS]),
        json.dumps({"provider": "exa", "endpoint": "/search", "query": QUERY, "response": WIRES["exa"].answer()}),
    ],
    ids=["response", "hits", "recorded"],
)
def test_a_pasted_response_is_tried_and_leaves_nothing(inspected, pasted):
    search = inspected.call("/inspect/paste", {"text": pasted, "profile": "mask"}).json
    assert texts(search, "title", "after") == ["Steel kettle", "Glass kettle", "Tin kettle"]
    assert inspected.call(texts(search, "link", "after")[0]).status == 404
    assert inspected.call("/inspect/searches", {}).json["searches"] == []


def test_a_search_with_an_odd_hit_can_be_tried_under_another_profile(inspected, upstream):
    upstream.reply(response(hit(), hit() | {"url": ""}))
    inspected.search(QUERY, "off")
    tried = newest(inspected, profile="mask")
    assert "/r/" in texts(tried, "link", "after")[0]


def test_a_bad_paste_is_told_its_cause(inspected):
    causes = {
        "{'results': []}": "not one JSON value",
        "42": "paste a search API's whole response",
        '[{"title": "no address"}]': "hit 1",
        '{"response": {}, "provider": "altavista"}': "altavista",
        '{"response": {}, "query": 7}': "query",
        "[" * 900 + "]" * 900: "deeply",
    }
    for text, cause in causes.items():
        answer = inspected.call("/inspect/paste", {"text": text, "profile": "full"})
        assert (answer.status // 100, cause in answer.error) == (4, True), answer.error
    assert "unknown profile" in inspected.call("/inspect/paste", {"text": "[]", "profile": "restated"}).error


def test_it_is_off_by_default(proxy):
    proxy.search()
    assert [proxy.call(path, body).status for path, body in ROUTES.items()] == [404] * 4
    page = proxy.call("/inspect", headers=BROWSER)
    assert (page.status, b"serve --inspect" in page.body) == (404, True)


def test_it_needs_the_key_and_shows_none(start_proxy, upstream, caplog):
    proxy = start_proxy(inspect=True, key=KEY, provider_keys={"brave": "held-key-456"})
    secrets = KEY, "held-key-456", "tvly-caller/789", "someone-elses"
    echoing = hit(
        "https://a.example/?api_key=someone-elses", content="Keys: tvly-caller/789, tvly-caller%2F789, held-key-456"
    )
    upstream.reply(response(echoing))
    assert proxy.search(f"kettle {KEY}", headers=WITH_KEY, api_key="tvly-caller/789").status == 200
    assert [proxy.call(path, body).status for path, body in ROUTES.items()] == [401] * 4
    assert proxy.call(f"/k/{KEY}/inspect").status == proxy.call("/inspect", headers=WITH_KEY).status == 200
    shown = json.dumps(
        [listed(proxy, 1, WITH_KEY), *(newest(proxy, 1, WITH_KEY, profile=name) for name in ("", "off"))]
    )
    assert "Keys: REDACTED, REDACTED, REDACTED" in shown
    assert [secret for secret in secrets if secret in shown] == []
    assert caplog.text.count('"/inspect/searches"') == 1  # only the refusal


def test_other_hosts_and_origins_are_refused(start_proxy):
    proxy = start_proxy(inspect=True, links_port=0, public_url="https://links.example", inspect_hosts="Ops.example")
    strangers = [
        {"Host": "rebound.example"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "links.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]
    for headers in strangers:
        assert [proxy.call(path, body, headers).status for path, body in ROUTES.items()] == [403] * 4, headers
    for host in "localhost:1", "[::1]:1", "ops.example":
        assert proxy.call("/inspect/searches", {}, {"Host": host, "Origin": f"https://{host}"}).status == 200

    links = Caller(proxy.listeners.links.getsockname()[1])
    assert {links.call(path, body, BROWSER).status for path, body in (ROUTES | {"/": None}).items()} == {404}
    for base in "/s/one", "/p/full", "/tavily":
        assert {proxy.call(base + path, body).status for path, body in ROUTES.items()} == {404}


def test_a_tool_that_fetches_pages_learns_no_source(inspected):
    inspected.search()
    listed(inspected, 1)
    assert b"kettlery" not in inspected.call("/inspect").body.lower()
    assert {inspected.call(path).status for path, body in ROUTES.items() if body is not None} == {405}


def test_what_is_kept_is_bounded(inspected, upstream, monkeypatch):
    monkeypatch.setattr(history, "MAX_SEARCHES", 3)

    def queries_after(query, count):
        inspected.search(query)
        wait_until(lambda: listed(inspected, 1)[0]["query"] == query, "it is listed")
        return [each["query"] for each in listed(inspected, count)]

    assert [queries_after(query, 1) for query in "abcd"][-1] == ["d", "c", "b"]
    monkeypatch.setattr(history, "MAX_BYTES", 150_000)
    upstream.reply(response(hit(content="Kettlery boils. " * 3000)))
    assert [queries_after(query, 1) for query in "ef"][-1] == ["f"]
    text = newest(inspected)["cards"][0]["fields"][2]
    assert (text["is_cut"], len(text["before"][0][0]), len(text["changes"])) == (True, 2001, 1)
    monkeypatch.setattr(view, "MAX_SEARCH_BYTES", 20_000)
    queries_after("g", 1)
    assert (newest(inspected)["asked"], len(newest(inspected)["cards"])) == (False, 1)


def test_a_fault_in_the_inspector_fails_no_search(inspected, monkeypatch, caplog):
    monkeypatch.setattr(view, "view_of", lambda *_: 1 / 0)
    assert inspected.search().status == 200
    wait_until(lambda: "could not be recorded or inspected" in caplog.text, "the fault is logged")


@pytest.mark.skipif(sys.platform != "linux", reason="several workers are tested on Linux only")
def test_every_worker_shows_and_records_the_searches_of_all(start_process, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    flags = "--workers", 2, "--inspect", "--record", "searches.jsonl"
    proxy = start_process(*flags, env=os.environ | {"TMPDIR": str(temporary)})
    wait_until(lambda: "the inspector" in proxy.log, "both workers serve")
    queries = {f"kettle {number}" for number in range(20)}  # each on a new connection, which either may get
    assert {proxy.search(query).status for query in queries} == {200}
    first = listed(proxy, 20)
    assert {each["query"] for each in first} == queries
    assert all(listed(proxy, 1) == first and newest(proxy)["hits"] == 1 for _ in range(10))
    assert {json.loads(line)["query"] for line in (tmp_path / "searches.jsonl").read_text().splitlines()} == queries
    assert [folder.stat().st_mode & 0o077 for folder in temporary.iterdir()] == [0]
    proxy.close()
    assert list(temporary.iterdir()) == []


def test_a_browser_is_told_what_runs_and_clients_still_search_at_the_root(start_proxy, upstream):
    proxy = start_proxy(default_provider="searxng")
    page = proxy.call("/", headers=BROWSER)
    assert page.status == 200
    assert all(words in page.body.decode() for words in (proxy.url, "searxng", version("debiasproxy")))
    assert proxy.call("/healthz").json == {"status": "ok", "version": version("debiasproxy")}
    assert b"<b>" not in proxy.call("/", headers=BROWSER | {"Host": "<b>"}).body
    upstream.reply(WIRES["searxng"].answer())
    assert len(proxy.call("/?q=kettle&format=json", headers=BROWSER).json["results"]) == 3
    assert len(proxy.call("/", b"q=kettle&format=json", BROWSER).json["results"]) == 3
    assert proxy.call("/").headers["Content-Type"].startswith("application/json")
    assert b"searxng" not in start_proxy(default_provider="searxng", key=KEY).call("/", headers=BROWSER).body
