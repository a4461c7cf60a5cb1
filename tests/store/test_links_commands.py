"""`debiasproxy links export` and `import`"""

import asyncio
import gzip
import io
import json
import math
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from devices.builders import KETTLE_URL
from devices.proxies import wait_until
from store.insides import FORMATS, TOKEN, Inside, ask_redis, opened, sample_store
from store.searching import assert_resolve, new_links

from debiasproxy.errors import InputError
from debiasproxy.store import export_file
from debiasproxy.store.base import SECRET_TRUSTED_FOR
from debiasproxy.store.export_file import ExportReader, header_line, last_line, link_line

SAMPLE = FORMATS / "links-export-1.jsonl"
TEXT = SAMPLE.read_text()
LINES = TEXT.splitlines(keepends=True)


def export_of(*links, secret="other"):
    return header_line(secret) + b"".join(link_line(*link) for link in links) + last_line(len(links))


def read(data):
    reader = ExportReader(io.BytesIO(data), "backup")
    return reader.secret, list(reader.links())


def test_links_move_to_redis_and_back_while_the_proxy_runs(start_forked, start_redis, command, tmp_path):
    source, redis_url, backup = tmp_path / "links.db", start_redis().url, tmp_path / "backup.jsonl"
    old, links, stop = start_forked(source, merge_at=50), {}, threading.Event()
    token = old.first_link()[-16:]

    def search():
        while not stop.is_set():
            links.update(new_links(old))

    with ThreadPoolExecutor(1) as pool:
        searching = pool.submit(search)
        try:
            wait_until(lambda: len(links) > 200, "links flow")
            before = dict(links)
            assert command("links", "export", backup, "--store", source).status == 0
            assert command("links", "import", SAMPLE, "--store", source).status == 0
        finally:
            stop.set()
        searching.result()
    assert old.call("/r/i6vn5drca5b3wq5f").headers["Location"] == KETTLE_URL
    assert sys.platform == "win32" or backup.stat().st_mode & 0o077 == 0

    assert command("links", "import", backup, "--store", redis_url).status == 0
    piped = command("links", "export", "--store", redis_url).stdout
    assert command("links", "import", "--store", tmp_path / "back.db", stdin=piped).status == 0
    for location in redis_url, tmp_path / "back.db":
        assert Inside(location).days_left(token) == pytest.approx(Inside(source).days_left(token), abs=0.002)
        moved = start_forked(location)
        assert_resolve(moved, {moved.url + link[-19:]: url for link, url in before.items()})
        assert moved.first_link()[-16:] == token


def test_the_first_format_imports_any_number_of_times(store_location, command):
    said = [command("links", "import", SAMPLE, "--store", store_location).stderr for _ in range(2)]
    assert said == ["links added: 2, expired: 1\n", "links added: 0, already there: 2, expired: 1\n"]
    header, *links, _ = map(json.loads, command("links", "export", "--store", store_location).stdout.splitlines())
    assert header == json.loads(LINES[0]) | {"version": 2}
    assert {link["url"]: link["expires"] for link in links} == {
        KETTLE_URL: None,
        "https://www.kettlery.example/thé": pytest.approx(4102444800, abs=30),
    }
    assert b"made-up-secret" not in command("links", "export", "--no-secret", "--store", store_location).stdout


async def test_an_import_extends_links_but_never_changes_or_shortens_one(store_location, command):
    links = {TOKEN: KETTLE_URL, "b" * 16: "https://b.example/", "c" * 16: "https://c.example/"}
    async with opened(store_location) as store:
        await store.save(links)
        offered = [(TOKEN, "https://other.example/", math.inf), ("b" * 16, links["b" * 16], math.inf)]
        offered += [("c" * 16, links["c" * 16], time.time() + 600)]
        offered += [("d" * 16, f"https://{name}.example/", math.inf) for name in ("first", "second")]
        for _ in "before the journal is merged", "and after":
            done = command("links", "import", "--store", store_location, stdin=export_of(*offered))
            assert done.status == 1
            assert all(words in done.stderr for words in ("in conflict: 2", TOKEN, "d" * 16))
            assert await store.lookup([*links, "d" * 16]) == links | {"d" * 16: "https://first.example/"}
            days = [Inside(store_location).days_left(token) for token in links]
            assert [left and left > 89 for left in days] == [True, None, True]


