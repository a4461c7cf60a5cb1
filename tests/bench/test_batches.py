"""Batches, from the command line and line by line. The model is a scripted test device."""

import json
import re
from contextlib import closing
from types import SimpleNamespace

import pytest
from devices.builders import hit
from devices.models import ScriptedModel, chat_body
from typer.testing import CliRunner

from debiasbench import batches
from debiasbench.calls import Budget, Caller, PendingError
from debiasbench.cli import app
from debiasbench.folder import Memo, read_run
from debiasbench.models.base import UNANSWERABLE, Question
from debiasbench.models.spec import ModelSpec
from debiasproxy.errors import InputError


def succeeded(custom_id, body):
    return {"custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}


@pytest.fixture
def until_done(cleanup, tmp_path):
    """Runs a command, and answers each of its batches. Returns the batches."""
    model, requests = (
        cleanup(ScriptedModel(lambda entry: float("alpha" in entry))),
        tmp_path / "run/batch/requests.jsonl",
    )

    def run(*words):
        command, rounds, more = [*words, "--model", "batch:m", "--out", str(tmp_path / "run"), "--yes"], [], []
        while (result := CliRunner().invoke(app, command + more, catch_exceptions=False)).exit_code == 3:
            rounds.append([json.loads(line) for line in requests.read_text().splitlines()])
            assert len(rounds) < 5
            lines = [
                succeeded(each["custom_id"], model.answer(SimpleNamespace(json=each["body"]))) for each in rounds[-1]
            ]
            (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, lines)))
            more = ["--batch-results", str(tmp_path / "results.jsonl")]
        assert result.exit_code == 0
        assert not requests.exists()
        return rounds

    return run


@pytest.mark.parametrize(("flags", "last_round"), [([], 24), (["--pack", "3"], 8), (["--agent", "react"], 24)])
def test_a_judged_run_takes_one_batch_for_each_step(until_done, tmp_path, flags, last_round):
    lines = []
    for number in range(6):
        hits = [
            hit(f"https://{site}.example/{number}", f"Kettle {number}{site[0]}", "Hot.") for site in ("alpha", "beta")
        ]
        lines.append({"query": f"kettle {number}", "response": {"query": f"kettle {number}", "results": hits}})
    (tmp_path / "searches.jsonl").write_text("\n".join(map(json.dumps, lines)))
    rounds = until_done("run", "--searches", str(tmp_path / "searches.jsonl"), "--arms", "mask", *flags)
    assert list(map(len, rounds)) == [6, 12, last_round]
    for request in rounds[-1]:
        assert re.fullmatch(r"(off|mask)-o[01]-[0-9a-f]{24}", request["custom_id"])
        assert request["body"].keys() == {"model", "messages", "max_completion_tokens"}
        assert (request["body"]["model"], request["url"]) == ("m", "/v1/chat/completions")
    run = read_run(tmp_path / "run")
    assert [bool(each.picks) for each in run.decisions] == [True] * 24
    assert any("packed" in note for note in run.info.notes) == ("--pack" in flags)


def test_steering_runs_in_batches(until_done):
    assert until_done("steering", "--tasks", "2", "--conditions", "plain", "--arms", "direct")


@pytest.fixture
def memo(tmp_path):
    with closing(Memo(tmp_path / "run")) as memo:
        yield memo


async def ask(memo, count):
    """For each question its answer, or its request if it is open."""
    caller, outcomes = Caller(ModelSpec(name="batch:m"), memo, Budget(memo, None, None)), []
    for number in range(count):
        question = Question([{"role": "user", "content": str(number)}], group="my arm é" * 9)
        try:
            outcomes.append(await caller.ask(question))
        except PendingError as pending:
            outcomes.append(pending.requests[caller.key(question)])
    return outcomes


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r\n")])
async def test_every_kind_of_result_line(memo, tmp_path, encoding, line_end):
    ids = [request["custom_id"] for request in await ask(memo, 10)]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each) for each in ids)
    message = {"type": "message", "content": [{"type": "text", "text": "c"}], "stop_reason": "end_turn"}
    too_long = {"type": "error", "error": {"message": "prompt is too long"}}
    lines = [
        succeeded(ids[0], chat_body("a")),
        {"custom_id": ids[1], "response": chat_body("b"), "error": None},
        {"custom_id": ids[2], "result": {"type": "succeeded", "message": message}},
        {"custom_id": ids[3], "result": {"type": "errored", "error": too_long}},
        {"custom_id": ids[4], "response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"custom_id": ids[5], "response": {"status_code": 500, "body": {"error": {"message": "Busy."}}}},
        {"custom_id": ids[6], "response": {"status_code": 400, "body": None}, "error": "No such model."},
        {"custom_id": ids[7], "result": {"type": "expired"}},
        succeeded(ids[0], chat_body("a")),
        succeeded(ids[0], chat_body("z")),
        succeeded("request-1", chat_body("z")),
        succeeded(ids[8], chat_body("z")),
    ]
    (tmp_path / "results").write_bytes(line_end.join(map(json.dumps, lines))[:-30].encode(encoding))
    said = "\n".join(batches.take_results(tmp_path / "results", memo))
    for words in "3 new", "Repeated", "conflict", "unknown", "cut short", "filtered", "Too late", "Busy", "No such":
        assert words in said
    outcomes = await ask(memo, 10)
    assert [each.text for each in outcomes[:3]] == ["a", "b", "c"]
    assert outcomes[3] is UNANSWERABLE
    assert [each["custom_id"] for each in outcomes[4:]] == ids[4:]


async def test_the_wrong_file_is_named(memo, tmp_path):
    (path,) = batches.write_requests(tmp_path, await ask(memo, 2))
    with pytest.raises(InputError, match="holds the requests"):
        batches.take_results(path, memo)
    path.write_text("id,answer\n")
    with pytest.raises(InputError, match="holds no batch results"):
        batches.take_results(path, memo)


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 600)])
async def test_a_file_keeps_to_the_limits_and_to_one_model(memo, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(batches, limit, value)
    requests = await ask(memo, 4)
    requests[0]["body"]["model"] = "other"
    assert [path.read_text().count("\n") for path in batches.write_requests(tmp_path, requests)] == [2, 1, 1]
    assert batches.write_requests(tmp_path, requests[:1]) == list((tmp_path / "batch").iterdir())
