"""A search API that repeats the request, and so its key, in what it answers."""

import json
from urllib.parse import quote

import pytest
from devices.proxies import wait_until
from devices.upstream import event_stream, http_reply

from debiasproxy.search.echoed_keys import _redacted_stream
from debiasproxy.text.redaction import Redactor

LONG, SHORT, ODD = "0123456789abcdef-hush", "hush1", "hush/0123456789+abcdef=="


def echo(status):
    def script(seen, handler):
        url = f"https://api.example{seen.path}"
        hit = {"title": "Kettle", "link": f"https://a.example/?from={quote(url, safe='')}", "snippet": f"See {url}"}
        body = json.dumps({"organic_results": [hit], "request": {"url": url}}).replace("/", r"\/")
        return http_reply(body.encode(), status, {"X-Request-Id": url, "X-RateLimit-For": seen.fields["api_key"]})

    return script


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


@pytest.mark.parametrize("key", [LONG, SHORT, ODD])
def test_an_echoed_key_is_neither_stored_nor_logged(start_proxy, upstream, tmp_path, caplog, key):
    proxy = start_proxy(event_log=tmp_path / "events.jsonl", log_queries=True)
    for profile, status in ("full", 200), ("mask", 400), ("off", 200):
        upstream.script = echo(status)
        answer = proxy.call(f"/s/trip/p/{profile}/serpapi/search?q=kettle&api_key={quote(key, safe='')}")
        assert (answer.status, upstream.seen[-1].fields["api_key"], b"hush" in answer.body) == (status, key, False)
    assert b"api_key=REDACTED" in on_disk(tmp_path)
    assert b"hush" not in on_disk(tmp_path) + caplog.text.encode()


@pytest.mark.parametrize("key", [LONG, SHORT, ODD])
def test_a_held_key_reaches_no_caller(start_proxy, upstream, tmp_path, caplog, key):
    proxy = start_proxy(key="door", provider_keys={"serpapi": key})
    for profile, status in ("full", 200), ("mask", 429), ("off", 200), ("off", 401):
        upstream.script = echo(status)
        answer = proxy.call(f"/k/door/p/{profile}/serpapi/search?q=kettle")
        assert (answer.status, "api.example" in answer.headers["X-Request-Id"]) == (status, True)
        assert b"hush" not in answer.body + answer.headers.as_bytes() + on_disk(tmp_path) + caplog.text.encode()


def test_keys_in_unusual_places_go_too(start_proxy, upstream, tmp_path):
    url = f"https://api.example/?access_token={SHORT}"
    upstream.reply({"results": [{"url": url, "title": "Tea", "content": "Tea"}]}, 200, {f"X-RateLimit-{LONG}": "5"})
    proxy = start_proxy(key="door", provider_keys={"tavily": LONG}, record=tmp_path / "raw.jsonl")
    answer = proxy.call(f"/k/door/search?access_token={SHORT}", {"query": "tea"})
    wait_until(lambda: b"access_token=REDACTED" in (tmp_path / "raw.jsonl").read_bytes(), "it is recorded")
    assert b"hush" not in (answer.headers.as_bytes() + on_disk(tmp_path)).lower()


def test_off_gives_a_caller_its_own_key_back_as_it_came(proxy, upstream):
    upstream.script = echo(200)
    assert LONG.encode() in proxy.call(f"/p/off/serpapi/search?q=kettle&api_key={LONG}").body


def test_a_short_key_that_is_a_word_stays_in_text():
    text = b'{"q": "test", "url": "https://a.example/test?mode=test&api_key=testing", "text": "a test of keys"}'
    assert Redactor(["test"], "X").redact(text) == text
    echoed = b'{"X-Api-Key": "test", "Authorization": "Bearer test", "url": "?auth=test&b"}'
    assert Redactor(["test"], "X", ["auth"]).redact(echoed) == echoed.replace(b"test", b"X")


def events(*texts, end=b"\n\n"):
    return b"".join(b"data: " + json.dumps({"choices": [{"delta": {"content": t}}]}).encode() + end for t in texts)


def text_of(stream):
    lines = (line for line in stream.splitlines() if line.startswith(b"data: {"))
    return "".join(json.loads(line[6:])["choices"][0]["delta"]["content"] for line in lines)


async def through(*chunks):
    async def source():
        for chunk in chunks:
            yield chunk

    return b"".join([chunk async for chunk in _redacted_stream(source(), Redactor([LONG], "X"))])


@pytest.mark.parametrize("end", [b"\n\n", b"\r\n\r\n", b"\r\r"])
async def test_a_stream_loses_its_key_and_nothing_else_wherever_it_is_cut(end):
    stream = events("Costs 0", "1 or 012", f"3, says {LONG}.", "0", end=end) + b": no end"
    for cut in range(len(stream)):
        assert await through(stream[:cut], stream[cut:]) == stream.replace(LONG.encode(), b"X")
    text = f"0é {LONG}{LONG} 01"
    for size in range(1, len(text)):
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        assert text_of(await through(events(*pieces, end=end))) == "0é XX 01"


@pytest.mark.parametrize("profile", ["off", "mask"])
def test_a_streamed_key_is_neither_sent_nor_stored(start_proxy, upstream, tmp_path, profile):
    stream = events(f"See https://api.example/?k={LONG[:-2]}", f"{LONG[-2:]} or {LONG}.")
    upstream.script = event_stream(stream[:-12], stream[-12:])
    proxy = start_proxy(key="door", provider_keys={"exa": LONG})
    body = proxy.call(f"/k/door/p/{profile}/exa/answer", {"query": "tea", "stream": True}).body
    assert text_of(body).endswith(" or [the proxy's provider key].")
    assert b"0123456789" not in body + on_disk(tmp_path)
