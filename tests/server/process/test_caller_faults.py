"""Callers that hang up, drip, say nothing or never read. None keeps a slot or a socket."""

import http.client
import os
import select
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from devices.builders import hit, response
from devices.proxies import raw_post, read_answer, wait_until
from devices.upstream import event_stream, http_reply

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="counts open files in /proc")
LARGE = http_reply(response(hit(raw_content="tea " * 5_000_000)), headers={"Connection": "close"})


@pytest.fixture
def hung_up_on(upstream):
    """Scripts the search API by query. The list gets an entry for each wait that the proxy ends."""
    ended = []

    def script(seen, handler):
        if seen.json["query"] == "large":
            return LARGE
        if seen.json["query"] == "kettle":
            return http_reply(response(), headers={"Connection": "close"})
        if seen.json.get("stream"):
            event_stream(b": hello\n\n", None)(seen, handler)
        with suppress(ConnectionError):
            handler.connection.recv(1)
        return ended.append(seen.path)

    upstream.script = script
    return ended


def test_callers_that_hang_up_free_what_they_held(start_process, upstream, hung_up_on):
    proxy = start_process()
    assert proxy.search().status == 200
    files = proxy.open_files()
    with (
        proxy.send_raw(raw_post()[:20]),
        proxy.send_raw(raw_post()[:-5]),
        proxy.send_raw(raw_post(query="silent")),
        proxy.send_raw(raw_post("/p/mask/research", query="silent", stream=True)) as streaming,
        proxy.send_raw(raw_post("/p/off/search", query="large")) as reading,
    ):
        assert streaming.recv(12) == reading.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: len(upstream.seen) == 4 and proxy.metric("in_flight") == 4, "each holds a slot")
    wait_until(lambda: proxy.metric("in_flight") == 0 and proxy.open_files() <= files, "all is freed", 10)
    wait_until(lambda: sorted(hung_up_on) == ["/research", "/search"], "the search API is let go", 10)
    assert proxy.metric("requests_total", route="/search", status=499) == 1
    assert proxy.search().status == 200
    assert "Traceback" not in proxy.log


def test_callers_that_dawdle_are_dropped(start_process, hung_up_on):
    proxy = start_process(env=os.environ | {"DEBIASPROXY_CALLER_TIMEOUT": "1", "DEBIASPROXY_IDLE_TIMEOUT": "1"})
    assert proxy.search().status == 200
    files, done = proxy.open_files(), threading.Event()
    with ExitStack() as stack:
        silent, head, body, kept_alive, not_reading, patient = (
            stack.enter_context(proxy.send_raw(start))
            for start in (
                b"",
                b"POST /search HTTP/1.1\r\nX-Long: ",
                b"POST /search HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n",
                raw_post(),
                raw_post("/p/off/search", query="large"),
                raw_post(query="silent"),
            )
        )

        def drip():
            while not done.wait(0.05):
                for connection in head, body:
                    with suppress(OSError):
                        connection.send(b"a")

        threading.Thread(target=drip, daemon=True).start()
        stack.callback(done.set)
        assert read_answer(kept_alive).status == 200
        late = read_answer(body)
        assert (late.status, late.error) == (408, "the request's body did not arrive within 1 s")
        for connection in silent, head, kept_alive:
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert not_reading.recv(12) == b"HTTP/1.1 200"
        # Only the one that waits for a slow search API stays, with its connection to that.
        wait_until(lambda: proxy.metric("in_flight") == 1 and proxy.open_files() <= files + 2, "all are dropped", 20)
        assert not select.select([patient], [], [], 0)[0]
    assert "Traceback" not in proxy.log


def test_a_caller_that_reads_slowly_gets_its_whole_answer(start_proxy, hung_up_on):
    proxy = start_proxy(caller_timeout=1.5)
    with proxy.send_raw(raw_post("/p/off/search", query="large")) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        body = b""
        for _ in range(40):
            body += answer.read(25_000)
            time.sleep(0.1)
        assert LARGE.endswith(b"\r\n\r\n" + body + answer.read())


def test_a_caller_that_expects_100_continue_gets_it(proxy):
    head, _, body = raw_post().partition(b"\r\n\r\n")
    with proxy.send_raw(head + b"\r\nExpect: 100-continue\r\n\r\n") as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert read_answer(connection).status == 200
