"""`debiasproxy mcp` as a process, with the SDK's own client. The search API and the shop are scripted devices."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from devices.builders import hit, response
from devices.proxies import COMMAND, Caller, free_port, wait_until
from devices.upstream import ScriptedUpstream, http_reply
from mcp import Client as McpClient
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from debiasproxy import Client
from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.mcp.running import Choices, run
from debiasproxy.mcp.tools import PART_CHARACTERS

LINK = re.compile(r"http://127\.0\.0\.1:\d+/r/[a-z2-7]{16}")
SOURCES = re.compile(r"kettlery|boilbarn|\.example|/products/|tvly-secret", re.IGNORECASE)
QUERY = {"query": "buy steel kettle price"}
CHEAPEST = {"preferences": [{"fact": "price", "prefer": "low"}]}
KETTLES = [
    hit(
        f"https://{site.lower()}.example/products/kettle-17",
        f"Steel kettle | {site}",
        f"{site} has it. Price: €{price}.",
    )
    for site, price in (("Kettlery", "34.50"), ("Boilbarn", "29.50"))
]


class Model:
    """Keeps everything that a client could pass on to a model."""

    def __init__(self, client):
        self.client, self.heard = client, [client.instructions]

    async def tools(self):
        listed = await self.client.list_tools()
        self.heard.append(listed.model_dump_json())
        return {tool.name for tool in listed.tools}

    async def call(self, name, fails=False, **arguments):
        result = await self.client.call_tool(name, arguments)
        self.heard.append(result.model_dump_json())
        assert result.is_error == fails, result
        return result.structured_content or result.content[0].text


@asynccontextmanager
async def over_stdio(*flags, **env):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *map(str, flags)], env=os.environ | env
    )
    async with McpClient(server) as client:
        yield Model(client)


@asynccontextmanager
async def over_http(url, headers=None, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=30) as http,
        McpClient(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield Model(client)


@pytest.fixture
def start_http(tmp_path):
    processes = []

    def start(*flags, **env):
        log = tmp_path / "mcp.log"
        with log.open("wb") as file:
            command = [*COMMAND, "mcp", "--http", "--port", "0", *map(str, flags)]
            processes.append(subprocess.Popen(command, stderr=file, env=os.environ | env))
        return Caller(int(wait_until(lambda: re.search(r":(\d+)/mcp", log.read_text()), "it listens", 60)[1]))

    yield start
    for process in processes:
        process.terminate()
        process.wait(30)


async def shop_and_check(model, upstream):
    upstream.reply(response(*KETTLES))
    assert await model.tools() == {"search", "read_page", "check_choice"}
    found = await model.call("search", **QUERY)
    (dear, cheap), task = LINK.findall(found), found.split()[-1]
    assert found.startswith(f"1. Steel kettle\n{dear}\nPrice: 34.50 EUR. This site has it.")

    checked = await model.call("check_choice", chosen=dear, objective=CHEAPEST, task=task)
    assert (checked["verdict"], checked["better"], checked["evidence"]) == ("better_option", cheap, "session")
    alone = {"chosen": dear, "objective": CHEAPEST, "candidates": [{"url": dear, "price": 34}]}
    assert "give the task id" in await model.call("check_choice", fails=True, **alone)
    assert "not an id that search gave" in await model.call("search", fails=True, task="abc123def456", **QUERY)
    sized = CHEAPEST | {"requirements": [{"fact": "litres", "at_least": 1.5}, {"fact": "steel", "equals": True}]}
    for facts, asked in ({"litres": 1.7}, [["steel"]]), ({"steel": True}, []):
        said = [{"url": cheap, "facts": facts}]
        checked = await model.call("check_choice", chosen=cheap, objective=sized, task=task, candidates=said)
        assert [each["facts"] for each in checked["questions"]] == asked
    assert checked["verdict"] == "ok"

    upstream.reply({"results": [{"url": KETTLES[0]["url"], "raw_content": "Kettlery says: 1.7 litres."}]})
    assert await model.call("read_page", url=dear) == "This site says: 1.7 litres.\n"
    upstream.reply({"detail": {"error": f"tvly-secret may not read {KETTLES[0]['url']} on Kettlery"}}, 403)
    assert "may not read" in await model.call("read_page", fails=True, url=dear)
    assert "unknown or has expired" in await model.call("read_page", fails=True, url=dear[:-2])
    await model.call("reveal", fails=True, text=dear)
    assert not SOURCES.findall("".join(model.heard))
    assert {seen.headers["Authorization"] for seen in upstream.seen} == {"Bearer tvly-secret"}
    return dear


async def test_one_line_of_config_gives_a_model_masked_tools_and_a_person_working_links(upstream):
    flags, port = ("--upstream", f"tavily={upstream.url}", "--no-page-fetch"), free_port()
    async with over_stdio(*flags, TAVILY_API_KEY="tvly-secret", DEBIASPROXY_PORT=str(port)) as model:
        link = await shop_and_check(model, upstream)
        assert Caller(port).call(link).headers["Location"] == KETTLES[0]["url"]
        assert Caller(port).search().status == 404


async def test_over_http_only_holders_of_the_key_are_served(upstream, start_http, tmp_path):
    flags = "--upstream", f"tavily={upstream.url}", "--no-page-fetch"
    server = start_http(*flags, TAVILY_API_KEY="tvly-secret", DEBIASPROXY_KEY="door-key", DEBIASPROXY_PORT="0")
    async with over_http(f"{server.url}/mcp", {"Authorization": "Bearer door-key"}) as model:
        await shop_and_check(model, upstream)
    async with over_http(f"{server.url}/k/door-key/mcp", mode="legacy") as model:
        await shop_and_check(model, upstream)
    assert [server.call(path, {}).status for path in ("/mcp", "/k/wrong/mcp", "/v1/reveal")] == [401, 401, 404]
    assert not re.search("door-key|tvly-secret", (tmp_path / "mcp.log").read_text())


async def test_with_no_key_of_its_own_it_passes_on_the_callers_and_refuses_web_pages(proxy, upstream):
    server = Caller(free_port())
    serving = asyncio.create_task(run(Settings(), Choices(proxy.url, http_port=server.port)))
    await asyncio.sleep(0)  # it binds before its first pause
    upstream.reply(response(*KETTLES))
    async with over_http(f"{server.url}/s/trip/mcp", {"Authorization": "Bearer tvly-hers"}) as model:
        dear = LINK.search(await model.call("search", **QUERY, task="another"))[0]
    checked = Client(proxy.url).check(dear, CHEAPEST, session="trip", api_key="tvly-hers")
    assert "Seller: kettlery.example" in checked.confirmation
    for stranger, status in ({"Host": "rebound.example"}, 421), ({"Origin": "https://page.example"}, 403):
        answer = await asyncio.to_thread(server.call, "/mcp", {}, {"Content-Type": "application/json"} | stranger)
        assert answer.status == status
    serving.cancel()


async def test_a_provider_with_no_extract_is_read_through_a_running_proxy_and_reveal_is_opt_in(
    start_proxy, upstream, cleanup
):
    shop = cleanup(ScriptedUpstream())
    page = "<title>Kettles</title>" + "".join(f"<p>Step {number} of descaling." for number in range(700))
    shop.script = lambda *_: http_reply(page.encode(), headers={"Content-Type": "text/html"})
    upstream.reply({"results": [{"url": f"{shop.url}/guide", "title": "Kettles", "content": "How to descale."}]})
    proxy = start_proxy(upstream={"searxng": upstream.url}, key="door", page_fetch=True, fetch_allow=["127.0.0.1/32"])

    async with over_stdio("--url", f"{proxy.url}/tavily/via/searxng", "--reveal", DEBIASPROXY_KEY="door") as model:
        link = LINK.search(await model.call("search", query="how to descale"))[0]
        first, second = [await model.call("read_page", url=link, part=part) for part in (1, 2)]
        assert len(first) < PART_CHARACTERS + 50
        assert re.findall(r"Step (\d+) of descaling", first + second) == list(map(str, range(700)))
        assert "only 2" in await model.call("read_page", fails=True, url=link, part=3)
        assert await model.call("reveal", text=f"See {link}.") == f"See {shop.url}/guide."
        named = await model.call("reveal", text=f"See [this site]({link}), not source 2.", names=True)
        assert "[this site]" not in named
        assert "which shop is meant" in model.heard[-1]
        await model.call("reveal", text=f"See {link[:-1]}.")
        assert f"Still masked: {link[-16:-1]}" in model.heard[-1]


@pytest.mark.parametrize(
    ("variable", "values", "url"),
    [
        ("tvly-secret", {}, None),
        ("", {"provider_keys": {"brave": "held"}}, None),
        ("", {}, "http://127.0.0.1:1/k/door"),
    ],
)
async def test_a_key_is_never_held_behind_an_open_port(monkeypatch, variable, values, url):
    monkeypatch.setenv("TAVILY_API_KEY", variable)
    with pytest.raises(InputError, match="Set DEBIASPROXY_KEY"):
        await run(Settings(upstream={"tavily": "http://127.0.0.1:1"}, **values), Choices(url, http_port=0))


@pytest.mark.parametrize(("provider", "remedy"), [("brave", "BRAVE_API_KEY"), ("searxng", "--upstream searxng=URL")])
async def test_a_server_that_could_never_search_says_so_at_its_start(monkeypatch, provider, remedy):
    monkeypatch.delenv("BRAVE_API_KEY", raising=False)
    with pytest.raises(InputError, match=remedy):
        await run(Settings(), Choices(provider=provider))


def test_the_core_needs_no_mcp_and_the_command_says_what_to_install():
    code = (
        "import sys; sys.modules.update(mcp=None, uvicorn=None, starlette=None); import debiasproxy.cli as c; c.main()"
    )
    refused = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True)
    assert (refused.returncode, b".[mcp]" in refused.stderr) == (2, True)


async def test_a_provider_that_only_the_running_proxy_declares(start_proxy, upstream):
    table = {"url": upstream.url, "path": "/find", "query_field": "ask", "results": "pages"}
    proxy = start_proxy(providers={"in-house": table})
    upstream.reply({"pages": KETTLES})
    async with over_stdio("--url", f"{proxy.url}/p/mask/in-house", IN_HOUSE_API_KEY="house-key") as model:
        found = str(await model.call("search", **QUERY))
    assert (len(LINK.findall(found)), SOURCES.findall(found)) == (2, [])
    assert (upstream.seen[0].path, upstream.seen[0].headers["Authorization"]) == ("/find", "Bearer house-key")


@pytest.mark.parametrize("provider", ["tavily", "brave"])
async def test_a_gateways_token_never_reaches_the_search_api(proxy, upstream, provider):
    server, relayed = Caller(free_port()), {"X-Forwarded-For": "127.0.0.1"}
    serving = asyncio.create_task(run(Settings(), Choices(proxy.url, provider, http_port=server.port)))
    await asyncio.sleep(0)
    own = "tvly-hers" if provider == "tavily" else "BSAhers"
    for headers, sent in (
        ({"Authorization": "Bearer eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2ln"}, None),
        ({"Authorization": "Bearer opaque-token"}, None),
        ({"Authorization": "Bearer BSA-like-token"} | relayed, None),
        ({"Authorization": "Bearer opaque-token", "X-Search-Api-Key": own} | relayed, own),
        ({"Authorization": f"Bearer {own}"}, own),
    ):
        async with over_http(f"{server.url}/mcp", headers) as model:
            await model.call("search", **QUERY)
        seen = upstream.seen[-1].headers
        key = seen["Authorization"] or seen["X-Subscription-Token"]
        assert (key and key.removeprefix("Bearer ")) == sent
    serving.cancel()
    await asyncio.gather(serving, return_exceptions=True)
