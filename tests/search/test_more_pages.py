"""Merging further pages."""

import pytest
from devices import wire
from devices.upstream import http_reply
from devices.wire import QUERY, SHOPS, WIRES

from debiasproxy.providers.common.json_paths import value_at
from debiasproxy.search import more_pages

MORE = [(f"https://shop{n}.example/product/k-{n}", f"Kettle {n}", "In stock.") for n in range(9)]
PAGES = [SHOPS, [(SHOPS[2][0] + "?utm_source=x", *SHOPS[2][1:]), *MORE[:2]], MORE[2:5], MORE[5:]]
PAGE_FIELDS = {
    "brave": ("offset", 0, 1),
    "serper": ("page", 1, 1),
    "searxng": ("pageno", 1, 1),
    "serpapi": ("start", 0, 10),
}


@pytest.fixture
def proxy(start_proxy):
    return start_proxy(profiles={"deep": {"extends": "mask", "depth": 3}})


def serve_pages(upstream, name, failing=None, failure=None):
    field, first, step = PAGE_FIELDS[name]

    def script(seen, handler):
        page = (int(seen.fields.get(field, first)) - first) // step
        if page == failing:
            return failure(handler)
        return http_reply(WIRES[name].answer(PAGES[page], *[(page + 1) * step] * (name == "serpapi")))

    upstream.seen.clear()
    upstream.script = script


def test_pages_merge_without_duplicates_and_paging_points_past_them(proxy, upstream):
    answers = {}
    for name in PAGE_FIELDS:
        serve_pages(upstream, name)
        answers[name] = WIRES[name].ask(proxy, "deep").json
        results = value_at(answers[name], WIRES[name].results_at)
        assert [each["title"] for each in results[2:]] == ["Tin kettle", *(f"Kettle {n}" for n in range(5))]
        assert [each.get("position", n) for n, each in enumerate(results, 1)] == list(range(1, 9))
        assert sorted(results, key=lambda each: -each.get("score", 0)) == results
        assert len(upstream.seen) == 3
    assert answers["serpapi"]["serpapi_pagination"]["next"].endswith("start=30")
    assert [each["index"] for each in answers["brave"]["mixed"]["main"]] == list(range(8))
    assert answers["brave"]["debias"] == {"more_results": True, "pages_read": 3, "next_page": 3}
    assert answers["serper"]["debias"] == {"more_results": None, "pages_read": 3, "next_page": 4}


def test_a_rate_limit_is_waited_out_and_a_lasting_one_is_not_hammered(proxy, upstream):
    for header in {"Retry-After": "0.01"}, {"X-RateLimit-Reset": "0, 1419704"}:
        serve_pages(upstream, "brave")
        limited, pages = http_reply({}, 429, header), upstream.script
        upstream.script = lambda *call, a=pages, b=limited: a(*call) if len(upstream.seen) % 2 else b
        assert (WIRES["brave"].ask(proxy, "deep").json["debias"]["pages_read"], len(upstream.seen)) == (3, 5)
    serve_pages(upstream, "brave", 1, lambda _: limited)
    assert (WIRES["brave"].ask(proxy, "deep").json["debias"]["pages_read"], len(upstream.seen)) == (1, 4)


def test_a_failed_page_loses_nothing(proxy, upstream):
    spent = http_reply({"error": "busy"}, 429, {"Retry-After": 3600})
    for failure in lambda _: spent, lambda _: http_reply(b"{"), lambda _: None:
        serve_pages(upstream, "serpapi", 2, failure)
        answer = WIRES["serpapi"].ask(proxy, "deep").json
        assert (len(answer["organic_results"]), answer["debias"]) == (5, {"more_results": True, "pages_read": 2})
        assert answer["serpapi_pagination"]["next"].endswith("start=20")


def test_a_late_page_is_not_waited_for(proxy, upstream, monkeypatch):
    monkeypatch.setattr(more_pages, "FURTHER_PAGES_SECONDS", 0.05)
    serve_pages(upstream, "serper", 1, lambda _: upstream.closing.wait(60) and None)
    assert len(WIRES["serper"].results(WIRES["serper"].ask(proxy, "deep"))) == 3


def test_the_last_page_ends_it(proxy, upstream):
    serve_pages(upstream, "serper", 1, lambda _: http_reply(wire.serper([])))
    assert WIRES["serper"].ask(proxy, "deep").json["debias"] == {"more_results": False, "pages_read": 2}


def test_other_searches_cost_one_page(proxy, upstream):
    upstream.reply(wire.serper([("https://en.wikipedia.org/wiki/Kettle", "Kettle", "A pot for boiling water.")]))
    assert "debias" not in WIRES["serper"].ask(proxy, "deep", "history of kettles").json
    assert len(upstream.seen) == 1


def test_full_says_that_more_results_exist_without_reading_them(proxy, upstream):
    serve_pages(upstream, "brave")
    block = WIRES["brave"].ask(proxy, "full").json["debias"]
    assert (block["more_results"], block["pages_read"], len(upstream.seen)) == (True, 1, 1)


def test_the_front_reads_only_the_pages_that_it_will_show(proxy, upstream):
    serve_pages(upstream, "searxng")
    answer = proxy.call("/p/deep/tavily/via/searxng/search", {"query": QUERY, "max_results": 1}).json
    assert (len(answer["results"]), len(upstream.seen)) == (3, 1)
    answer = proxy.call("/p/deep/tavily/via/searxng/search", {"query": QUERY, "max_results": 2}).json
    assert (len(answer["results"]), answer["debias"]) == (6, {"more_results": True, "pages_read": 3})


def test_the_shopping_tab_is_merged_and_a_side_block_is_no_further_page(proxy, upstream):
    def script(seen, handler):
        page = int(seen.fields.get("start", 0)) // 10
        answer = wire.serpapi(PAGES[page], page * 10 + 10) | {"search_parameters": {"tbm": "shop"}}
        answer["shopping_results" if page < 2 else "news_results"] = answer.pop("organic_results")
        return http_reply(answer)

    upstream.script = script
    answer = WIRES["serpapi"].ask(proxy, "deep", tbm="shop").json
    assert (len(answer["shopping_results"]), answer["debias"]["more_results"]) == (5, False)
