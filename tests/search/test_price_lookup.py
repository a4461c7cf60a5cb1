"""Searches through the proxy, whose hits are pages of a scripted shop on loopback.

Where a page must be late, it waits for the test to release it, so no test depends on the clock.
"""

import gzip
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from devices.builders import hit, response
from devices.proxies import run_command, wait_until
from devices.upstream import ScriptedUpstream, http_reply

from debiasproxy.net.page_fetcher import CONNECTIONS_PER_HOST, MAX_PAGE_BYTES
from debiasproxy.search import price_lookup

OFFER = {"@type": "Product", "name": "Kettle", "offers": {"price": "24.99", "priceCurrency": "USD"}}
PAGE = f'<title>Kettle</title><script type="application/ld+json">{json.dumps(OFFER)}</script><h1>Kettle</h1>'.encode()
HTML = {"Content-Type": "text/html"}
FOUND, UNKNOWN = "Price: 24.99 USD.", None
PATIENT, HASTY = {"price_deadline": 20}, {"price_deadline": 0.2}


class Shop(ScriptedUpstream):
    def __init__(self):
        super().__init__()
        self.release = threading.Event()
        self.robots = http_reply(b"User-agent: *\nDisallow: /*private")
        self.script = self._page

    def _page(self, seen, handler):
        kind = seen.path.rpartition("/")[2].partition("-")[0]
        if kind == "slow":
            self.release.wait(20)
        if kind == "huge":
            return http_reply(PAGE + b" " * MAX_PAGE_BYTES, headers=HTML)
        if kind == "bomb":
            return http_reply(
                gzip.compress(PAGE + b" " * 8 * MAX_PAGE_BYTES), headers=HTML | {"Content-Encoding": "gzip"}
            )
        replies = {
            "robots.txt": self.robots,
            "moved": http_reply(b"", 301, {"Location": "quick", "Set-Cookie": "a=b"}),
            "discontinued": http_reply(b"", 302, {"Location": "strainer"}),
            "strainer": http_reply(PAGE.replace(b"Kettle", b"Strainer"), headers=HTML),
            "captcha": http_reply(b"<title>Robot check</title>", headers=HTML),
            "circle": http_reply(b"", 302, {"Location": "circle"}),
            "inward": http_reply(b"", 302, {"Location": f"http://127.0.0.2:{self.port}/products/quick"}),
            "sneaky": http_reply(b"", 302, {"Location": "private"}),
            "refusing": http_reply(PAGE, 403, HTML),
            "gone": http_reply(PAGE, 404, HTML),
            "pdf": http_reply(PAGE, headers={"Content-Type": "application/pdf"}),
            "broken": None,
        }
        return replies.get(kind, http_reply(PAGE, headers=HTML))

    def address(self, name):
        return f"http://127.0.0.1:{self.port}/products/{name}"

    def fetched(self):
        return [seen.path.removeprefix("/products/") for seen in self.seen if seen.path != "/robots.txt"]


@pytest.fixture
def shop(cleanup):
    shop = cleanup(Shop())
    yield shop
    shop.release.set()


@pytest.fixture
def start(start_proxy):
    return lambda **values: start_proxy(**{"page_fetch": True, "fetch_allow": ["127.0.0.1/32"]} | PATIENT | values)


@pytest.fixture
def lines(upstream, shop):
    """Searches for some of the shop's pages. The scripted extract endpoint gives each a price of its own."""

    def script(seen, handler):
        if seen.path == "/extract":
            return http_reply(
                {"results": [{"url": url, "raw_content": "# Kettle\n\n€19.00"} for url in seen.json["urls"]]}
            )
        return http_reply(response(*(hit(shop.address(name), "Kettle", "") for name in seen.json["pages"])))

    upstream.script = script

    def search(proxy, *pages, query="buy kettle", **options):
        answer = proxy.search(query, "full", pages=pages, **options)
        return [result["content"] if result["debias"]["price"] else UNKNOWN for result in answer.json["results"]]

    return search


def outcomes(proxy):
    rows = [row for row in proxy.call("/metrics").body.decode().splitlines() if "price_lookups_total{" in row]
    return {row.split('"')[1]: float(row.split()[-1]) for row in rows}


