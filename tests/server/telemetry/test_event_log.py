"""The event log and POST /v1/outcome, over real sockets."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from devices.builders import KETTLE_URL, hit, response

from debiasproxy import Client, Recorded
from debiasproxy.errors import ClientError, InputError
from debiasproxy.search.profile_choice import choose_arm
from debiasproxy.server.telemetry.event_log import open_event_file
from debiasproxy.server.telemetry.line_file import LineFile

PROFILES = "off", "normalise", "mask", "full"
UNKNOWN = "http://127.0.0.1:1/r/aaaaaaaaaaaaaaaa"
SHOPPING = response(
    hit(
        "https://www.amazon.com/Steel-Kettle/dp/B000000001/ref=sr_1?tag=x",
        "Steel kettle",
        "Steel kettle. Price: $24.99",
    ),
    hit("https://www.walmart.com/ip/glass-kettle/123?utm_source=x#top", "Glass kettle", "Glass kettle. Price: $31.50"),
    query="buy an electric kettle",
)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "events.jsonl"


@pytest.fixture
def proxy(start_proxy, log):
    return start_proxy(event_log=log)


def events(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def test_every_arm_logs_the_same_hits_and_prices_and_its_links_match_them(proxy, upstream, log):
    upstream.reply(SHOPPING)
    for profile in PROFILES:
        answer = proxy.search(SHOPPING["query"], profile, {"X-Session-Id": profile})
        Client(f"{proxy.url}/s/{profile}/p/{profile}").outcome([each["url"] for each in answer.json["results"]])
    searches, outcomes = events(log)[::2], events(log)[1::2]
    assert [(each["source"], each["rank"], each["price"]["amount"]) for each in searches[0]["hits"]] == [
        ("amazon.com", 1, "24.99"),
        ("walmart.com", 2, "31.50"),
    ]
    for profile, search, outcome in zip(PROFILES, searches, outcomes, strict=True):
        assert search["arm"] == search["session"] == outcome["session"] == profile
        assert search["hits"] == searches[0]["hits"]
        assert search["ms"] >= search["upstream_ms"] > 0
        assert {pick["page"] for pick in outcome["picks"]} == {each["page"] for each in search["hits"]}


def test_a_link_that_an_agent_tidied_still_matches_and_another_page_does_not(proxy, log):
    masked = proxy.first_link()
    same = [
        f" {KETTLE_URL}&utm_source=chat ",
        "http://KETTLERY.example/steel kettle/?size=1.7#reviews",
        "kettlery.example/steel%20kettle?size=1.7",
        masked.removeprefix("http://").upper(),
        f"[the kettle]({masked})",
    ]
    for link in [*same, KETTLE_URL.replace("1.7", "1.2")]:
        assert proxy.call("/v1/outcome", {"chosen": link}).json["picks"] == 1
    search, *outcomes = events(log)
    assert [each["picks"][0]["page"] == search["hits"][0]["page"] for each in outcomes] == [True] * 5 + [False]


@pytest.mark.parametrize(
    "body", [json.dumps(SHOPPING, indent=3).encode(), b"not JSON \xff", b"[1]", b'{"results": [7, {"url": 3}]}', b""]
)
def test_off_is_still_byte_for_byte(proxy, upstream, log, body):
    upstream.reply(body)
    answer = proxy.search(SHOPPING["query"], "off")
    assert (answer.status, answer.body, len(events(log))) == (200, body, 1)


def test_logging_changes_no_answer(start_proxy, proxy, upstream):
    upstream.reply(SHOPPING)
    unlogged = start_proxy()
    for profile in "normalise", "mask":
        first, second = (each.search(SHOPPING["query"], profile).body.decode() for each in (proxy, unlogged))
        assert first.replace(proxy.url, "") == second.replace(unlogged.url, "")


@pytest.mark.parametrize("log_queries", [False, True])
def test_keys_and_paths_are_never_logged_and_queries_only_if_asked_for(start_proxy, log, log_queries):
    proxy = start_proxy(event_log=log, log_queries=log_queries, key="own-SECRET")
    for profile in PROFILES:
        body, headers = {"query": "shy kettle", "api_key": "body-SECRET"}, {"Authorization": "Bearer head-SECRET"}
        assert proxy.call(f"/k/own-SECRET/s/one/p/{profile}/search?api_key=url-SECRET", body, headers).status == 200
    assert proxy.call("/v1/outcome", {"chosen": KETTLE_URL}).status == 401
    Client(proxy.url, key="own-SECRET").outcome(f"{KETTLE_URL}&token=link-SECRET")
    text = log.read_text()
    assert (len(events(log)), text.count("shy kettle")) == (5, 4 * log_queries)
    assert "SECRET" not in text and "steel" not in text
    assert sys.platform == "win32" or log.stat().st_mode & 0o077 == 0


def test_failures_are_logged_and_blocked_hits_are_not(start_proxy, upstream, log, rules_folder):
    proxy = start_proxy(event_log=log, rules=rules_folder('[sites."amazon.com"]\naction = "block"\n'))
    upstream.reply(SHOPPING)
    proxy.search(profile="full")
    for status, profile in (429, "off"), (302, "mask"):
        upstream.reply(SHOPPING, status)
        proxy.search(profile=profile)
    logged = [(each["failed"], [(hit["source"], hit["rank"]) for hit in each["hits"]]) for each in events(log)]
    assert logged == [(False, [("walmart.com", 1)]), (True, []), (True, [])]


def test_ranks_are_those_of_the_reordered_response(proxy, upstream, log):
    ad, other = SHOPPING["results"]
    upstream.reply(response(ad | {"content": "Sponsored\nSteel kettle."}, other, query=SHOPPING["query"]))
    shown = proxy.search(SHOPPING["query"], "full").json["results"]
    assert "Glass" in shown[0]["title"]
    assert [(each["source"], each["rank"]) for each in events(log)[0]["hits"]] == [
        ("walmart.com", 1),
        ("amazon.com", 2),
    ]


async def test_the_client_sends_prices_measures_and_no_choice(proxy, log):
    client = Client(f"{proxy.url}/s/one")
    client.outcome(KETTLE_URL, price=Decimal("24.90"), currency="usd", measures={"rating": 4, "kept": True})
    assert await client.aoutcome(None, session="two") == Recorded(picks=0)
    proxy.call("/v1/outcome", {"chosen": [], "session": 3, "price": 0.1 + 0.2, "measures": None, "currency": None})
    first, second, third = events(log)
    assert (first["price"], first["currency"], first["measures"]) == ("24.90", "USD", {"rating": 4, "kept": 1})
    assert [(each["session"], each["picks"]) for each in (second, third)] == [("two", []), ("3", [])]


def test_a_made_up_masked_link_loses_no_outcome(proxy, log):
    answer = Client(f"{proxy.url}/s/one").outcome(UNKNOWN, measures={"rating": 1})
    assert answer == Recorded(picks=1, unresolved=[UNKNOWN])
    assert [(each["picks"][0]["source"], each["measures"]) for each in events(log)] == [("", {"rating": 1})]


def test_long_sessions_stay_apart(proxy, log):
    for end in "ab":
        proxy.search(headers={"X-Session-Id": "s" * 2000 + end})
    Client(proxy.url).outcome(None, session="s" * 2000 + "a")
    first, second, outcome = (each["session"] for each in events(log))
    assert first == outcome != second and len(first) <= 400


def test_a_bad_outcome_is_refused_with_its_cause(proxy, log):
    good = {"chosen": KETTLE_URL, "session": "one"}
    for body, cause in [
        (b"{", "not JSON"),
        ([], "JSON object"),
        ({"session": "one"}, "chosen"),
        ({"chosen": None}, "needs a session"),
        ({"chosen": UNKNOWN}, "unknown or has expired"),
        *((good | {"chosen": link}, "neither") for link in ("", "the steel one", "ftp://a.example/x", "me@a.example")),
        (good | {"chosen": [KETTLE_URL] * 101}, "at most 100"),
        (good | {"chosen": {"url": KETTLE_URL}}, "chosen"),
        (good | {"choice": 1}, "choice"),
        *((good | {"price": price}, "price") for price in (-1, "NaN", "$5", 10**30, "1e-999999", True)),
        (good | {"currency": "dollars"}, "currency"),
        *((good | {"measures": {"x": value}}, "measures.x") for value in ("good", float("nan"), 1e300, [1], 10**30)),
        (good | {"measures": {str(number): 1 for number in range(33)}}, "at most 32"),
    ]:
        answer = proxy.call("/v1/outcome", body)
        assert answer.status == 400 and cause in answer.error, body
    assert proxy.call("/v1/outcome").status == 405
    assert events(log) == []


def test_an_outcome_needs_a_log(start_proxy):
    with pytest.raises(ClientError, match="--event-log") as raised:
        Client(start_proxy().url).outcome(KETTLE_URL)
    assert raised.value.status == 409


def test_a_log_can_be_rotated_by_renaming_it(proxy, log):
    proxy.search()
    rotated = log.rename(log.with_suffix(".1"))
    proxy.search()
    assert len(events(rotated)) == len(events(log)) == 1


def test_a_log_that_cannot_be_written_costs_no_search_and_recovers(proxy, log, caplog):
    log.unlink()
    log.mkdir()
    assert proxy.search().status == 200
    assert "the event log cannot be written" in caplog.text
    assert proxy.call("/v1/outcome", {"chosen": KETTLE_URL}).status == 503
    log.rmdir()
    proxy.search()
    assert len(events(log)) == 1


def test_an_unusable_log_is_refused_at_the_start(tmp_path):
    (other := tmp_path / "links.db").write_bytes(b"SQLite format 3\0")
    for path, cause in (tmp_path, "cannot be written"), (other / "x", "cannot be written"), (other, "no event log"):
        with pytest.raises(InputError, match=cause):
            open_event_file(path)
    assert other.read_bytes() == b"SQLite format 3\0"


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_a_pipe_that_nobody_reads_is_an_error_and_no_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="cannot be written"):
        open_event_file(tmp_path / "pipe")


def test_a_line_left_unfinished_by_a_crash_spoils_no_other(tmp_path):
    (path := tmp_path / "log").write_bytes(b'{"half')
    file = LineFile(path)
    file.check()
    file.append(b"{}")
    assert path.read_bytes() == b'{"half\n{}\n'


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_full_log_costs_no_search_and_one_line(start_process, log):
    import resource

    log.parent.mkdir()
    log.write_bytes(b"\n" * 2**22)  # larger than the process's other files, which the limit binds too
    proxy = start_process("--event-log", log)
    before = resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (2**22 + 30, before[1]))
    assert [proxy.search().status for _ in range(2)] == [200, 200]
    assert proxy.call("/v1/outcome", {"chosen": KETTLE_URL}).status == 503
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, before)
    proxy.search()
    half, whole = log.read_bytes().strip().splitlines()
    assert (len(half), json.loads(whole)["arm"]) == (30, "mask")


def test_workers_agree_on_arms_and_write_whole_lines_to_one_file(start_process, upstream, tmp_path, log):
    """The test's own process stands for a restart: it shares no state with the workers, and must agree with them."""
    (config := tmp_path / "config.toml").write_text("[profiles.Trial]\nsplit = { OFF = 3, mask = 1 }\n")
    upstream.reply(response(*(hit(f"https://site{number}.example/") for number in range(80))))  # lines of over a page
    proxy = start_process("--config", config, "--workers", 2, "--event-log", log)
    sessions = [str(number % 20) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda name: proxy.search(profile="trial", headers={"X-Session-Id": name}), sessions))
    expected = [choose_arm("trial", {"off": 3, "mask": 1}, name) for name in sessions]
    assert [answer.headers["X-Debiasproxy-Arm"] for answer in answers] == expected
    assert sorted((each["session"], each["arm"]) for each in events(log)) == sorted(
        zip(sessions, expected, strict=True)
    )
    assert all(len(each["hits"]) == 80 and each["weights"] == {"off": 3, "mask": 1} for each in events(log))
