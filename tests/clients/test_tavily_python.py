"""tavily-python for research, and in front of the other providers. The APIs behind the proxy are scripted."""

import json

import pytest
from devices.apis import every_api
from devices.model_view import assert_hits, assert_report, revealed
from devices.wire import QUERY, SHOPS, WIRES, names_in
from tavily import AsyncTavilyClient, TavilyClient
from tavily.errors import BadRequestError, InvalidAPIKeyError, UsageLimitExceededError

from debiasproxy.providers.common.json_paths import values_at


def assert_polled(proxy, report):
    assert_report(proxy, report["content"])
    assert (report["status"], names_in(report)) == ("completed", [])
    assert [revealed(proxy, source["url"]) for source in report["sources"]] == [url for url, _, _ in SHOPS]


def assert_streamed(proxy, stream):
    events = [json.loads(line.removeprefix(b"data: ")) for line in stream.splitlines() if line.startswith(b"data: ")]
    assert_report(proxy, "".join(values_at(events, "choices.delta.content")))
    assert (names_in(stream), stream.endswith(b"event: done\n\n")) == ([], True)


def test_research_polled_and_streamed(proxy, upstream):
    client = TavilyClient("tvly-key", api_base_url=proxy.url)
    task = client.research(QUERY)["request_id"]
    upstream.reply({"request_id": task, "status": "in_progress"}, 202)
    assert client.get_research(task) == {"request_id": task, "status": "in_progress"}
    upstream.script = every_api
    assert_polled(proxy, client.get_research(task))
    assert_streamed(proxy, b"".join(client.research(QUERY, stream=True)))


async def test_async_research_with_a_held_key(holding, upstream):
    proxy = holding("tavily")
    with pytest.raises(InvalidAPIKeyError, match="needs its own key"):
        TavilyClient("wrong", api_base_url=proxy.url).research(QUERY, stream=True)
    async with AsyncTavilyClient("open-sesame", api_base_url=proxy.url) as client:
        assert_polled(proxy, await client.get_research((await client.research(QUERY))["request_id"]))
        assert_streamed(proxy, b"".join([chunk async for chunk in await client.research(QUERY, stream=True)]))
    assert {seen.headers["Authorization"] for seen in upstream.seen} == {"Bearer held-key"}


@pytest.mark.parametrize("name", [name for name in WIRES if name != "tavily"])
def test_the_front_with_a_held_key(holding, upstream, name):
    proxy = holding(name)
    found = TavilyClient("open-sesame", api_base_url=f"{proxy.url}/tavily/via/{name}").search(QUERY)
    assert_hits(proxy, found["results"], "url", "content", SHOPS[:1] if name == "serpapi" else SHOPS)
    (seen,) = upstream.seen
    sent = f"{seen.path} {seen.headers} {seen.body}"
    assert (seen.path.split("/")[1], "held-key" in sent, "open-sesame" in sent) == (name, True, False)


async def test_the_front_by_setting_needs_no_key_for_searxng(start_proxy):
    proxy = start_proxy(tavily_via="searxng")
    async with AsyncTavilyClient(api_base_url=proxy.url) as client:
        assert_hits(proxy, (await client.search(QUERY, max_results=2))["results"], "url", "content", SHOPS[:2])


@pytest.mark.parametrize(
    ("status", "error"), [(400, BadRequestError), (401, InvalidAPIKeyError), (429, UsageLimitExceededError)]
)
def test_another_providers_errors_become_tavilys(proxy, upstream, status, error):
    upstream.reply({"message": "Serper says no", "statusCode": status}, status)
    with pytest.raises(error, match="Serper says no"):
        TavilyClient("serper-key", api_base_url=f"{proxy.url}/tavily/via/serper").search(QUERY)
    assert upstream.seen[0].headers["X-API-KEY"] == "serper-key"