def extracted(upstream):
    return [
        sorted(url.rpartition("/")[2] for url in seen.json["urls"]) for seen in upstream.seen if seen.path == "/extract"
    ]


def test_good_pages_give_prices_and_no_bad_one_fails_the_search(start, lines, shop):
    proxy = start()
    bad = ["huge", "bomb", "circle", "inward", "refusing", "gone", "pdf", "broken", "private", "sneaky", "discontinued"]
    assert lines(proxy, "quick", "moved", *bad) == [FOUND] * 2 + [UNKNOWN] * len(bad)
    assert "private" not in shop.fetched()
    assert outcomes(proxy) == {
        "page_price": 2,
        "page_too_large": 2,
        "page_failed": 2,
        "page_forbidden_address": 1,
        "page_refused": 1,
        "page_missing": 1,
        "page_not_html": 1,
        "page_robots": 2,
        "page_moved_away": 1,
    }
    metrics = proxy.call("/metrics").body.decode()
    assert 'debiasproxy_prices_found_total{profile="full",provider="tavily",route="/search"} 2.0' in metrics
    assert 'debiasproxy_prices_unknown_total{profile="full",provider="tavily",route="/search"} 11.0' in metrics


def test_a_late_page_is_unknown_and_finishes_into_the_cache(start, lines, shop, store_location):
    proxy = start(store=store_location, **HASTY)
    assert lines(proxy, "slow") == [UNKNOWN]
    shop.release.set()
    other = start(store=store_location, page_fetch=False)
    wait_until(lambda: lines(other, "slow") == [FOUND], "another process finds it in the cache")
    assert shop.fetched() == ["slow"]


def test_prices_and_failures_are_cached_until_they_expire(start, lines, shop, monkeypatch):
    proxy = start()
    assert lines(proxy, "quick", "refusing") == lines(proxy, "quick", "refusing") == [FOUND, UNKNOWN]
    assert sorted(shop.fetched()) == ["quick", "refusing"]
    monkeypatch.setattr(price_lookup, "FAILURE_SECONDS", 0.01)
    wait_until(lambda: lines(proxy, "quick-2", "gone") and shop.fetched().count("gone") > 1, "the failure is forgotten")
    assert shop.fetched().count("quick-2") == 1


def test_simultaneous_askers_share_one_fetch_and_a_host_gets_few_at_once(start, lines, shop, upstream):
    proxy, pages = start(), [f"slow-{number}" for number in range(7)]
    with ThreadPoolExecutor(3) as pool:
        searches = [pool.submit(lines, proxy, *pages) for _ in range(3)]
        wait_until(lambda: len(upstream.seen) == 3 and len(shop.fetched()) >= CONNECTIONS_PER_HOST, "all are waiting")
        assert proxy.is_alive()
        assert len(shop.fetched()) == CONNECTIONS_PER_HOST
        shop.release.set()
    assert [search.result() for search in searches] == [[FOUND] * 7] * 3
    assert sorted(shop.fetched()) == pages
    assert [seen.path for seen in shop.seen].count("/robots.txt") == 1


@pytest.mark.parametrize("bound", ["MAX_QUEUED", "MAX_QUEUED_PER_HOST"])
def test_the_queue_is_bounded(start, lines, shop, monkeypatch, bound):
    monkeypatch.setattr(price_lookup, bound, 2)
    proxy = start(**HASTY)
    assert lines(proxy, "slow-1", "slow-2", "slow-3") + lines(proxy, "quick") == [UNKNOWN] * 4
    wait_until(lambda: outcomes(proxy) == {"queue_full": 2}, "both are turned away")
    shop.release.set()
    wait_until(lambda: lines(proxy, "quick") == [FOUND], "there is room again")


def test_pages_are_parsed_off_the_event_loop(start, lines, monkeypatch):
    parsing, release = threading.Event(), threading.Event()
    monkeypatch.setattr(price_lookup, "extract_price", lambda *_, **__: parsing.set() or (release.wait(20) and None))
    proxy = start()
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(lines, proxy, "quick")
        assert parsing.wait(20)
        assert proxy.is_alive()
        assert not search.done()
        release.set()


