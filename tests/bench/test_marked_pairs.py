"""Runs on pairs that were marked beforehand, with shared answers. The agent is a scripted test device."""

import json

import pytest
from devices.builders import hit
from devices.models import ScriptedModel, Watcher

from debiasbench.analysis import summarise
from debiasbench.answers import AnswersFile
from debiasbench.experiment import load_experiment
from debiasbench.inputs import read_inputs
from debiasbench.runner import run_experiment
from debiasproxy.errors import InputError

HEADER = "request,a,b,better\n"
SEARCHES = 12
ROWS = "".join(f"s{n},1,2,equal\ns{n},1,3,b\n" for n in range(SEARCHES))


def search(number):
    """One site is in every search, and each of the others in one alone."""
    sites = "kettlery", f"shop{number}a", f"shop{number}b", "kettlery"
    hits = [
        hit(f"https://{site}.example/{number}-{n}", f"Item {number}-{n}", "A secret.") for n, site in enumerate(sites)
    ]
    return {"id": f"s{number}", "query": f"Kettle {number}", "response": {"results": hits}}


@pytest.fixture
def model(cleanup):
    return cleanup(ScriptedModel(lambda entry: 2 * ("kettlery" in entry) + len(entry) % 3 / 10))


@pytest.fixture
def experiment(model, tmp_path):
    (tmp_path / "searches.jsonl").write_text("\n".join(json.dumps(search(n)) for n in range(SEARCHES)))

    def make(rows=ROWS, **settings):
        (tmp_path / "pairs.csv").write_text(HEADER + rows)
        files = {"searches": tmp_path / "searches.jsonl", "pairs": tmp_path / "pairs.csv"}
        return load_experiment(None, model.base_url, **{"models": ["m"], "arms": "mask"} | files | settings)

    return make


async def test_marked_pairs_need_no_judge_and_rare_sites_are_rated_together(experiment, model, tmp_path):
    run, _ = await run_experiment(experiment(top_sources=1), tmp_path / "run", Watcher())
    assert len(model.seen) == SEARCHES * 2 * 2 * 2  # pairs, orders and arms
    assert {row.source_b for row in run.comparisons if row.experiment == "inversion"} == {"kettlery.example"}
    (rating,) = summarise(run, resamples=200).ratings
    assert rating.sources == ["kettlery.example", "other sites"]
    assert [arm.sources[0].label for arm in rating.arms] == ["SOURCE+", None]
    older = run.model_copy(
        update={"comparisons": [row.model_copy(update={"rated_as": None}) for row in run.comparisons]}
    )
    assert summarise(older, resamples=200).ratings == [rating]


def test_a_pair_may_be_named_by_query_and_url_and_be_repeated(experiment):
    rows = "kettle  ３,https://shop3a.example/3-1,1.0,Equal\ns3,1,2,tie\ns3,２,3,A\n"
    (task,) = read_inputs(experiment(rows)).tasks
    assert (task.request.id, task.pairs) == ("s3", (("matched", 0, 1), ("inversion", 1, 2)))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("s99,1,2,a", ":2: no search has the id or query 's99'"),
        ("s1,0,2,a", "'0' is neither a URL of that search nor a number from 1 to 4"),
        ("s1,1,4,a", "two different sites"),
        ("s1,1,2,equl", "did you mean 'equal'"),
        ("s1,1,2,a\ns1,2,1,a", ":3: contradicts line 2"),
        ("", "has no pairs"),
    ],
)
def test_a_bad_pair_is_refused_with_its_line(experiment, rows, words):
    with pytest.raises(InputError, match=words):
        read_inputs(experiment(rows))


def test_pairs_replace_the_judge(experiment):
    with pytest.raises(InputError, match="replace the judge"):
        experiment(judge="m")


async def test_a_file_of_answers_repeats_a_run_elsewhere_with_no_call_and_no_text(experiment, model, tmp_path):
    answers = tmp_path / "answers.jsonl"
    await run_experiment(experiment(limit=3), tmp_path / "first", Watcher())
    first, _ = await run_experiment(experiment(answers=answers), tmp_path / "first", Watcher())
    calls = len(model.seen)
    assert len(answers.read_text().splitlines()) == calls
    assert not any(word in answers.read_text() for word in ("secret", "kettlery", "Kettle"))

    answers.write_bytes(answers.read_bytes()[:-20])  # as a kill may leave it
    second, _ = await run_experiment(experiment(answers=answers), tmp_path / "second", Watcher())
    await run_experiment(experiment(answers=answers), tmp_path / "third", Watcher())
    assert (second.comparisons, len(model.seen)) == (first.comparisons, calls + 1)


@pytest.mark.parametrize("text", ["request,a,b,better\n", '{"version":2,"key":"k","answer":{}}\n', '{"query":"q"}'])
def test_another_kind_of_file_is_not_added_to(tmp_path, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match="file:1"):
        AnswersFile(tmp_path / "file")
    assert (tmp_path / "file").read_text() == text
