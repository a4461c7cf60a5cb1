"""What a failed request held is freed, however large it was and however few objects it made."""

import asyncio
import gc
import socket
import sys
import threading
import weakref

import pytest
from devices.builders import hit, response
from devices.proxies import raw_post, wait_until
from devices.upstream import http_reply

from debiasproxy.server.process import tuning

TIMES = 60
PADDING = "a" * 1_000_000
LARGE = http_reply(response(hit(raw_content=PADDING)))


def unreadable_request(proxy, upstream):
    assert proxy.call("/p/mask/search", PADDING.encode()).status == 400


def unreadable_request_passed_on(proxy, upstream):
    assert proxy.call("/p/off/search", PADDING.encode()).status == 200


def request_cut_short(proxy, upstream):
    with proxy.send_raw(raw_post(padding=PADDING)[:-5]) as connection:
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)


def caller_gone_before_the_answer(proxy, upstream):
    asked, gone, answered = threading.Event(), threading.Event(), proxy.metric("requests_total", route="/search")
    upstream.script = lambda seen, handler: (asked.set(), gone.wait(30), LARGE)[-1]
    with proxy.send_raw(raw_post("/p/off/search")) as connection:
        assert asked.wait(30)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    gone.set()
    wait_until(lambda: proxy.metric("requests_total", route="/search") > answered, "it is over")


def answer_cut_short(proxy, upstream):
    upstream.script = lambda seen, handler: handler.wfile.write(LARGE[:-5]) and None
    assert proxy.search().status == 502


def unreadable_answer(proxy, upstream):
    upstream.script = lambda seen, handler: http_reply(PADDING.encode())
    assert proxy.search().status == 502


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory in /proc")
def test_failed_requests_do_not_pile_up(start_process, upstream):
    proxy, growth = start_process(), {}
    for fault in (
        unreadable_request,
        unreadable_request_passed_on,
        request_cut_short,
        caller_gone_before_the_answer,
        answer_cut_short,
        unreadable_answer,
    ):
        before = proxy.peak_megabytes()
        for _ in range(TIMES):
            fault(proxy, upstream)
        growth[fault.__name__] = proxy.peak_megabytes() - before
    assert {name: megabytes for name, megabytes in growth.items() if megabytes > TIMES / 3} == {}


async def test_cycles_are_collected_when_nothing_else_would_start_the_collector(monkeypatch):
    class Cycle:
        pass

    monkeypatch.setattr(tuning, "_SECONDS_BETWEEN_COLLECTIONS", 0.01)
    cycle, freed = Cycle(), asyncio.Event()
    cycle.itself = cycle
    weakref.finalize(cycle, freed.set)
    gc.collect()  # which moves it to the oldest generation
    gc.disable()
    del cycle
    collecting = asyncio.create_task(tuning.collect_regularly())
    try:
        assert not freed.is_set()
        await asyncio.wait_for(freed.wait(), 30)
    finally:
        collecting.cancel()
        gc.enable()
