"""Workers that are killed, that cannot start, and that are told to stop."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from devices.builders import response
from devices.proxies import COMMAND, Caller, free_port, raw_post, read_answer, wait_until
from devices.upstream import event_stream, http_reply

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.server.process.sockets import listen
from debiasproxy.server.telemetry.stderr import MAX_WAITING_LINES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")


def with_workers(start_process, count, *flags):
    proxy = start_process("--workers", count, *flags)
    wait_until(lambda: proxy.metric("workers") == count and "is serving" in proxy.log, "every worker serves")
    return proxy


def refuses_connections(proxy):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", proxy.port)) != 0


def connections_by_worker(proxy):
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    accepted = {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{proxy.port:04X}")}
    files = ([os.path.realpath(file) for file in Path(f"/proc/{pid}/fd").iterdir()] for pid in proxy.workers())
    return [sum(Path(file).name in accepted for file in own) for own in files]


def test_workers_share_load_links_and_metrics_and_are_replaced(start_process, store_location):
    proxy = with_workers(start_process, 2, "--store", store_location)
    first = proxy.workers()
    with ExitStack() as stack:
        connections = [stack.enter_context(proxy.send_raw(raw_post())) for _ in range(100)]
        links = {read_answer(each).json["results"][0]["url"] for each in connections}
        assert min(connections_by_worker(proxy)) >= 25  # by chance, fewer comes once in five million runs
    assert (len(first), len(links), proxy.metric("requests_total", route="/search")) == (2, 1, 100)

    for pid in first:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: len(proxy.workers() - first) == 2 and proxy.metric("workers") == 2, "both are replaced")
    assert proxy.call(*links).status == 302
    assert links == {proxy.first_link()}
    assert (proxy.metric("requests_total", route="/search"), proxy.metric("worker_deaths_total")) == (101, 2)

    proxy.process.kill()
    wait_until(lambda: refuses_connections(proxy), "the workers follow their parent")


def test_a_second_proxy_cannot_join_the_workers_port(cleanup):
    first = cleanup(listen(Settings(port=0), for_workers=True))
    with pytest.raises(InputError, match="is in use"):
        listen(Settings(port=first.main.getsockname()[1]), for_workers=True)


def test_a_worker_that_cannot_start_is_reported_and_none_left_ends_the_proxy(start_process, tmp_path):
    folder = tmp_path / "store"
    proxy = with_workers(start_process, 2, "--store", folder / "links.db")
    one, other = proxy.workers()
    folder.rename(tmp_path / "moved")
    folder.mkdir()
    (folder / "links.db").write_bytes(b"not a database" * 100)

    os.kill(one, signal.SIGKILL)
    wait_until(lambda: "trying again in 0.8 s" in proxy.log, "it pauses for longer")
    assert re.search(r"a worker cannot start: .*links\.db", proxy.log)
    assert {proxy.search(profile="off").status for _ in range(20)} == {200}
    assert proxy.metric("workers") == 1

    os.kill(other, signal.SIGKILL)
    assert proxy.process.wait(30) == 2
    assert "error: no worker is left" in proxy.log


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_searches_streams_and_uploads_finish(start_process, upstream, workers):
    release = threading.Event()
    word = b'data: {"choices": [{"delta": {"content": "Tea."}}]}\n\n'
    stream = event_stream(b": hello\n\n", None, word, b"data: [DONE]\n\n", wait=release)
    upstream.script = lambda seen, handler: (
        stream(seen, handler) if seen.json.get("stream") else release.wait(30) and http_reply(response())
    )
    proxy, late = with_workers(start_process, workers), raw_post()
    with (
        proxy.send_raw(b"") as idle,
        proxy.send_raw(raw_post()) as waiting,
        proxy.send_raw(raw_post("/p/mask/research", input="tea", stream=True)) as streaming,
        proxy.send_raw(late[:-5]) as sending,
    ):
        wait_until(lambda: len(upstream.seen) == 2 and proxy.metric("in_flight") == 3, "all three are under way")
        proxy.process.terminate()
        wait_until(lambda: refuses_connections(proxy), "it stops listening")
        sending.sendall(late[-5:])
        release.set()
        for answer in read_answer(waiting), read_answer(sending):
            assert (answer.json["results"][0]["title"], answer.headers["Connection"]) == ("Steel kettle", "close")
        events = read_answer(streaming).body
        assert b"Tea." in events
        assert events.endswith(b"data: [DONE]\n\n")
        assert proxy.process.wait(20) == 0
        assert idle.recv(1) == b""
    assert "Traceback" not in proxy.log


def test_a_stderr_that_nobody_reads_costs_log_lines_and_no_answer(tmp_path):
    proxy, batch = Caller(free_port()), 100
    command = [*COMMAND, "serve", "--port", str(proxy.port), "--profile", "off", "--store", tmp_path / "links.db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            wait_until(proxy.is_alive, "the proxy answers")
            with proxy.send_raw(b"") as connection, connection.makefile("rb") as answers:
                for _ in range((MAX_WAITING_LINES + 2000) // batch):
                    connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n" * batch)
                    for _ in range(batch):
                        assert next(line for line in answers if b" 200 OK" in line)
            assert proxy.metric("log_lines_dropped_total") > 0
            assert b"is serving" in process.stderr.readline()
            assert {json.loads(process.stderr.readline())["route"] for _ in range(2000)} == {"/healthz"}
            process.terminate()
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_the_counters_to_alert_on_start_at_zero(start_process):
    proxy = start_process("--workers", 2)
    assert proxy.search().status == 200
    lines = proxy.call("/metrics").body.decode().splitlines()
    for name in "worker_deaths", "refused", "store_errors", "unresolved":
        assert {line.split()[-1] for line in lines if line.startswith(f"debiasproxy_{name}_total")} == {"0.0"}
