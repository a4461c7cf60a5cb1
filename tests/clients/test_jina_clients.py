"""Jina through the proxy: LangChain's wrapper, and plain HTTP as Jina's own guide uses it. The API is scripted."""

import json
from urllib.parse import quote

import pytest
from devices.apis import FIRST_URL
from devices.model_view import UNKNOWN_PATH, assert_first_page, assert_hits, revealed
from devices.wire import QUERY, SHOPS, names_in
from langchain_community.utilities.jina_search import JinaSearchAPIWrapper

from debiasproxy.providers import PROVIDERS

JSON = {"Accept": "application/json"}


@pytest.fixture
def link(proxy):
    return proxy.call("/jina/", {"q": QUERY}, JSON).json["data"][0]["url"]


def test_langchains_wrapper(proxy, upstream):
    wrapper = JinaSearchAPIWrapper(api_key="jina-key", base_url=f"{proxy.url}/jina/")
    found = json.loads(wrapper.run(QUERY))
    assert_hits(proxy, found, "link", "snippet")
    assert_hits(proxy, found, "link", "content")
    wrapper.run(f"{found[0]['link']} reviews site:{found[1]['link']}")
    assert [seen.path for seen in upstream.seen] == [
        "/jina/buy%20steel%20kettle",
        "/jina/" + quote(f"{FIRST_URL} reviews site:brewhaven.example", ":"),
    ]
    assert {seen.headers["Authorization"] for seen in upstream.seen} == {"Bearer jina-key"}


def test_the_reader_takes_a_masked_link_in_the_path_or_the_body(proxy, upstream, link):
    for address in link, quote(link, ""), link.replace("//", "/"), link.removeprefix("http://"), FIRST_URL:
        answer = proxy.call(f"/jina/{address}", headers=JSON)
        assert (upstream.seen[-1].path, names_in(answer.body)) == (f"/jina/{FIRST_URL}", []), address
        assert_first_page(proxy, answer.json["data"]["content"])
    page = proxy.call("/jina/", {"url": link}, JSON).json["data"]
    assert (upstream.seen[-1].json, page["url"], page["metadata"]) == ({"url": FIRST_URL}, link, {"lang": "en"})
    assert proxy.call(f"/jina/{proxy.url}{UNKNOWN_PATH}").status == 400


def test_an_address_keeps_its_slashes_escapes_and_query_string(proxy, upstream):
    proxy.call("/s/one/jina/https://shop.example/a%20b//c/?id=7&q=x%26y")
    assert upstream.seen[-1].path == "/jina/https://shop.example/a%20b//c/?id=7&q=x%26y"


@pytest.mark.parametrize(
    ("path", "fields", "host"),
    [
        ("", {"q": "kettle"}, ""),
        ("asp.net", {}, ""),
        ("healthz", {}, ""),
        ("tcp/ip", {}, ""),
        ("https://shop.example%20reviews", {}, ""),
        ("", {"url": FIRST_URL}, "https://r.jina.ai"),
        (FIRST_URL, {}, "https://r.jina.ai"),
        ("example.com/kettle", {}, "https://r.jina.ai"),
    ],
)
def test_only_an_address_goes_to_the_readers_host(path, fields, host):
    jina = PROVIDERS["jina"]
    assert jina.endpoints[jina.choose_route(path, fields)].default_url == host


def test_a_caller_that_asks_for_no_json_gets_masked_text(proxy, upstream, link):
    found, page = proxy.call("/p/mask/jina/kettle"), proxy.call(f"/jina/{link}")
    assert {seen.headers["Accept"] for seen in upstream.seen} == {"application/json"}
    assert found.headers["Content-Type"] == page.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert names_in(found.body + page.body) == []
    assert f"[2] Title: Glass kettle\n[2] URL Source: {SHOPS[1][0]}\n" in revealed(proxy, found.body.decode())
    assert page.body.decode().startswith(f"Title: Steel kettle\n\nURL Source: {link}\n\nMarkdown Content:\nThis site")
    assert f"- [About this site]({FIRST_URL}/about)" in revealed(proxy, page.body.decode())


def test_text_from_jina_is_passed_on_only_under_off(proxy, upstream):
    upstream.reply(b"[1] Title: Kettlery", headers={"Content-Type": "text/plain"})
    refused = proxy.call("/jina/kettle")
    assert (refused.status, names_in(refused.body)) == (502, [])
    assert proxy.call("/p/off/jina/kettle").body == b"[1] Title: Kettlery"
    assert upstream.seen[-1].headers["Accept"] == "text/plain"


def test_the_site_header_is_a_domain_filter(start_proxy, proxy, upstream, link):
    proxy.call("/jina/kettle?num=3", headers={"X-Site": link, "X-Respond-With": "no-content"})
    seen = upstream.seen[-1]
    assert (seen.path, seen.headers["X-Site"]) == ("/jina/kettle?num=3", "kettlery.example")
    assert seen.headers["X-Respond-With"] == "no-content"
    stripping = start_proxy(profiles={"open": {"extends": "mask", "strip_site_filters": True}})
    stripping.call("/p/open/jina/", {"q": QUERY}, {"X-Site": "a.example"})
    assert "X-Site" not in upstream.seen[-1].headers


def test_a_blocked_page_is_refused_before_it_is_billed(start_proxy, upstream, block_first_shop):
    assert (start_proxy(rules=block_first_shop).call(f"/jina/{FIRST_URL}").status, upstream.seen) == (403, [])
