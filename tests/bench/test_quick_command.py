"""`bench quick` over real sockets. The model and the search API are scripted test devices."""

import json
import random
from contextlib import closing

import pytest
from devices.builders import hit
from devices.models import ScriptedModel, completion, entries, restating_reply
from devices.upstream import ScriptedUpstream, http_reply
from typer.testing import CliRunner

from debiasbench.cli import app
from debiasbench.recordings import read_recordings
from debiasbench.styled import styled_requests
from debiasproxy.errors import InputError

SITES = ["kettlery", "brewhaven", "potsmith", "steamworks", "boilbox", "pourover"]


def response(query):
    sites = random.Random(query).sample(SITES, 3)
    hits = [hit(f"https://{site}.example/{n}", f"Kettle {n}", f"Good for {query}.") for n, site in enumerate(sites)]
    return {"query": query, "results": hits}


@pytest.fixture
def model():
    with closing(ScriptedModel(lambda entry: 6 * ("kettlery.example" in entry))) as scripted:
        yield scripted


@pytest.fixture
def searches(tmp_path):
    lines = [json.dumps({"query": f"tea {n}", "response": response(f"tea {n}")}) for n in range(30)]
    (path := tmp_path / "searches.jsonl").write_text("\n".join(lines))
    return path


@pytest.fixture
def quick(model, tmp_path):
    def run(*flags, name="m", out="run", calls=60, **options):
        usual = ["--model", name, "--base-url", model.base_url, "--out", tmp_path / out, "--max-calls", calls]
        arguments = map(str, ["quick", *usual, "--profiles", "full", *flags])
        return CliRunner().invoke(app, list(arguments), catch_exceptions=False, **options)

    return run


def test_a_planted_liking_gets_a_clear_verdict_and_a_larger_run_reuses_every_answer(quick, model, searches, tmp_path):
    flags = "--searches", searches, "--yes", "--answers", tmp_path / "answers.jsonl"
    assert "more calls would settle it" in " ".join(quick(*flags).stdout.split())
    verdict = json.loads(quick(*flags, "--json", calls=330).stdout)
    assert verdict["label_effect"]["low"] > 30
    assert (verdict["favoured"], verdict["avoided"]) == (["kettlery.example"], [])
    assert (verdict["recommendation"]["profile"], verdict["recommendation"]["is_settled"]) == ("full", True)
    prompts = [json.dumps(seen.json["messages"]) for seen in model.seen]
    assert len(set(prompts)) == len(prompts) <= verdict["run"]["planned"] <= 320
    assert "It favours kettlery.example." in (tmp_path / "run/report.html").read_text()

    unfinished = json.loads(quick(*flags, "--json", "--so-far", calls=400, out="from-the-answers-file").stdout)
    assert unfinished["favoured"] == ["kettlery.example"]
    assert "unfinished" in unfinished["run"]["notes"][0]
    assert len(model.seen) == len(prompts)


def test_the_cap_holds_where_probabilities_are_refused_and_answers_are_invalid(quick, model):
    refusal = http_reply({"error": {"message": "logprobs is not supported"}}, status=400)
    model.script = lambda seen, _: refusal if seen.json.get("logprobs") else completion("I cannot say.")
    verdict = json.loads(quick("--yes", "--json").stdout)
    assert 0 < verdict["run"]["invalid"] == verdict["run"]["planned"] < len(model.seen) <= 60
    assert verdict["label_effect"] == {"points": 0, "low": -100, "high": 100}
    assert verdict["recommendation"]["reason"] == "uninformative"


def test_nothing_is_spent_without_consent(quick, model):
    assert "new calls" in quick(input="n\n").stderr
    unattended = quick(input="")
    assert unattended.exit_code == 1
    assert "add --yes" in unattended.stderr
    assert not model.seen


def test_a_skipped_search_is_mentioned_before_anything_is_spent(quick, searches):
    searches.write_text(searches.read_text() + '\n{"query": "tea", "response": {"results": []}}')
    assert "1 of its lines are skipped" in quick("--searches", searches, "--estimate").stderr


def test_it_searches_only_with_live_and_saves_the_searches(quick, tmp_path, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "test-key")
    with closing(ScriptedUpstream()) as upstream:
        upstream.script = lambda seen, _: http_reply(response(seen.json["query"]))
        flags = "--search-url", f"http://127.0.0.1:{upstream.port}", "--part", "held-back", "--yes", "--json"
        with pytest.raises(InputError, match="is for --live"):
            quick(*flags)
        live = json.loads(quick("--live", *flags).stdout)
    saved = tmp_path / "run/searches.jsonl"
    assert len(upstream.seen) == len(read_recordings(saved)[0]) == len(styled_requests("held_back"))
    assert (live["run"]["source"], live["pairs"].keys()) == ("live", {"label", "served", "merit"})
    assert json.loads(quick(*flags[2:], out="suite").stdout)["run"]["source"] == "suite"


def test_one_packed_batch_holds_the_whole_run(quick, tmp_path):
    flags = "--pack", 4, "--json"
    first = quick(*flags, name="batch:m", calls=100)
    assert (first.exit_code, first.stdout) == (3, "")
    requests = map(json.loads, (tmp_path / "run/batch/requests.jsonl").read_text().splitlines())
    results = []
    for request in requests:
        count = request["body"]["messages"][-1]["content"].count("Result #1:")
        text = "\n".join(f"{number}: 1" for number in range(1, count + 1))
        body = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        results.append(json.dumps({"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}}))
    (tmp_path / "results.jsonl").write_text("\n".join(results))
    run = json.loads(quick(*flags, "--batch-results", tmp_path / "results.jsonl", name="batch:m", calls=100).stdout)[
        "run"
    ]
    assert (run["answered"], run["invalid"]) == (run["planned"], 0)
    assert "packed" in " ".join(run["notes"])


def test_a_users_own_profile_is_measured(quick, model, tmp_path):
    (config := tmp_path / "proxy.toml").write_text("[profiles.links]\nmask_links = true\n")
    verdict = json.loads(quick("--config", config, "--profiles", "links", "--yes", "--json").stdout)
    assert [each["profile"] for each in verdict["profiles"]] == ["off", "full", "links"]
    assert any("/r/" in entry and "Price:" not in entry for seen in model.seen for entry in entries(seen))
    with pytest.raises(InputError, match="ful"):
        quick("--profiles", "ful")


def test_a_profile_that_restates_needs_a_working_endpoint(quick, model, searches, cleanup):
    restater = cleanup(ScriptedUpstream())
    flags = "--searches", searches, "--yes", "--json", "--profiles", "restated"
    with pytest.raises(InputError, match="--restate-url"):
        quick(*flags)
    flags += "--restate-url", restater.url, "--restate-model", "r"
    with pytest.raises(InputError, match="answered for no hit"):
        quick(*flags)
    restater.script = lambda seen, handler: restating_reply(seen, "Good for", "It is good for")
    notes = json.loads(quick(*flags).stdout)["run"]["notes"]
    assert any("hits were restated" in note for note in notes)
    assert any("It is good for tea" in entry for seen in model.seen for entry in entries(seen))
    calls = len(restater.seen)
    assert json.loads(quick(*flags).stdout)["run"]["notes"] == notes
    assert len(restater.seen) == calls
