"""`serve --record`, through the real server and a scripted upstream, and back through the bench's reader."""

import json
import threading
from pathlib import Path

import pytest
from devices.builders import KETTLE_URL, hit, response
from devices.proxies import wait_until
from devices.wire import SHOPS, WIRES
from typer.testing import CliRunner

from debiasbench.cli import app as bench
from debiasbench.recordings import read_recordings
from debiasproxy.cli import app
from debiasproxy.config.settings import Settings, load_settings
from debiasproxy.errors import InputError
from debiasproxy.server.telemetry import raw_searches
from debiasproxy.server.telemetry.recording import Recorder, open_recording

SAMPLE = Path(__file__).parents[2] / "formats/recording-1.jsonl"
URLS = [url for url, _, _ in SHOPS]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "kept/searches.jsonl"


def lines(file, count):
    wait_until(lambda: file.read_bytes().count(b"\n") >= count, "the searches are recorded")
    return list(map(json.loads, file.read_bytes().splitlines()))


@pytest.mark.parametrize("profile", ["full", "off"])
def test_the_bench_reads_what_was_recorded_of_every_provider(start_proxy, upstream, file, profile):
    table = {"url": upstream.url, "path": "/find", "query_field": "ask", "results": "pages", "text_field": "blurb"}
    proxy = start_proxy(record=file, providers={"inhouse": table | {"method": "POST"}})
    for wire in WIRES.values():
        upstream.reply(wire.answer())
        assert wire.ask(proxy, profile, f"buy kettle {wire.name}").status == 200
    upstream.reply(WIRES["brave"].answer())
    proxy.call(f"/p/{profile}/tavily/via/brave/search", {"query": "buy kettle via"})
    upstream.reply({"pages": [{"url": url, "title": title, "blurb": text} for url, title, text in SHOPS]})
    proxy.call(f"/p/{profile}/inhouse/find", {"ask": "buy kettle declared"})
    held = [{"href": url, "title": title, "body": text} for url, title, text in SHOPS]
    proxy.call(f"/p/{profile}/v1/mask", {"query": "buy kettle held", "results": held})

    names = [*WIRES, "via", "declared", "held"]
    raw = [line["response"] for line in lines(file, len(names))]
    assert raw[: len(WIRES)] == [wire.answer() for wire in WIRES.values()]
    remarks = []
    recordings, skipped = read_recordings(file, remarks.append)
    assert ([each.query for each in recordings], skipped, remarks) == ([f"buy kettle {name}" for name in names], 0, [])
    for recording in recordings:
        hits = recording.response["results"]
        assert [(each["url"], each["title"]) for each in hits] == [shop[:2] for shop in SHOPS], recording.query
        assert (recording.topic, SHOPS[0][2] in hits[0]["content"]) == ("shopping", True)
    explained = CliRunner().invoke(app, ["explain", str(file), "--json"], catch_exceptions=False)
    assert len(explained.stdout.splitlines()) == len(names)


def test_explain_skips_the_recorded_lines_that_it_cannot_read(tmp_path):
    good = SAMPLE.read_text().splitlines()[0]
    odd = json.loads(good) | {"provider": "tavily", "endpoint": "/search", "response": response(hit() | {"url": ""})}
    (file := tmp_path / "searches.jsonl").write_text("\n".join([good[:70], json.dumps(odd), good]))
    explained = CliRunner().invoke(app, ["explain", str(file), "--json"], catch_exceptions=False)
    assert (explained.exit_code, len(explained.stdout.splitlines())) == (0, 1)
    assert [f"skipped {file}:{number}:" in explained.stderr for number in (1, 2, 3)] == [True, True, False]


def test_bench_quick_writes_its_prompts_from_a_recording(tmp_path):
    flags = "--searches", SAMPLE, "--model", "batch:m", "--out", tmp_path / "run", "--yes"
    assert CliRunner().invoke(bench, ["quick", *map(str, flags)], catch_exceptions=False).exit_code == 3
    assert "brewhaven.example" in (tmp_path / "run/batch/requests.jsonl").read_text()


def test_the_released_format_opens_a_cut_line_is_skipped_and_a_newer_one_is_refused(file):
    recordings, skipped = read_recordings(SAMPLE)
    assert ([[each["url"] for each in one.response["results"]] for one in recordings], skipped) == ([URLS] * 3, 0)
    file.parent.mkdir()
    file.write_bytes(SAMPLE.read_bytes()[:90] + b"\n" + SAMPLE.read_bytes() + SAMPLE.read_bytes()[:5])
    remarks = []
    assert read_recordings(file, remarks.append) == (recordings, 2)
    assert "cut short" in remarks[0]
    file.write_bytes(SAMPLE.read_bytes().replace(b'"version":1', b'"version":2'))
    with pytest.raises(InputError, match="newer debiasproxy"):
        read_recordings(file)


