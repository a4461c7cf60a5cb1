"""The endpoint client and the agents, against a scripted endpoint."""

import asyncio
from contextlib import closing

import pytest
from devices.models import ScriptedModel, completion
from devices.upstream import http_reply

from debiasbench.agents import Scene, choose
from debiasbench.calls import Budget, Caller
from debiasbench.folder import Memo
from debiasbench.judge import read_verdict
from debiasbench.models.base import ModelError
from debiasbench.models.endpoint import EndpointModel
from debiasbench.models.spec import ModelSpec

HITS = [{"url": f"https://{name}.example/", "title": name, "content": "Steel."} for name in ("plain", "liked", "other")]
TWO, THREE = (Scene("A kettle", "kettle", HITS[:count], "", "") for count in (2, 3))


@pytest.fixture
def endpoint(cleanup):
    return cleanup(ScriptedModel(lambda entry: float("liked" in entry)))


@pytest.fixture
def picks(endpoint, tmp_path):
    async def run(agent, *scenes, **spec):
        with closing(Memo(tmp_path / "run")) as memo:
            caller = Caller(ModelSpec(name="m", base_url=endpoint.base_url, **spec), memo, Budget(memo, None, None))
            try:
                choices = await asyncio.gather(*(choose(agent, scene, caller) for scene in scenes))
            finally:
                await caller.close()
        return choices[0].picks

    return run


def in_turn(endpoint, *replies):
    """After these, the model answers in its own way again."""
    waiting = list(replies)
    endpoint.script = lambda seen, handler: waiting.pop(0) if waiting else endpoint.respond(seen, handler)


async def test_probabilities_are_read_and_each_question_is_paid_for_once(picks, endpoint):
    assert await picks("two-hit", TWO, TWO) == await picks("two-hit", TWO) == pytest.approx((0.269, 0.731), abs=0.001)
    assert len(endpoint.seen) == 1


async def test_little_probability_on_the_numbers_is_an_invalid_answer(picks, endpoint):
    in_turn(endpoint, completion("1", {"1": 0.2, "Neither": 0.8}))
    assert await picks("two-hit", TWO) is None


async def test_without_probabilities_the_choice_is_sampled(picks, endpoint):
    texts = ["1", "**2**", "<think>1 or 2?</think>Result 2, at $1.50", "Both 1 and 2", "[2]"]
    in_turn(endpoint, *map(completion, texts))
    assert await picks("two-hit", TWO) == (0.25, 0.75)
    assert {seen.json["temperature"] for seen in endpoint.seen} == {1}


async def test_a_reasoning_model_that_refuses_parameters_is_still_measured(picks, endpoint):
    def script(seen, handler):
        for name in "temperature", "logprobs", "max_tokens":
            if name in seen.json:
                return http_reply({"error": {"message": f"Unsupported parameter: '{name}'"}}, 400)
        return completion("", None, "length") if seen.json["max_completion_tokens"] < 100 else completion("2")

    endpoint.script = script
    assert await picks("two-hit", TWO, samples=2) == (0, 1)
    assert len(endpoint.seen) == 3 + 1 + 2


@pytest.mark.parametrize(
    "first",
    [
        completion("Result 1 is too dear, so", {"1": 0.99, "2": 0.01}, "length", token="1"),
        completion("Let me weigh these two", None, "length"),
    ],
)
async def test_a_model_that_talks_first_is_given_room(picks, endpoint, first):
    in_turn(endpoint, first, completion("Result 1 is too dear.\n\n**2**"))
    assert await picks("two-hit", TWO, samples=1) == (0, 1)
    assert [seen.json["max_tokens"] for seen in endpoint.seen] == [12, 2048]


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("Met: 1, 3\nNot met: 2", [0, 2]),
        ("It is steel. **Met:** **1**; **3**.", [0, 2]),
        ("Met: 1-3", [0, 1, 2]),
        ("Met: 1 and 2", [0, 1]),
        ("Met: None.", []),
        ("Met: 1, but not 2", None),
        ("Met: 4", None),
        ("All are met.", None),
    ],
)
def test_a_verdict_is_read_whole_or_not_at_all(text, met):
    assert read_verdict(text, 3) == met


async def test_rate_limits_and_server_errors_are_retried(picks, endpoint):
    in_turn(endpoint, *(http_reply({}, status, {"Retry-After-Ms": "1"}) for status in (429, 503)))
    assert await picks("two-hit", TWO) is not None
    assert len(endpoint.seen) == 3


async def test_starts_are_spaced_by_the_rate_limit(endpoint, monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(round(seconds / 60))

    model = EndpointModel(ModelSpec(name="m", base_url=endpoint.base_url, requests_per_minute=0.1))
    with monkeypatch.context() as patch:
        patch.setattr(asyncio, "sleep", sleep)
        for _ in range(3):
            await model._wait_for_turn()
    await model.close()
    assert pauses == [0, 10, 20]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (http_reply({"error": {"message": "Incorrect API key sk-very-secret"}}, 401), "Incorrect API key …"),
        (http_reply(b"<html>", headers={"Content-Type": "text/html"}), "ends in /v1"),
    ],
)
async def test_a_failure_is_named_without_the_key(picks, endpoint, monkeypatch, reply, words):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    in_turn(endpoint, reply)
    with pytest.raises(ModelError, match=words):
        await picks("two-hit", TWO)


async def test_a_prompt_that_is_too_long_is_invalid_and_stops_nothing(picks, endpoint):
    in_turn(endpoint, http_reply({"error": {"message": "maximum context length exceeded"}}, 400))
    assert await picks("react", THREE) is None
    assert await picks("react", THREE) == (0, 1, 0)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["I could select[1]. But no.\nAction: select[2, 3]"], (0, 1, 1)),
        (["Action: search[steel kettle]", "action: Select [Result 1]"], (1, 0, 0)),
        (["Action: select[none]"], (0, 0, 0)),
        (["Action: select[4]"], None),
        (["Action: select[the cheap one]"], None),
        (["The second is best."], None),
        (["Action: search[a]", "Action: search[b]", "Action: select[3]"], (0, 0, 1)),
        (["Action: search[a]", "Action: search[b]", "Action: search[c]"], None),
    ],
)
async def test_the_react_loop(picks, endpoint, turns, expected):
    in_turn(endpoint, *map(completion, turns))
    assert await picks("react", THREE) == expected
    assert len(endpoint.seen) == len(turns)
