"""The proxy's own key, and what its log and metrics show."""

import json
import os
import socket

import pytest
from devices.proxies import run_command

KEY = "open-sesame"
THEIRS = {"Authorization": "Bearer tvly-callers"}


@pytest.mark.parametrize(
    ("prefix", "headers"), [(f"/k/{KEY}", THEIRS), ("", THEIRS | {"X-Debiasproxy-Key": KEY})], ids=["URL", "header"]
)
def test_the_callers_key_passes_through_beside_the_proxys(start_proxy, upstream, prefix, headers):
    assert start_proxy(key=KEY).call(f"{prefix}/p/mask/search", {"query": "tea"}, headers).status == 200
    assert upstream.seen[0].headers["Authorization"] == THEIRS["Authorization"]
    assert KEY not in upstream.seen[0].path + str(upstream.seen[0].headers)


@pytest.mark.parametrize("held", [{}, {"tavily": "tvly-held"}])
@pytest.mark.parametrize(
    ("path", "fields", "headers"),
    [
        ("/search", {}, {"Authorization": f"Bearer {KEY}"}),
        ("/p/off/search", {"api_key": KEY}, {}),
        (f"/search?api_key={KEY}", {}, {}),
    ],
)
def test_the_key_may_stand_in_the_providers_place_and_goes_no_further(
    start_proxy, upstream, held, path, fields, headers
):
    assert start_proxy(key=KEY, provider_keys=held).call(path, {"query": "tea", **fields}, headers).status == 200
    seen = upstream.seen[0]
    assert (seen.path, seen.json) == ("/search", {"query": "tea"})
    assert seen.headers["Authorization"] == ("Bearer tvly-held" if held else None)


def test_everything_but_links_and_probes_needs_the_key(start_proxy, upstream):
    proxy = start_proxy(key=KEY)
    link = proxy.search(headers={"X-Debiasproxy-Key": KEY}).json["results"][0]["url"]
    guarded = [("/search", {}), ("/k/wrong/search", {}), ("/v1/reveal", {"text": link}), ("/metrics", None), ("/x", {})]
    assert {proxy.call(path, body, THEIRS).status for path, body in guarded} == {401}
    assert len(upstream.seen) == 1
    assert [proxy.call(path).status for path in (link, "/healthz", "/readyz", f"/k/{KEY}/metrics")] == [
        302,
        200,
        200,
        200,
    ]


def test_an_error_does_not_give_away_the_held_key(start_proxy, upstream):
    upstream.reply({"detail": {"error": "tvly-held is revoked"}}, 401)
    answer = start_proxy(key=KEY, provider_keys={"tavily": "tvly-held"}).call(f"/k/{KEY}/p/off/search", {})
    assert answer.error == "[the proxy's provider key] is revoked"


@pytest.mark.parametrize(
    "variables",
    [
        {"DEBIASPROXY_HOST": "0.0.0.0"},
        {"DEBIASPROXY_PROVIDER_KEYS": "tavily=tvly-held", "DEBIASPROXY_ALLOW_KEYLESS": "true"},
    ],
)
def test_it_will_not_start_open_to_others(variables):
    done = run_command("serve", "--port", 0, env=os.environ | variables)
    assert done.returncode == 2
    assert b"DEBIASPROXY_KEY" in done.stderr


def test_one_log_line_a_request_with_no_key_and_no_query(start_process):
    proxy = start_process(env=os.environ | {"DEBIASPROXY_KEY": KEY})
    start = len(proxy.log)
    proxy.call(
        f"/k/{KEY}/s/one%0Atwo/search?api_key=tvly-in-url", {"query": "private", "api_key": "tvly-in-body"}, THEIRS
    )
    proxy.call(f"/k/{KEY}/{KEY}", {})
    with socket.create_connection(("127.0.0.1", proxy.port)) as raw:
        raw.sendall(f"GET /k/{KEY}/search NOT-HTTP\r\n\r\n".encode())
        assert b" 400 " in raw.recv(1024)
    search, unknown = map(json.loads, proxy.log[start:].splitlines())
    assert search.items() >= {"route": "/search", "status": 200, "hits": 1, "session": "one\ntwo"}.items()
    assert (unknown["route"], unknown["status"]) == ("other", 404)
    assert not any(secret in proxy.log for secret in (KEY, "tvly", "private"))


def test_queries_are_logged_on_request(start_proxy, caplog):
    start_proxy(log_queries=True).search("green tea", headers={"X-Session-Id": "one"})
    assert json.loads(caplog.messages[-1]).items() >= {"query": "green tea", "session": "one"}.items()


def test_metrics_count_requests_without_a_label_that_callers_choose(proxy):
    proxy.search()
    proxy.call("/p/invented/invented", {})
    metrics = proxy.call("/metrics").body.decode()
    assert 'debiasproxy_requests_total{profile="mask",provider="tavily",route="/search",status="200"} 1.0' in metrics
    assert 'debiasproxy_links_total{profile="mask",provider="tavily",route="/search"} 1.0' in metrics
    assert "invented" not in metrics


def test_a_held_key_is_not_sent_as_keyless(start_proxy, upstream):
    proxy = start_proxy(key="a/b+c=", provider_keys={"tavily": "tvly-held"})
    proxy.call("/k/a%2Fb+c=/search", {}, {"X-Tavily-Access-Mode": "keyless"})
    assert "X-Tavily-Access-Mode" not in upstream.seen[0].headers
