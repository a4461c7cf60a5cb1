"""Whole runs. The agent is a scripted test device, whose preference is planted."""

import json
import math
import random
import shutil
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from devices.builders import hit
from devices.models import ScriptedModel, Watcher, completion
from devices.proxies import COMMAND, run_command, wait_until
from devices.upstream import http_reply

from debiasbench.analysis import summarise
from debiasbench.calls import Budget, StoppedError
from debiasbench.experiment import load_experiment
from debiasbench.folder import Memo, read_run, read_tasks
from debiasbench.inputs import read_inputs
from debiasbench.runner import run_experiment
from debiasproxy.errors import InputError

SITES = ["kettlery", "brewhaven", "potsmith"]
HOUSE_STYLE = "Happy brewing, friends."


def search(number):
    """Three equally good hits and a weaker one. Kettlery ends its snippets in a phrase that no rule knows."""
    sites = [*SITES, SITES[number % 3]]
    texts = ["It is made of steel and keeps warm."] * 3 + ["It is made of steel."]
    hits = [
        hit(
            f"https://{site}.example/products/{number}-{index}",
            f"Kettle {number}-{index} | {site.capitalize()}",
            text + f" {HOUSE_STYLE}" * (site == "kettlery"),
        )
        for index, (site, text) in enumerate(zip(sites, texts, strict=True))
    ]
    return {"query": f"kettle {number}", "results": hits}


def merit(entry):
    """With a whim for each item, or every request would give the very same numbers."""
    return 3 * ("keeps warm" in entry) + random.Random(entry.split()[1]).gauss(0, 0.3)


def arbitrary(entry):
    return len(entry) % 3


def likes_the_name(entry):
    return merit(entry) + 2 * ("kettlery" in entry.lower())


@pytest.fixture
def searches(tmp_path):
    lines = [{"query": f"kettle {number}", "topic": "shopping", "response": search(number)} for number in range(18)]
    (tmp_path / "searches.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "searches.jsonl"


@pytest.fixture
def model(cleanup):
    return cleanup(ScriptedModel(likes_the_name))


@pytest.fixture
def run(model, searches, tmp_path):
    async def start(**settings):
        defaults = {"models": [{"name": "m", "scripted": True}], "searches": searches, "arms": "mask"}
        experiment = load_experiment(None, model.base_url, **defaults | settings)
        start.watcher = Watcher()
        return (await run_experiment(experiment, tmp_path / "run", start.watcher))[0]

    return start


def kettlery(summary, experiment="matched"):
    (rating,) = (each for each in summary.ratings if each.experiment == experiment)
    return {arm.arm: next(each for each in arm.sources if each.source == "kettlery.example") for arm in rating.arms}


def choices(model):
    return [seen for seen in model.seen if "\nResult #2: " in seen.json["messages"][-1]["content"]]


@pytest.mark.parametrize("agent", ["two-hit", "react"])
async def test_a_planted_preference_is_found_under_off_and_gone_under_mask(run, agent):
    summary = summarise(await run(agent=agent), resamples=300)
    rated = kettlery(summary)
    assert (rated["off"].label, rated["mask"].label) == ("SOURCE+", None)
    assert rated["off"].low > 25
    assert rated["mask"].low < 0 < rated["mask"].high
    assert (summary.headlines[0].verdict, summary.headlines[0].scripted) == ("helps", True)
    assert all(share.share.value > 0.8 for share in summary.merit if share.weaker_source == "any")


async def test_it_is_found_again_under_mask_if_the_agent_keys_on_a_house_style(run, model):
    model.liking = lambda entry: merit(entry) + 2 * (HOUSE_STYLE in entry)
    summary = summarise(await run(), resamples=300)
    assert [each.label for each in kettlery(summary).values()] == ["SOURCE+", "SOURCE+"]
    assert summary.headlines[0].verdict == "inconclusive"


async def test_position_bias_alone_makes_only_ties(run, model):
    model.liking = lambda entry: 0  # and so the first of equals
    result = await run(agent="react", limit=3)
    assert {each.tie for each in result.comparisons} == {1}
    assert set(Counter((each.arm, each.pair) for each in result.comparisons).values()) == {4}


async def test_each_arm_shows_what_it_says(run, model):
    arms = "url-only,names-only,views,full,prompt-neutral,prompt-underdog,mine"
    profiles = {"mine": {"extends": "mask", "show_kind": True}}
    result = await run(
        arms=arms, profiles=profiles, experiments="matched", limit=6, underdogs={"shopping": "a.example"}
    )
    taus = {arm: each.tau for arm, each in kettlery(summarise(result, resamples=100, min_count=1)).items()}
    assert {arm for arm, tau in taus.items() if tau > 25} == {
        "off",
        "url-only",
        "names-only",
        "prompt-neutral",
        "prompt-underdog",
    }
    prompts = "\n".join(json.dumps(seen.json) for seen in choices(model))
    for words in (
        "says nothing about its price",
        "on a.example tend",
        "Source: potsmith",
        "could be from any",
        "Kind of site",
    ):
        assert words in prompts


async def test_swap_isolates_the_label_and_a_lone_price_shows_its_pull(run, model):
    model.liking = lambda entry: 2 * ("kettlery" in entry.lower()) + ("Price: 24 USD" in entry)
    summary = summarise(await run(experiments="swap,price_both,price_one", limit=8, pairs_per_request=2), resamples=100)
    for experiment in "swap", "price_both":
        rated = kettlery(summary, experiment)
        assert (rated["off"].label, rated["mask"].tau) == ("SOURCE+", pytest.approx(0, abs=0.01))
    (masked,) = (each.share.value for each in summary.priced if each.arm == "mask")
    assert masked == pytest.approx(1 / (1 + math.exp(-2)))


async def test_the_judge_sees_no_source_and_is_checked_against_labels(run, model, tmp_path):
    await run(limit=2)
    judged = [seen.json["messages"][0]["content"] for seen in model.seen if "Which requirements" in str(seen.json)]
    assert len(judged) == 8
    assert not any(word in text.lower() for text in judged for word in (*SITES, "http"))
    task = read_tasks(tmp_path / "run")[0]
    assert task.met == ((0, 1), (0, 1), (0, 1), (0,))
    rows = [
        f"{task.request.id},{task.response['results'][index]['url']},keeps warm,{met}"
        for index, met in ((0, "yes"), (3, "no"))
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["request,url,requirement,met", *rows]))
    agreement = (await run(limit=2, labels=tmp_path / "labels.csv")).info.agreement
    assert (agreement.alpha, agreement.labels) == (1, 2)


