"""The speed benchmark refuses figures for wrong answers, and its workloads are what it says."""

import asyncio
import json
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlsplit

import aiohttp
import orjson
import pytest

from bench.speed.caller import Caller
from bench.speed.checks import check_answer, check_growth, check_links
from bench.speed.errors import BenchmarkError
from bench.speed.recorded import HITS, RESPONSE_BYTES, read_searches
from bench.speed.rig import open_rig
from bench.speed.traffic import Traffic
from bench.speed.workloads import build_workloads, new_word
from bench.speed.wrk import read_load


def recording(number):
    hits = [
        {
            "url": f"https://www.shop{number}.example/{path}",
            "title": f"Kettle | Shop{number}",
            "content": "Steel. " * 99,
        }
        for path in ("", "products/café kettle", "a?b=c")
    ]
    return json.dumps({"query": f"kettle {number}", "topic": "shopping", "response": {"results": hits}})


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "tavily.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(recording, range(5))), encoding="utf-8")
    return build_workloads(read_searches(folder))


@pytest.fixture(scope="module")
def served(workloads):
    with open_rig(workloads) as rig, rig.store("sqlite") as store, closing(rig.debiasproxy("mask", store)) as server:
        with closing(Caller(server.port)) as caller:
            assert caller.send("/readyz").status == 200
        yield server, store


@pytest.fixture
def caller(served, cleanup):
    return cleanup(Caller(served[0].port))


def ask(caller, case, path="/search"):
    word = new_word()
    return case.answer(word), caller.send(path, case.request(word))


def with_hits(answer, change):
    document = orjson.loads(answer.body)
    return replace(answer, body=orjson.dumps(document | {"results": change(document["results"])}))


def test_real_masking_passes_every_check(served, caller, workloads):
    size = served[1].size()
    for profile in "mask", "full":
        sent, answer = ask(caller, workloads["new"][0], f"/p/{profile}/search")
        check_answer(profile, sent, answer)
        check_links(profile, sent, answer, caller)
    assert served[1].size() - size == 2 * HITS


def test_a_proxy_that_does_not_mask_fails(caller, workloads):
    sent, answer = ask(caller, workloads["new"][0], "/p/off/search")
    check_answer("pass", sent, answer)
    for job, cause in ("mask", "not masked"), ("full", "not masked"), ("rewrite", "not rewritten"):
        with pytest.raises(BenchmarkError, match=cause):
            check_answer(job, sent, answer)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda hits: hits[1:], "10 hits were sent and 9 arrived"),
        (lambda hits: [hit | {"favicon": f"//www.shop{n}.example/"} for n, hit in enumerate(hits)], "a link to www"),
        (lambda hits: [hit | {"content": ""} for hit in hits], "text is gone"),
        (lambda hits: [hit | {"url": hit["url"][:-16] + "a" * 16} for hit in hits], "does not resolve"),
        (lambda hits: hits[::-1], "somewhere else"),
        (lambda hits: None, "not a list of hits"),
    ],
)
def test_a_spoilt_answer_fails(caller, workloads, change, cause):
    sent, answer = ask(caller, workloads["new"][0])
    with pytest.raises(BenchmarkError, match=cause):
        check_answer("mask", sent, with_hits(answer, change))
        check_links("mask", sent, with_hits(answer, change), caller)


def test_an_answer_to_an_earlier_request_fails(caller, workloads):
    (_, earlier), (sent, _) = ask(caller, workloads["new"][0]), ask(caller, workloads["new"][0])
    with pytest.raises(BenchmarkError, match="somewhere else"):
        check_links("full", sent, earlier, caller)


def test_errors_and_lost_links_fail():
    figures = {"requests": 9, "seconds": 1, "p50_ms": 1, "p99_ms": 2, "bad_statuses": 0, "socket_errors": 0}
    assert read_load(f"Running\n{json.dumps(figures)}\n").requests == 9
    for fault in {"bad_statuses": 1}, {"socket_errors": 1}, {"requests": 0}:
        with pytest.raises(BenchmarkError, match="were errors"):
            read_load(json.dumps(figures | fault))
    with pytest.raises(BenchmarkError, match="only 89 links"):
        check_growth(89, 9, 10, are_urls_new=True)
    with pytest.raises(BenchmarkError, match="repeated URLs added"):
        check_growth(1, 9, 10, are_urls_new=False)


async def test_the_soaks_traffic_gets_the_answers_it_expects(served, workloads):
    async with aiohttp.ClientSession() as session:
        traffic = Traffic(session, served[0].port, workloads)
        while len(traffic.counts) < 10:
            await traffic.run(asyncio.get_running_loop().time() + 0.1)
    assert traffic.counts["hang-ups"]


def test_the_recorded_workloads_are_as_described(shared):
    workloads = build_workloads(read_searches(shared / "data/responses"))

    def shared_between_answers(workload, part):
        answers = [[orjson.loads(case.answer(new_word()))["results"] for case in workloads[workload]] for _ in "ab"]
        assert {len({hit["url"] for hit in hits}) for hits in answers[0]} == {HITS}
        return set.intersection(*({part(hit) for hits in each for hit in hits} for each in answers))

    for field in "url", "title", "content":
        assert not shared_between_answers("new", lambda hit, field=field: hit[field])
    assert not shared_between_answers("new-hosts", lambda hit: urlsplit(hit["url"]).hostname)
    assert len(shared_between_answers("repeated", lambda hit: hit["url"])) > 900
    sizes = [len(case.answer("")) for case in workloads["repeated"]]
    assert len(sizes) > 200
    assert sum(sizes) / len(sizes) == pytest.approx(RESPONSE_BYTES, rel=0.1)


def test_a_bad_recording_is_named(tmp_path):
    with pytest.raises(BenchmarkError, match="--responses"):
        read_searches(tmp_path)
    (tmp_path / "tavily.jsonl").write_text(recording(1) + "\n{}")
    with pytest.raises(BenchmarkError, match="line 2"):
        read_searches(tmp_path)
