"""What a run pays for, and how well it foresees that. The agent and the judge are scripted test devices."""

import json
import random
import re
from collections import Counter

import pytest
from devices.builders import hit
from devices.models import ScriptedModel, Watcher, completion

from debiasbench.analysis import summarise
from debiasbench.experiment import load_experiment
from debiasbench.pools import pooled_domains, pools_by_kind
from debiasbench.runner import run_experiment
from debiasproxy.errors import InputError

FORUMS = "".join(f'[sites."talk{number}.example"]\nkind = "forum"\n' for number in range(40))


def search(number, sites):
    texts = [
        f"It is made of steel{random.Random(site + str(number)).choice(['', *[' and keeps warm'] * 3])}."
        for site in sites
    ]
    hits = [hit(f"https://{site}.example/{at}", f"Pot {number}-{at}", texts[at]) for at, site in enumerate(sites)]
    return {"query": f"kettle {number}", "response": {"results": hits}}


def long_tail(count):
    """One site is in every search. Each forum, and each other site, is in one alone."""
    return [search(n, ["kettlery", f"talk{n}", f"shop{n}a", f"shop{n}b"]) for n in range(count)]


@pytest.fixture
def model(cleanup):
    return cleanup(ScriptedModel(lambda entry: 3 * ("kettlery" in entry) - 3 * ("talk" in entry)))


@pytest.fixture
def watcher():
    return Watcher()


@pytest.fixture
def run(model, watcher, tmp_path):
    async def start(searches, **settings):
        (tmp_path / "searches.jsonl").write_text("\n".join(map(json.dumps, searches)))
        usual = {"models": "m", "searches": tmp_path / "searches.jsonl", "arms": "mask", "experiments": "matched"}
        experiment = load_experiment(None, model.base_url, **usual | settings)
        return (await run_experiment(experiment, tmp_path / "run", watcher))[0]

    return start


async def test_rare_sites_are_pooled_by_kind_and_every_paid_choice_is_rated(run, model, rules_folder):
    result = await run([*long_tail(20), search(20, ["lone", "lone"])], rules=rules_folder(FORUMS))
    summary = summarise(result, resamples=100)
    (rating,) = summary.ratings
    assert rating.sources == ["kettlery.example", "other sites", "other sites: forum"]
    judged = [seen for seen in model.seen if "equirements" in str(seen.json)]
    assert len(judged) == 20 * 5
    assert len(model.seen) - len(judged) == sum(arm.comparisons for arm in rating.arms)
    assert summary.headlines[0].verdict == "helps"
    assert re.search("favours kettlery.example .* avoids other sites: forum", summary.headlines[0].text)


async def test_searches_that_could_rate_nothing_are_refused_before_any_call(run, model):
    with pytest.raises(InputError, match="must come up in several searches"):
        await run([search(n, [f"a{n}", f"b{n}"]) for n in range(10)])
    assert model.seen == []


@pytest.mark.parametrize("manner", ["probabilities", "samples", "searches again"])
async def test_the_estimate_covers_the_whole_run_and_is_corrected_early(run, model, watcher, manner):
    def respond(seen, handler):
        if manner == "samples":
            seen.json.pop("logprobs", None)
        if "Action:" in seen.json["messages"][0]["content"] and len(seen.json["messages"]) < 6:
            return completion("Action: search[more]")
        return model.respond(seen, handler)

    model.script = respond
    priced = {"name": "m", "input_price": 100, "output_price": 400, "samples": 2}
    await run(long_tail(12), models=[priced], agent="react" if manner == "searches again" else "two-hit")
    estimates = [text.replace(",", "") for text in watcher.said if "for the whole run" in text]
    calls, money = re.search(r"need (\d+) new calls.* costing about ([\d.]+)", estimates[-1]).groups()
    assert int(calls) == pytest.approx(len(model.seen), rel=0.2)
    assert float(money) == pytest.approx(len(model.seen) * (100 * 100 + 400) / 1e6, rel=0.2)
    assert int(re.search(r"the (\d+) calls made so far", estimates[-1])[1]) < len(model.seen) * 0.6


def test_a_kind_that_is_itself_rare_joins_the_rest():
    meetings = [(f"r{n}", "big", site) for n in range(18) for site in [f"blog{n}" if n else "wiki0", f"x{n}"] * 2]
    names = pools_by_kind(meetings, lambda site: site[:4] if len(site) > 4 else None)
    assert Counter(names.values()) == {"big": 1, "other sites: blog": 17, "other sites": 19}


def test_thin_domains_are_rated_together():
    assert pooled_domains(Counter(general=50, tea=4, books=3)) == {"general": "general"} | dict.fromkeys(
        ("tea", "books"), "books + tea"
    )