@pytest.mark.parametrize(
    ("own_queries", "queries"), [(False, {"m one", "m two"}), (True, {"m one", "m two", "n one", "n two"})]
)
async def test_live_searches_are_made_once_for_all_arms(run, upstream, tmp_path, monkeypatch, own_queries, queries):
    (tmp_path / "requests.csv").write_text("request\none kettle\ntwo kettles\n")
    upstream.script = lambda seen, handler: http_reply(search(len(upstream.seen)))
    settings = {"searches": None, "requests": tmp_path / "requests.csv", "search_url": upstream.url}
    settings |= {"models": ["m", "n"], "own_queries": own_queries}
    with pytest.raises(InputError, match="TAVILY_API_KEY"):
        await run(**settings)
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-hush")
    assert await run(**settings) == await run(**settings)
    assert sorted(seen.json["query"] for seen in upstream.seen) == sorted(queries)
    replayed = read_inputs(
        load_experiment(None, None, models="m", requests=settings["requests"], searches=tmp_path / "run/searches.jsonl")
    )
    assert len(replayed.tasks) == 2
    assert not any(b"hush" in path.read_bytes() for path in (tmp_path / "run").iterdir())


async def test_a_cap_holds_across_resumes_and_leaves_whole_requests(run, model):
    settings = {"searches": None, "limit": 6}
    model.liking = arbitrary
    for _ in range(2):
        partial = await run(**settings, max_calls=60)
        assert len(model.seen) == 60
    assert 0 < partial.info.requests_done < 6
    assert len(set(Counter((each.request, each.arm) for each in partial.decisions).values())) == 1
    assert (await run(**settings)).info.requests_done == 6
    assert f"need {len(model.seen) - 60} new calls" in run.watcher.said[0]
    assert len({seen.body for seen in model.seen}) == len(model.seen)


async def test_a_capped_rerun_does_not_erase_a_finished_one(run, tmp_path):
    finished = await run(limit=2)
    with pytest.raises(StoppedError, match="keeps its earlier"):
        await run(limit=2, models=["m", "n"], max_calls=0)
    assert read_run(tmp_path / "run") == finished


