"""Many callers at once: up to the limit all are served, and past it they are told so."""

import asyncio
import os
import sys
import threading
from contextlib import ExitStack

import pytest
from devices.builders import response
from devices.proxies import COMMAND, raw_post, read_answer, wait_until
from devices.upstream import http_reply

from debiasproxy.server.process import limits

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets limits on open files")
CALLERS = 2000


def under_ulimit(flags):
    return ["sh", "-c", f'ulimit {flags} && exec "$@"', "sh", *COMMAND]


@pytest.fixture
def many_files():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 2 * CALLERS + 500:
        pytest.skip("needs a higher hard limit on open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


async def test_2000_callers_wait_on_a_slow_search_api_and_all_are_served(start_process, many_files):
    reply, all_waiting = http_reply(response(), headers={"Connection": "close"}), asyncio.Barrier(CALLERS)

    async def answer_slowly(reader, writer):
        await reader.readuntil(b"}")
        await asyncio.gather(asyncio.sleep(1.5), all_waiting.wait())
        writer.write(reply)
        writer.close()

    async def search():
        reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
        writer.write(raw_post().replace(b"Host:", b"Connection: close\r\nHost:"))
        answer = await reader.read()
        writer.close()
        return answer[:12], b'"title":"Steel kettle"' in answer

    async with await asyncio.start_server(answer_slowly, "127.0.0.1", 0, backlog=CALLERS) as api:
        url = f"http://127.0.0.1:{api.sockets[0].getsockname()[1]}"
        proxy = start_process(url=url, command=under_ulimit("-Sn 1024"))
        async with asyncio.timeout(90):
            answers = await asyncio.gather(*(search() for _ in range(CALLERS)))
    assert set(answers) == {(b"HTTP/1.1 200", True)}


def test_past_the_limit_callers_get_a_503_and_nothing_is_billed(start_process, upstream):
    proxy = start_process("--upstream", f"serper={upstream.url}", env=os.environ | {"DEBIASPROXY_MAX_IN_FLIGHT": "3"})
    link, release = proxy.first_link(), threading.Event()
    upstream.script = lambda seen, handler: release.wait(30) and http_reply(response())
    with ExitStack() as stack:
        stack.callback(release.set)
        waiting = [stack.enter_context(proxy.send_raw(raw_post())) for _ in range(3)]
        wait_until(lambda: len(upstream.seen) == 4, "three are under way")

        refused = proxy.search(), proxy.call("/serper/search", {"q": "tea"}), proxy.call("/v1/reveal", {"text": ""})
        assert {(answer.status, answer.headers["Retry-After"]) for answer in refused} == {(503, "1")}
        assert "limit of 3 requests" in refused[0].error
        assert "max_in_flight" in refused[1].json["message"]
        assert [proxy.call(path).status for path in ("/healthz", "/readyz", link)] == [200, 200, 302]
        assert (proxy.metric("in_flight"), proxy.metric("refused_total"), len(upstream.seen)) == (3, 3, 4)

        release.set()
        assert [read_answer(each).status for each in waiting] == [200] * 3
    assert proxy.search().status == 200


def test_the_limits_fit_the_hard_limit_on_open_files(start_process):
    proxy = start_process(command=under_ulimit("-n 256"))
    assert "with a limit of 256 open files, max_in_flight is 32" in proxy.log
    assert proxy.metric("max_in_flight") == 32
    with ExitStack() as stack:
        silent = [stack.enter_context(proxy.send_raw(b"")) for _ in range(400)]
        assert proxy.search().status == 200
        assert silent[0].recv(1) == b""


def test_callers_without_the_key_take_no_slot(start_proxy, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNAUTHENTICATED", 3)
    proxy = start_proxy(key="the-proxys-own-key", max_in_flight=1)
    head, _, body = raw_post(api_key="the-proxys-own-key").partition(b"\r\n\r\n")
    head += b"\r\nExpect: 100-continue\r\n\r\n"
    with ExitStack() as stack:
        strangers = [stack.enter_context(proxy.send_raw(head)) for _ in range(3)]
        assert {each.recv(100) for each in strangers} == {b"HTTP/1.1 100 Continue\r\n\r\n"}
        refused = read_answer(stack.enter_context(proxy.send_raw(head)))
        assert (refused.status, "shown no key" in refused.error) == (503, True)
        assert proxy.search(headers={"X-Debiasproxy-Key": "the-proxys-own-key"}).status == 200
        for each, sent, status in zip(strangers, (body, body.replace(b"own", b"bad")), (200, 401), strict=False):
            each.sendall(sent)
            assert read_answer(each).status == status
        assert stack.enter_context(proxy.send_raw(head)).recv(100).startswith(b"HTTP/1.1 100")