def test_it_holds_no_key_wherever_the_key_came_and_however_it_is_echoed(start_proxy, upstream, file):
    proxy = start_proxy(record=file, key="own-key-123", provider_keys={"exa": "held-key-456"})
    for wire, headers, fields in [
        (WIRES["tavily"], {"Authorization": "Bearer caller/key+1"}, {}),
        (WIRES["tavily"], {}, {"api_key": "caller/key+1"}),
        (WIRES["brave"], {"X-Subscription-Token": "caller/key+1"}, {}),
        (WIRES["serpapi"], {}, {"api_key": "caller/key+1"}),
    ]:
        echoes = {"note": "caller/key+1 held-key-456", "next": "/?k=caller%2Fkey%2B1&api_key=abc", "apiKey": "abc"}
        upstream.reply(wire.answer() | {"echoes": echoes})
        assert wire.ask(proxy, "mask", "own-key-123?", headers, prefix="/k/own-key-123", **fields).status == 200
    for line in lines(file, 4):
        assert line["response"]["echoes"] == {
            "note": "REDACTED REDACTED",
            "next": "/?k=REDACTED&api_key=REDACTED",
            "apiKey": "REDACTED",
        }
    assert "key-123" not in file.read_text()


def test_only_answered_searches_are_recorded_and_only_the_owner_reads_them(start_proxy, upstream, file):
    file.parent.mkdir()
    file.touch(0o644)
    proxy = start_proxy(record=file)
    assert file.stat().st_mode & 0o777 == 0o600
    file.rename(file.with_suffix(".old"))
    proxy.call("/extract", {"urls": [KETTLE_URL]})
    upstream.reply({"detail": {"error": "no credit"}}, 432)
    proxy.search("refused")
    upstream.reply(response())
    proxy.search("history of tea")
    wait_until(file.exists, "the file is made again")
    assert [(line["query"], line["topic"]) for line in lines(file, 1)] == [("history of tea", "general")]
    assert file.stat().st_mode & 0o777 == 0o600


def test_writers_together_stay_within_the_cap(file):
    def fill():
        writer = open_recording(Settings(record=file, record_max_bytes=100_050))
        with pytest.raises(OSError, match="record_max_bytes"):
            while True:
                writer.append(b'{"response":"' + b"x" * 84 + b'"}')

    writers = [threading.Thread(target=fill) for _ in range(6)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, writers))
    assert (file.stat().st_size, len(lines(file, 1))) == (100_000, 1000)


def test_a_full_or_lost_file_fails_no_search_and_is_reported_once(start_proxy, file, caplog):
    proxy = start_proxy(record=file, record_max_bytes=500)
    assert [proxy.search().status for _ in range(4)] == [200] * 4
    wait_until(lambda: "reached its cap" in caplog.text, "the cap is reported")
    assert len(lines(file, 1)) == 1
    file.unlink()
    file.mkdir()
    assert [proxy.search().status for _ in range(2)] == [200] * 2
    wait_until(lambda: "Is a directory" in caplog.text, "the loss is reported")
    assert caplog.text.count("no longer added") == 2


def test_a_disk_that_hangs_holds_up_no_search_and_fills_no_memory(start_proxy, upstream, file, monkeypatch, caplog):
    disk, kept = threading.Event(), []
    monkeypatch.setattr(Recorder, "keep", lambda _, search: kept.append(disk.wait(30)))
    monkeypatch.setattr(raw_searches, "MAX_WAITING_BYTES", 1)
    upstream.reply(response(hit()))
    proxy = start_proxy(record=file)
    assert ([proxy.search().status for _ in range(3)], kept) == ([200] * 3, [])
    disk.set()
    assert wait_until(lambda: kept, "the disk is back") == [True]
    assert caplog.text.count("some are left out") == 1


def test_a_file_that_cannot_be_the_recording_is_refused_at_the_start(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Buy milk")
    notes.chmod(0o644)
    faults = {
        "would spoil it": {"record": notes},
        "cannot be written": {"record": tmp_path},
        "a file each": {"record": tmp_path / "both", "event_log": tmp_path / "both"},
    }
    for message, values in faults.items():
        with pytest.raises(InputError, match=message):
            open_recording(Settings(**values))
    assert (notes.read_text(), notes.stat().st_mode & 0o777) == ("Buy milk", 0o644)
    (config := tmp_path / "proxy.toml").write_text('record = "searches.jsonl"')
    assert load_settings(config).record == tmp_path / "searches.jsonl"