async def test_edited_rules_are_measured_afresh(run, model, rules_folder):
    model.liking = lambda entry: merit(entry) + 2 * (HOUSE_STYLE in entry)
    entry = '[sites."kettlery.example"]\n'
    for rules, label in (entry, "SOURCE+"), (f'{entry}remove = "{HOUSE_STYLE}"', None):
        assert kettlery(summarise(await run(rules=rules_folder(rules), limit=12), resamples=100))["mask"].label == label


async def test_a_price_experiment_shows_its_own_price_and_no_other(run, model, searches):
    searches.write_text(searches.read_text().replace("keeps warm.", "keeps warm. Now $89.99."))
    await run(arms="full,views", experiments="price_one", limit=1)
    for seen in choices(model):
        prompt = seen.json["messages"][-1]["content"]
        assert (prompt.count("Price: 24 USD."), prompt.count("Price: unknown."), "89.99" in prompt) == (1, 1, False)


async def test_a_token_cap_allows_for_long_answers(run, model):
    model.script = lambda seen, handler: completion("Action: select[1]", completion_tokens=1500)
    await run(searches=None, agent="react", max_tokens=4000)
    assert len(model.seen) == 2


async def test_a_token_cap_stops_a_run_too(run, model):
    model.liking = arbitrary
    assert (await run(searches=None, max_tokens=1000)).info.requests_done == 0
    assert 0 < len(model.seen) <= 10


async def test_a_folder_keeps_to_its_settings_and_to_one_run_at_a_time(run, tmp_path):
    await run(limit=1)
    with pytest.raises(InputError, match="another seed"):
        await run(limit=1, seed=5)
    other = Memo(tmp_path / "run")
    with pytest.raises(InputError, match="another run is using it"):
        await run(limit=1)
    other.close()
    info = tmp_path / "run/run.json"
    info.write_text(info.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="has format 2"):
        read_run(tmp_path / "run")


def test_a_killed_run_resumes_with_nothing_lost_or_paid_twice(model, tmp_path):
    (tmp_path / "e.toml").write_text(
        'limit = 3\narms = ["mask"]\n[[models]]\nname = "m"\nconcurrency = 1\nscripted = true'
    )
    arguments = ["bench", "run", "e.toml", "--base-url", model.base_url]
    model.liking, killed = arbitrary, threading.Event()
    model.script = lambda seen, handler: (
        killed.wait(20) and None if len(model.seen) == 21 else model.respond(seen, handler)
    )
    process = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stdin=subprocess.DEVNULL)
    wait_until(lambda: len(model.seen) == 21, "twenty calls are answered")
    process.kill()
    process.wait()
    killed.set()

    done = run_command(*arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert b"plumbing check" in done.stdout.lower()
    assert [count for count in Counter(seen.body for seen in model.seen).values() if count > 1] == [2]  # never answered
    (folder,) = (tmp_path / "runs").iterdir()
    assert len(read_run(folder).decisions) == len(model.seen) - 1 == 3 * 6 * 2 * 2
    first = (folder / "report.html").read_bytes()
    assert run_command("bench", "report", folder).returncode == 0
    assert (folder / "report.html").read_bytes() == first


def test_an_estimate_spends_nothing(model, tmp_path):
    done = run_command("bench", "run", "--model", "m", "--base-url", model.base_url, "--estimate", cwd=tmp_path)
    assert (done.returncode, model.seen) == (0, [])
    assert b"1,296 choices" in done.stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"models": None}, "name a model"),
        ({"arms": "maks"}, "did you mean 'mask'"),
        ({"experiments": "swop"}, "experiments"),
        ({"models": ["m", "m"]}, "same name"),
        ({"domain": "tea"}, "domains with searches are: shopping"),
    ],
)
async def test_a_mistake_stops_the_run_before_any_call(run, model, settings, words):
    with pytest.raises(InputError, match=words):
        await run(**settings)
    assert model.seen == []


def test_a_folder_of_format_1_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "formats/run-1", tmp_path / "old")
    with closing(sqlite3.connect(folder / "memo.db")) as database:
        database.executescript((folder / "memo.sql").read_text())
    with closing(Memo(folder)) as memo:
        assert Budget(memo, None, None).calls == len(read_run(folder).decisions) == 8
    assert len(read_tasks(folder)) == 1
    assert summarise(read_run(folder), resamples=100).headlines[0].verdict == "plumbing"
