"""Answers that arrive as server-sent events."""

import asyncio
import http.client
import json
import threading

import pytest
from devices.builders import MASKED_LINK, PUBLIC_URL, built_in_rules, without_links
from devices.upstream import event_stream, http_reply
from devices.wire import QUERY, SHOPS, exa, names_in
from tavily import TavilyClient

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.search.stream import masked_events
from debiasproxy.stages.context import Context
from debiasproxy.text.sse import EventParser

SOURCES = [{"url": url, "title": title} for url, title, _ in SHOPS]
SOURCES.append({"url": "https://www.bhphotovideo.com/c/1", "title": "Kettles | B&H Photo Video"})
REPORT = f"Thé ☕ is at B&H Photo Video today. See [the\nsteel one]({SHOPS[0][0]}).\nBrewhaven sells glass."
MASKED = "Thé ☕ is at [a source](LINK) today. See [the\nsteel one](LINK).\n[A source](LINK) sells glass."
DONE = b"event: done\n\n"


def event(value):
    return b"data: " + json.dumps(value, ensure_ascii=False).encode() + b"\n\n"


def delta(**fields):
    return event({"object": "chat.completion.chunk", "choices": [{"delta": {"role": "assistant", **fields}}]})


FOUND = delta(tool_calls={"type": "tool_response", "tool_response": [{"name": "WebSearch", "sources": SOURCES}]})


def documents(stream):
    return [json.loads(line[6:]) for line in stream.split(b"\n") if line.startswith(b"data: {")]


def content(stream):
    return MASKED_LINK.sub("LINK", "".join(values_at(documents(stream), "choices.delta.content")))


async def masked(*chunks):
    context = Context(BUILT_IN["mask"], built_in_rules(), LinkMinter(b"test", PUBLIC_URL))

    async def edit(document, learnt):
        results = read_results(document, PROVIDERS["tavily"].endpoints["/research"], "kettles", {})
        results.earlier = learnt
        run_pipeline(results, context)
        return any(hit.is_result for hit in results.hits)

    async def source():
        for chunk in chunks:
            yield chunk

    return b"".join([piece async for piece in masked_events(source(), edit)])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_reads_the_same_wherever_its_bytes_are_cut(line_end):
    stream = b"\xef\xbb\xbf" + delta(content=REPORT) + b": ping\n\ndata: a\ndata:b\nid: 7\n\nevent: done"
    stream = stream.replace(b"\n", line_end)
    expected = [delta(content=REPORT), b": keep-alive\n\n", b"data: a\ndata: b\n\n", DONE]
    for cut in range(len(stream) + 1):
        parser = EventParser()
        events = parser.feed(stream[:cut]) + parser.feed(stream[cut:]) + parser.close()
        assert [each.encode() for each in events] == expected, cut


def test_a_stream_is_masked_when_it_comes_byte_by_byte():
    stream = FOUND + delta(content=REPORT) + delta(sources=SOURCES) + DONE
    assert asyncio.run(masked(*(bytes([byte]) for byte in stream))) == asyncio.run(masked(stream))


@pytest.mark.parametrize("start", [FOUND, b""], ids=["sources first", "sources last"])
def test_a_report_reads_the_same_wherever_its_text_is_cut(start):
    async def check():
        cuts = [[REPORT[:cut], REPORT[cut:]] for cut in range(len(REPORT))]
        for pieces in *cuts, list(REPORT):
            stream = await masked(start, *(delta(content=each) for each in pieces), delta(sources=SOURCES), DONE)
            assert (content(stream), names_in(stream)) == (MASKED, []), pieces
            assert "sources" in documents(stream)[-1]["choices"][0]["delta"]
            assert stream.endswith(DONE)

    asyncio.run(check())


def test_structured_content_waits_for_its_sources():
    stream = asyncio.run(masked(delta(content={"best": "It is at Kettlery."}), delta(sources=SOURCES), DONE))
    assert without_links(documents(stream)[0]["choices"][0]["delta"]["content"]["best"]) == "It is at a source."


def test_text_flows_before_the_stream_ends_and_its_links_already_work(proxy, upstream):
    go_on = threading.Event()
    upstream.script = event_stream(FOUND, delta(content=REPORT), None, DONE, wait=go_on)
    connection = http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=20)
    connection.request("POST", "/research", json.dumps({"input": "kettles", "stream": True}))
    response, early = connection.getresponse(), b""
    while b"steel one" not in early:
        early += response.readline()
    assert proxy.reveal(MASKED_LINK.findall(early.decode())[-1])["text"] == SHOPS[0][0]
    go_on.set()
    assert (response.headers["X-Debiasproxy-Profile"], content(early + response.read())) == ("full", MASKED)
    connection.close()


def test_tavilys_client_reads_the_stream_and_off_leaves_it_alone(proxy, upstream):
    pieces = FOUND, delta(content=REPORT), delta(sources=SOURCES), DONE
    upstream.script = event_stream(*pieces)
    streams = [
        b"".join(TavilyClient("key", api_base_url=f"{proxy.url}/p/{name}").research("kettles", stream=True))
        for name in ("full", "off")
    ]
    assert (content(streams[0]), streams[1]) == (MASKED, b"".join(pieces))


def test_exas_citations_come_last_and_get_prices(proxy, upstream):
    ending = event({"choices": [{"delta": {"content": "haven."}, "finish_reason": "stop"}]})
    pieces = delta(content="Buy it from Brew"), ending, event({"citations": exa()["results"]}), b"data: [DONE]\n\n"
    upstream.script = event_stream(*pieces)
    stream = proxy.call("/exa/answer", {"query": QUERY, "stream": True}).body
    text, finish, cited = documents(stream)
    assert (content(stream), names_in(cited["citations"])) == ("Buy it from [a source](LINK).", [])
    assert [each["choices"][0]["finish_reason"] for each in (text, finish)] == [None, "stop"]
    assert cited["citations"][0]["text"].startswith("Price: $24.99.")
    assert stream.endswith(b"data: [DONE]\n\n")


@pytest.mark.parametrize(
    ("failure", "words"),
    [(None, "cut or malformed"), (b"data: Kettlery {\n\n", "not a JSON object"), (event({"error": "busy"}), "busy")],
)
def test_a_broken_stream_ends_in_an_error_and_lets_nothing_slip(proxy, upstream, failure, words):
    upstream.script = event_stream(delta(content="Kettlery sells it.\n"), failure)
    stream = proxy.call("/research", {"input": "kettles", "stream": True}).body
    assert (names_in(stream), words in documents(stream)[-1]["error"]) == ([], True)


def test_a_stream_has_the_same_limit_as_a_body(start_proxy, upstream):
    upstream.script = event_stream(*[delta(content="tea ")] * 50)
    stream = start_proxy(max_response_bytes=1000).call("/exa/search", {"query": "tea", "stream": True}).body
    assert "max_response_bytes" in documents(stream)[-1]["error"]["message"]


@pytest.mark.parametrize("profile", ["off", "full"])
def test_a_held_key_is_not_echoed_by_a_failure_under_a_200(start_proxy, upstream, profile):
    proxy = start_proxy(key="own", provider_keys={"exa": (held := "0123456789abcdef-held")})
    for script in event_stream(event({"error": held})), lambda *_: http_reply({"error": held}):
        upstream.script = script
        body = proxy.call(f"/k/own/p/{profile}/exa/answer", {"query": "tea", "stream": True}).body
        assert b'"[the proxy\'s provider key]"' in body
