"""The SQLite store's journal, its upgrade, and the files that it refuses."""

import asyncio
import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import pytest
from devices.proxies import wait_until
from store.forked import CONTEXT
from store.insides import Inside, made_up_links, opened, sample_store
from store.searching import assert_fails_closed, new_links

from debiasproxy.errors import StoreError
from debiasproxy.store.sqlite import journal, schema, upkeep

PAGE = 4096
OLD_TOKEN = "i6vn5drca5b3wq5f"


@pytest.fixture
async def filled(tmp_path):
    path = tmp_path / "store" / "links.db"
    async with opened(path) as store:
        await store.check()
        await store.save(made_up_links(3000))
    Inside(path).merge()
    Inside(path).sql("VACUUM")
    return path


def contents(folder):
    """Without the index of the log, which is scratch memory that SQLite rebuilds."""
    return {path.name: path.name.endswith("-shm") or path.read_bytes() for path in folder.iterdir()}


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def page_of_links(path):
    """One in the middle of the table, which only a lookup of its links would read."""
    return path.read_bytes().index(b"https://a.example/1500") // PAGE * PAGE


SPOILERS = {
    "header": lambda path: overwrite(path, 0, b"garbage " * 12),
    "half": lambda path: os.truncate(path, path.stat().st_size // PAGE // 2 * PAGE),
    "last bytes": lambda path: os.truncate(path, path.stat().st_size - 10),
    "one byte": lambda path: os.truncate(path, 1),
    "page": lambda path: overwrite(path, page_of_links(path), b"\xff" * PAGE),
    "newer": lambda path: Inside(path).claim_format(99),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_spoilt_store_is_refused_by_name_and_left_untouched(filled, command, kind):
    SPOILERS[kind](filled)
    before = contents(filled.parent)
    assert list(before) == ["links.db"]
    for words in ("serve", "--port", 0), ("links", "export"):
        done = command(*words, "--store", filled)
        assert (done.status, len(done.stderr.splitlines())) == (2, 1)
        assert str(filled) in done.stderr
        assert ("format 99" if kind == "newer" else "damaged") in done.stderr
        assert contents(filled.parent) == before


@pytest.mark.parametrize("kind", ["header", "half", "last bytes"])
async def test_a_large_file_is_not_read_whole_but_its_ends_are_checked(filled, monkeypatch, kind):
    monkeypatch.setattr(schema, "_FULLY_CHECKED_BYTES", 0)
    SPOILERS[kind](filled)
    with pytest.raises(StoreError, match="damaged"):
        async with opened(filled):
            pass


@pytest.mark.parametrize("kind", ["header", "page", "newer", "empty"])
async def test_the_log_that_a_kill_left_is_not_folded_into_a_refused_store(filled, tmp_path, kind):
    with closing(sqlite3.connect(filled, isolation_level=None)) as database:
        database.execute("PRAGMA user_version = 99" if kind == "newer" else "UPDATE meta SET value = 'in the log'")
        copy = shutil.copytree(filled.parent, tmp_path / "killed") / "links.db"
    if kind == "empty":
        os.truncate(copy, 0)
    elif kind != "newer":
        SPOILERS[kind](copy)
    before = contents(copy.parent)
    assert before["links.db-wal"]
    with pytest.raises(StoreError, match=r"links\.db"):
        async with opened(copy):
            pass
    assert contents(copy.parent) == before


def test_damage_that_is_found_while_serving_ends_all_writing(filled, start_forked):
    offset, proxy = page_of_links(filled), start_forked(filled)
    overwrite(filled, offset, b"\xff" * PAGE)
    new_links(proxy)
    Inside(filled).sql("INSERT INTO meta VALUES ('so that it', 'drops the pages that it has read')")
    token = list(made_up_links(3000))[1500]
    assert proxy.call(f"/r/{token}").status == 503
    spoilt = filled.read_bytes()
    assert f"{filled} is damaged" in assert_fails_closed(proxy)
    assert proxy.call("/readyz").status == 503
    proxy.close()
    assert filled.read_bytes() == spoilt


@pytest.mark.parametrize("table", ["links", "journal"])
async def test_garbled_text_is_damage_and_is_not_quoted(filled, table):
    column = {"links": "url", "journal": "links"}[table]
    Inside(filled).sql("INSERT INTO journal VALUES (1000, NULL, '{}')")
    Inside(filled).sql(f"UPDATE {table} SET {column} = 'https://a.example/' || CAST(x'ff' AS TEXT)")
    async with opened(filled) as store:
        with pytest.raises(StoreError, match="damaged") as caught:
            await store.lookup(made_up_links(1))
    assert "a.example" not in str(caught.value)


def _open_and_save(path, barrier, number):
    async def save():
        async with opened(path) as store:
            await store.save({"abcdefgh"[number] * 16: (await store.secret()).decode()})

    barrier.wait(60)
    asyncio.run(save())


@pytest.mark.parametrize("is_new", [True, False])
def test_processes_that_start_together_make_or_upgrade_the_file_once(tmp_path, is_new):
    path, barrier = tmp_path / "new.db" if is_new else sample_store(tmp_path, 1), CONTEXT.Barrier(6)
    processes = [CONTEXT.Process(target=_open_and_save, args=(path, barrier, number)) for number in range(6)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    assert [process.exitcode for process in processes] == [0] * 6
    assert Inside(path).count() == (6 if is_new else 7)
    assert Inside(path).sql("SELECT count(*) FROM links JOIN meta ON url = value") == (6,)


def _die_while_upgrading(path, last_words):
    real = sqlite3.connect

    def connect(*arguments, **options):
        database = real(*arguments, **options)
        database.set_trace_callback(lambda sql: sql.startswith(last_words) and os.kill(os.getpid(), signal.SIGKILL))
        return database

    sqlite3.connect = connect
    schema.connect(path)


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
@pytest.mark.parametrize("last_words", ["INSERT INTO journal", "COMMIT", "PRAGMA journal_mode"])
async def test_an_upgrade_that_is_killed_loses_nothing(tmp_path, last_words):
    path = sample_store(tmp_path, 1)
    process = CONTEXT.Process(target=_die_while_upgrading, args=(path, last_words))
    process.start()
    process.join(60)
    assert process.exitcode == -signal.SIGKILL
    async with opened(path) as store:
        await store.save(made_up_links(1))
        assert len(await store.lookup([OLD_TOKEN, *made_up_links(1)])) == 2


@pytest.mark.parametrize("survive_power_cut", [False, True])
async def test_links_resolve_everywhere_while_merges_run(tmp_path, monkeypatch, survive_power_cut):
    monkeypatch.setattr(journal, "MERGE_AT_LINKS", 100)
    monkeypatch.setattr(upkeep, "_TICK", 0.002)
    path, everything = tmp_path / "links.db", {}
    async with opened(path, survive_power_cut=survive_power_cut) as one, opened(path) as two:
        assert one._save_file._db.execute("PRAGMA synchronous").fetchone() == (2 if survive_power_cut else 1,)

        async def save_and_read(saver, reader, name):
            for number in range(40):
                everything.update(links := made_up_links(10, f"{name}{number}"))
                await saver.save(links)
                assert await reader.lookup(links) == links
                await asyncio.sleep(0.002)

        await asyncio.gather(*(save_and_read(*each) for each in [(one, two, "a"), (two, one, "b"), (one, one, "c")]))
        await asyncio.to_thread(
            wait_until, lambda: Inside(path).sql("SELECT count(*) FROM links")[0] > 1000, "most are merged"
        )
        assert await one.lookup(everything) == await two.lookup(everything) == everything
    assert Inside(path).count() == len(everything)


async def test_the_log_is_cut_back_without_a_restart(tmp_path, monkeypatch):
    for module in schema, upkeep:
        monkeypatch.setattr(module, "LOG_BYTES", 100_000)
    async with opened(tmp_path / "links.db") as store, asyncio.timeout(30):
        await store.remember("large", "x" * 500_000, 60)
        assert schema.log_size(tmp_path / "links.db") > 500_000
        while schema.log_size(tmp_path / "links.db") > 100_000:
            await store.add_to_count("busy", 1, 60)
            await asyncio.sleep(0.01)


def test_a_proxy_on_sqlite_does_not_import_redis(start_process, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    proxy = start_process()
    assert proxy.search().status == 200
    imported = {line.rpartition("|")[2].strip() for line in proxy.log.splitlines()}
    assert "sqlite3" in imported
    assert not {"redis", "hiredis"} & imported
