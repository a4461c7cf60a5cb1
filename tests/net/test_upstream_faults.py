"""A search API that resets, drips, or sends far more than it seems to."""

import json
import os
import socket
import struct
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import brotli
import pytest
from devices.builders import hit, response
from devices.proxies import raw_post, read_answer, wait_until
from devices.upstream import http_reply

from debiasproxy.search import answers
from debiasproxy.server.process.limits import MAX_LARGE_ANSWERS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory in /proc")
WHOLE = http_reply(response())
HEAD = WHOLE.index(b"\r\n\r\n") + 4


def bomb(encoding, megabytes=256):
    spaces = b" " * 2**20
    if encoding == "br":
        packer = brotli.Compressor(quality=2)
        return b"".join(packer.process(spaces) for _ in range(megabytes)) + packer.finish()
    packer = zlib.compressobj(wbits=31 if encoding == "gzip" else 15)
    first, again = (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * (megabytes - 1)  # with no end, which the proxy must never come near


def test_resets_and_drips_end_in_an_error_and_the_next_search_works(start_process, upstream):
    def script(seen, handler):
        fault, _, sent = seen.json["query"].partition(" ")
        handler.wfile.write(WHOLE[: int(sent or 0)])
        if fault == "reset":
            handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            socket.close(handler.connection.detach())
        while fault == "drip" and not upstream.closing.wait(0.05):
            handler.wfile.write(b"a")
        return WHOLE if fault == "kettle" else None

    upstream.script = script
    proxy = start_process(env=os.environ | {"DEBIASPROXY_UPSTREAM_TIMEOUT": "2"})
    cases = {"reset 0": 502, "reset 30": 502, f"reset {len(WHOLE) - 9}": 502, "drip 40": 504, f"drip {HEAD}": 504}
    with ThreadPoolExecutor(len(cases)) as pool:
        answers = list(pool.map(proxy.search, cases))
    assert [answer.status for answer in answers] == list(cases.values())
    assert all("search API" in answer.error and b"kettlery" not in answer.body.lower() for answer in answers)
    assert (proxy.search().status, proxy.metric("in_flight")) == (200, 0)


def test_compressed_bombs_are_refused_in_bounded_memory(start_process, upstream):
    bombs = {name: http_reply(bomb(name), headers={"Content-Encoding": name}) for name in ("gzip", "deflate", "br")}
    upstream.script = lambda seen, handler: bombs.get(seen.json["query"], WHOLE)
    proxy = start_process()
    assert proxy.search().status == 200
    before = proxy.peak_megabytes()
    with ThreadPoolExecutor(18) as pool:
        answers = list(pool.map(proxy.search, [*bombs] * 6))
    assert {(answer.status, "max_response_bytes" in answer.error) for answer in answers} == {(502, True)}
    # All at once up to the limit would be 576 MB, and any one of them whole 256 MB.
    assert proxy.peak_megabytes() - before < 250
    assert proxy.search().status == 200


def test_large_answers_take_turns_and_hold_up_no_search(start_proxy, upstream, monkeypatch):
    """The first large answer's editing is held open, in place of one that takes long."""
    large, medium = (response(hit(raw_content="Tea leaves. " * times)) for times in (100_000, 10_000))
    replies = {"large": http_reply(large), "medium": http_reply(medium), "kettle": WHOLE}
    upstream.script = lambda seen, handler: replies[seen.json["query"]]
    release, parse, under_way = threading.Event(), answers.json_or_none, []

    def slowly(body):
        if len(body) > 2**20:
            under_way.append(len(body))
            release.wait(30)
        return parse(body)

    monkeypatch.setattr(answers, "json_or_none", slowly)
    proxy = start_proxy()
    with ExitStack() as stack:
        stack.callback(release.set)
        crawls = [stack.enter_context(proxy.send_raw(raw_post(query="large"))) for _ in range(MAX_LARGE_ANSWERS + 2)]
        wait_until(lambda: under_way and len(upstream.seen) == len(crawls), "one is being edited")
        assert (proxy.search().status, proxy.search("medium").status, len(under_way)) == (200, 200, 1)
        release.set()
        with ThreadPoolExecutor(len(crawls)) as pool:
            bodies = {answer.body for answer in pool.map(read_answer, crawls)}
    assert [json.loads(body)["results"][0]["raw_content"] for body in bodies] == [large["results"][0]["raw_content"]]
