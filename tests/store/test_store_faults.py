"""A proxy process that is killed, or whose store fails under it."""

import os
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path

import pytest
from devices.proxies import free_port, wait_until
from store.insides import Inside, ask_redis
from store.searching import assert_fails_closed, assert_resolve, new_links, new_results, new_search

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and prlimit")


def test_every_link_that_was_sent_survives_twenty_kills(start_forked, store_location):
    proxy, received = start_forked(store_location, merge_at=50), {}

    def search_until_it_dies():
        with suppress(OSError, HTTPException):
            while True:
                received.update(new_links(proxy))

    for kill in range(20):
        enough = len(received) + 100 + 10 * kill
        with ThreadPoolExecutor(6) as pool:
            callers = [pool.submit(search_until_it_dies) for _ in range(6)]
            try:
                wait_until(lambda enough=enough: len(received) > enough, "links flow")
            finally:
                proxy.process.kill()
        for caller in callers:
            caller.result()
        proxy.process.join()
        proxy.start()
    assert_resolve(proxy, received)
    if "://" not in store_location:
        assert Inside(store_location).sql("SELECT count(*) > 0, count(*) - count(DISTINCT token) FROM links") == (1, 0)
        assert Inside(store_location).sql("PRAGMA integrity_check") == ("ok",)


def test_redis_drops_its_clients_and_restarts(start_forked, start_redis):
    server = start_redis()
    proxy = start_forked(server.url)
    links = new_links(proxy)
    assert ask_redis(server.url, "CLIENT", "KILL", "TYPE", "normal") == 1
    links |= new_links(proxy)
    server.close()
    assert "Redis" in assert_fails_closed(proxy, callers=20)
    server.start()
    assert_resolve(proxy, links | new_links(proxy))


def test_a_save_whose_connection_is_dropped_midway_is_sent_again(start_forked, start_redis):
    url = start_redis().url
    proxy = start_forked(url)
    new_links(proxy)
    ask_redis(url, "CLIENT", "PAUSE", 20_000, "WRITE")
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(new_links, proxy)
        wait_until(lambda: ask_redis(url, "INFO")["blocked_clients"], "the save is under way")
        ask_redis(url, "CLIENT", "KILL", "TYPE", "normal")
        ask_redis(url, "CLIENT", "UNPAUSE")
        assert_resolve(proxy, pending.result())


@pytest.mark.parametrize("fault", ["maxmemory", "read only"])
def test_redis_refuses_writes(start_forked, start_redis, fault):
    url = start_redis().url
    proxy = start_forked(url)
    links = new_links(proxy)
    cause, cure = {
        "maxmemory": (("CONFIG", "SET", "maxmemory", 1), ("CONFIG", "SET", "maxmemory", 0)),
        "read only": (("REPLICAOF", "127.0.0.1", free_port()), ("REPLICAOF", "NO", "ONE")),
    }[fault]
    ask_redis(url, *cause)
    assert fault in assert_fails_closed(proxy)
    assert_fails_closed(proxy, callers=20)
    assert_resolve(proxy, links)
    ask_redis(url, *cure)
    assert_resolve(proxy, new_links(proxy))


def test_redis_accepts_and_never_answers(start_forked, start_redis):
    url = start_redis().url
    proxy, pid = start_forked(url), ask_redis(url, "INFO")["process_id"]
    links = new_links(proxy)
    os.kill(pid, signal.SIGSTOP)
    try:
        assert "did not answer within 3 s" in assert_fails_closed(proxy, callers=80)
        assert proxy.search(profile="off").status == 200
    finally:
        os.kill(pid, signal.SIGCONT)
    assert_resolve(proxy, links | wait_until(lambda: new_search(proxy)[1], "it recovers"))


def test_the_disk_is_full(start_forked, tmp_path):
    import resource

    proxy = start_forked(tmp_path / "links.db", merge_at=50)
    links = new_links(proxy)
    room = (tmp_path / "links.db-wal").stat().st_size + 200_000
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    for _ in range(100):  # more than there is room for
        links |= new_search(proxy)[1]
    assert "links.db" in assert_fails_closed(proxy, callers=20)
    assert_resolve(proxy, links)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert_resolve(proxy, links | new_links(proxy))
    assert Inside(tmp_path / "links.db").sql("PRAGMA integrity_check") == ("ok",)


def test_the_database_is_locked(start_forked, tmp_path):
    proxy = start_forked(tmp_path / "links.db")
    links = new_links(proxy)
    with closing(sqlite3.connect(tmp_path / "links.db", timeout=20)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked" in assert_fails_closed(proxy, callers=80)
        assert_resolve(proxy, links)
    assert_resolve(proxy, links | new_links(proxy))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("is_replaced", [False, True])
def test_the_file_is_removed_while_in_use(start_proxy, upstream, tmp_path, is_replaced):
    upstream.script, path = new_results, tmp_path / "links.db"
    proxy = start_proxy(secret="a-secret-of-its-own")  # so that no search looks at the file for one
    links = new_links(proxy)
    if is_replaced:
        Path(shutil.copy(path, tmp_path / "copy.db")).replace(path)
    else:
        path.unlink()
    wait_until(lambda: new_search(proxy)[0].status == 503, "it notices")
    assert "removed or replaced" in assert_fails_closed(proxy)
    assert proxy.call("/readyz").status == 503
    assert_resolve(proxy, links)