async def test_a_store_keeps_its_secret_unless_told_otherwise(store_location, command):
    async with opened(store_location) as store:
        own = await store.secret()
        assert "--replace-secret" in command("links", "import", SAMPLE, "--store", store_location).stderr
        await store.check()
        assert await store.secret() == own
        assert command("links", "import", SAMPLE, "--store", store_location, "--replace-secret").status == 0
        await asyncio.sleep(SECRET_TRUSTED_FOR * 1.2)
        assert await store.secret() == b"made-up-secret"


def test_an_export_creates_no_store_and_spares_an_earlier_backup(store_location, command, tmp_path):
    (backup := tmp_path / "backup").write_text("last week's")
    done = command("links", "export", backup, "--store", store_location)
    assert (done.status, "there is no link store" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.glob("backup*")] == ["last week's"]
    assert ask_redis(store_location, "DBSIZE") == 0 if "://" in store_location else not list(tmp_path.glob("*.db"))


def test_an_export_neither_upgrades_a_store_nor_overwrites_it(command, tmp_path):
    path = sample_store(tmp_path, 1)
    before = path.read_bytes()
    assert read(command("links", "export", "--store", path).stdout)[1] == read(TEXT.encode())[1][:1]
    assert "is a database" in command("links", "export", path, "--store", path).stderr
    assert "cannot be written" in command("links", "export", tmp_path / "absent" / "backup", "--store", path).stderr
    assert path.read_bytes() == before


def test_a_bad_file_makes_no_store_and_a_cut_one_gives_what_it_has(command, tmp_path):
    path = tmp_path / "links.db"
    assert command("links", "import", "--store", path, stdin=b"token,url\n").status == 2
    assert not path.exists()
    done = command("links", "import", "--store", path, stdin="".join(LINES[:3]).encode())
    assert (done.status, "cut short" in done.stderr, "links added: 2" in done.stderr) == (2, True, True)
    assert Inside(path).count() == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_reads_the_same_as_windows_saves_it(encoding):
    saved = "\ufeff\r\n" + TEXT.replace("\n", " \r\n\r\n").replace("\\u00e9", "é")
    assert read(saved.encode(encoding)) == read(TEXT.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_is_cut_anywhere_is_refused(encoding):
    data = TEXT.rstrip().encode(encoding)
    for length in range(4, len(data)):
        with pytest.raises(InputError, match="cut short"):
            read(data[:length])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "is empty"),
        (b"SQLite format 3\0", "is a store, not an export"),
        (gzip.compress(TEXT.encode(), mtime=0), "is compressed"),
        ("".join(LINES[1:]), "line 1 is not the header"),
        (TEXT.replace('"version":1', '"version":3'), "has format 3"),
        (TEXT.replace("i6vn", "I6VN"), "line 2 has no token"),
        (TEXT.replace('"url"', '"link"'), "line 2 has no url"),
        (TEXT.replace("4102444800", "4102444800000"), "line 3 needs expires in seconds"),
        (TEXT.replace("\\u00e9", "é").encode("cp1252"), "line 3 is not UTF-8"),
        (TEXT.replace("null}", "null},"), "line 2 is not one JSON object"),
        ("".join(LINES[:2] + LINES[3:]), "line 4 gives another count than the 2 links"),
        (TEXT * 2, "line 6 follows"),
        (LINES[0] + "x" * 2**21, "line 2 is over the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_fault_in_the_file_is_named(data, problem, monkeypatch):
    monkeypatch.setattr(export_file, "MAX_LINE", 2**20)
    with pytest.raises(InputError, match=problem) as caught:
        read(data if isinstance(data, bytes) else data.encode())
    assert "made-up-secret" not in str(caught.value)