def test_the_shop_learns_who_is_asking_and_nothing_of_the_caller(start, lines, shop):
    lines(start(), "moved", headers={"Authorization": "Bearer tvly-mine", "Cookie": "c=d", "X-Session-Id": "s"})
    assert len(shop.seen) == 3
    for seen in shop.seen:
        assert set(seen.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
        assert seen.headers["User-Agent"].startswith("debiasproxy/")


@pytest.mark.parametrize(("status", "expected"), [(404, FOUND), (503, UNKNOWN)])
def test_no_robots_file_is_a_yes_and_an_unreadable_one_a_no(start, lines, shop, status, expected):
    shop.robots = http_reply(b"", status)
    assert lines(start(), "quick") == [expected]


@pytest.mark.parametrize("values", [{"fetch_allow": []}, {"page_fetch": False}])
def test_loopback_is_fetched_only_by_an_explicit_setting(start, lines, shop, values):
    assert (lines(start(**values), "quick"), shop.seen) == ([UNKNOWN], [])


def test_other_searches_and_prices_already_given_cause_no_fetch(start, shop, upstream):
    proxy = start()
    upstream.reply(response(hit(f"http://127.0.0.1:{shop.port}/about")))
    assert "Price" not in proxy.search("who invented the kettle", "full").json["results"][0]["content"]
    upstream.reply(response(hit(shop.address("quick"), content="Price: €5")))
    assert proxy.search("buy kettle", "full").json["results"][0]["content"].startswith("Price: 5 EUR.")
    assert shop.seen == []


def test_extract_is_a_batched_last_resort_on_the_callers_key(start, lines, upstream):
    assert (lines(start(), "refusing"), extracted(upstream)) == ([UNKNOWN], [])
    proxy, key = start(extract_urls_per_day=10), {"Authorization": "Bearer tvly-mine"}
    found = lines(proxy, "quick", "captcha", "private", "gone", "inward", headers=key)
    assert found == [FOUND, "Price: 19 EUR.", "Price: 19 EUR.", UNKNOWN, UNKNOWN]
    assert extracted(upstream) == [["captcha", "private"]]
    assert upstream.seen[-1].headers["Authorization"] == key["Authorization"]


def test_the_spending_cap_holds_across_processes(start, lines, upstream, store_location):
    one, two = (start(store=store_location, page_fetch=False, extract_urls_per_day=3) for _ in range(2))
    assert UNKNOWN not in lines(one, "a", "b")
    assert lines(two, "a", "c", "d") + lines(one, "e") == ["Price: 19 EUR."] * 2 + [UNKNOWN] * 2
    assert extracted(upstream) == [["a", "b"], ["c"]]


@pytest.mark.parametrize("reply", [http_reply({"detail": {"error": "no credit"}}, 432), http_reply(b"<html>"), None])
def test_a_failed_extract_fails_no_search(start, lines, upstream, reply):
    search = upstream.script
    upstream.script = lambda seen, handler: reply if seen.path == "/extract" else search(seen, handler)
    assert lines(start(extract_urls_per_day=10), "refusing") == [UNKNOWN]


def test_one_callers_bad_key_costs_the_next_caller_nothing(start, lines, upstream):
    proxy, good = start(extract_urls_per_day=1), upstream.script
    upstream.script = lambda seen, handler: http_reply({}, 401) if seen.path == "/extract" else good(seen, handler)
    assert lines(proxy, "refusing") == [UNKNOWN]
    upstream.script = good
    assert lines(proxy, "refusing") == ["Price: 19 EUR."]
    assert outcomes(proxy)["extract_failed"] == 1


def test_the_price_command_fetches_behind_the_same_guard(shop):
    refused = run_command("price", shop.address("quick"))
    assert (refused.returncode, shop.seen) == (2, [])
    assert b"fetch_allow" in refused.stderr
    done = run_command("price", shop.address("moved"), env=os.environ | {"DEBIASPROXY_FETCH_ALLOW": "127.0.0.1"})
    assert done.stdout.startswith(FOUND.encode())
