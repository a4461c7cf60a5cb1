"""The real SDKs against the proxy. The search API behind it is scripted, or replays a recording."""

import json

import pytest
from devices.builders import KETTLE_URL, MASKED_LINK, response
from devices.upstream import http_reply
from langchain_tavily import TavilyExtract, TavilySearch
from tavily import AsyncTavilyClient, TavilyClient
from tavily.errors import BadRequestError, InvalidAPIKeyError, UsageLimitExceededError

from debiasproxy import Client


@pytest.fixture(autouse=True)
def search_and_extract(upstream):
    def script(seen, handler):
        if seen.path == "/search":
            return http_reply(response())
        page = {"url": seen.json["urls"][0], "raw_content": "Kettlery makes it of steel."}
        return http_reply({"results": [page], "failed_results": []})

    upstream.script = script


def assert_round_trip(found, read, upstream):
    assert MASKED_LINK.fullmatch(found["results"][0]["url"])
    assert read["results"] == [{"url": found["results"][0]["url"], "raw_content": "This site makes it of steel."}]
    assert "kettlery" not in json.dumps(found).lower()
    assert upstream.seen[-1].json["urls"] == [KETTLE_URL]
    assert upstream.seen[-1].headers["Authorization"] == "Bearer tvly-test"


@pytest.mark.parametrize("tail", ["", "/", "/p/mask"])
def test_tavily_python(proxy, upstream, tail):
    client = TavilyClient("tvly-test", api_base_url=proxy.url + tail)
    found = client.search("kettle")
    assert_round_trip(found, client.extract([found["results"][0]["url"]]), upstream)


async def test_async_tavily_python_through_a_keyed_proxy(start_proxy, upstream):
    proxy = start_proxy(key="open-sesame")
    async with AsyncTavilyClient("tvly-test", api_base_url=f"{proxy.url}/k/open-sesame/s/one") as client:
        found = await client.search("kettle")
        assert_round_trip(found, await client.extract([found["results"][0]["url"]]), upstream)


async def test_langchain_tavily(proxy, upstream):
    search, extract = (
        tool(tavily_api_key="tvly-test", api_base_url=proxy.url) for tool in (TavilySearch, TavilyExtract)
    )
    found = search.invoke({"query": "kettle"})
    assert_round_trip(found, extract.invoke({"urls": [found["results"][0]["url"]]}), upstream)
    found = await search.ainvoke({"query": "kettle"})
    assert_round_trip(found, await extract.ainvoke({"urls": [found["results"][0]["url"]]}), upstream)


def test_errors_arrive_as_the_sdks_own_exceptions(start_proxy, upstream):
    proxy = start_proxy(key="open-sesame")
    with pytest.raises(InvalidAPIKeyError, match="needs its own key"):
        TavilyClient("wrong", api_base_url=proxy.url).search("kettle")
    client = TavilyClient("open-sesame", api_base_url=proxy.url)
    with pytest.raises(BadRequestError, match="unknown or has expired"):
        client.extract([f"{proxy.url}/r/aaaaaaaaaaaaaaaa"])
    upstream.reply({"detail": {"error": "slow down"}}, 429)
    with pytest.raises(UsageLimitExceededError, match="slow down"):
        client.search("kettle")


def test_tavily_python_on_every_recorded_search(proxy, upstream, shared):
    lines = (shared / "data/responses/tavily.jsonl").read_bytes().splitlines()
    searches = [record for record in map(json.loads, lines) if record["endpoint"] == "/search"]
    client = TavilyClient("tvly-test", api_base_url=f"{proxy.url}/p/mask")
    assert len(searches) > 100
    for record in searches:
        upstream.reply(record["response"])
        links = [result["url"] for result in client.search(record["query"])["results"]]
        assert all(map(MASKED_LINK.fullmatch, links))
        revealed = Client(proxy.url).reveal("\n".join(links)).text
        assert revealed == "\n".join(result["url"] for result in record["response"]["results"])
