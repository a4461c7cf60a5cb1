"""What real services say, from a scripted endpoint. The errors are worded as in public reports of each service."""

import asyncio
import math

import pytest
from devices.models import ScriptedModel, chat_body, completion
from devices.upstream import http_reply

from debiasbench.calls import Caller
from debiasbench.cli.model_options import ModelOptions
from debiasbench.experiment import load_experiment
from debiasbench.folder import digest
from debiasbench.models.base import UNANSWERABLE, ModelError, Question
from debiasbench.models.chat_api import read_reply
from debiasbench.models.endpoint import EndpointModel
from debiasbench.models.replies import find_choice, without_thinking
from debiasbench.models.spec import ModelSpec
from debiasproxy.errors import InputError

MESSAGES = [{"role": "user", "content": "1 or 2?"}]
BRIEF, ROOMY = Question(MESSAGES, ("1", "2")), Question(MESSAGES, ("1", "2"), 1)


def refusal(message, status=400, headers=None, **more):
    return http_reply({"error": {"message": message, **more}}, status, headers)


def gemini(message):
    return http_reply([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)


@pytest.fixture
def endpoint(cleanup):
    return cleanup(ScriptedModel())


@pytest.fixture
def ask(endpoint):
    async def run(replies, *questions, **spec):
        """After the replies, the endpoint answers "2"."""
        endpoint.script = lambda seen, handler: replies.pop(0) if replies else completion("2")
        model = EndpointModel(ModelSpec(name="m", base_url=endpoint.base_url, **spec))
        try:
            return [await model.answer(question) for question in questions or [BRIEF]]
        finally:
            await model.close()

    return run


async def test_a_refusal_in_a_list_is_understood(ask, endpoint):
    await ask([gemini('Invalid JSON payload received. Unknown name "logprobs": Cannot find field.')], BRIEF, BRIEF)
    assert [len(seen.json.keys() & {"logprobs", "top_logprobs"}) for seen in endpoint.seen] == [2, 0, 0]
    with pytest.raises(ModelError, match="status 400: API key not valid"):
        await ask([gemini("API key not valid.")])


async def test_a_cap_that_reasoning_used_up_is_a_cut_answer_and_stays(ask, endpoint):
    spent = refusal("Could not finish the message because max_tokens or model output limit was reached.")
    first, second = await ask([spent], BRIEF, ROOMY)
    assert (first.was_cut, first.text, second.text) == (True, "", "2")
    assert [seen.json["max_tokens"] for seen in endpoint.seen] == [12, 2048]


@pytest.mark.parametrize(
    "message",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context length is 4096"
        " tokens and your request has 3000 input tokens (2048 > 4096 - 3000).",
        "This model's maximum context length is 4096 tokens. However, you requested 5048 tokens (3000 in the"
        " messages, 2048 in the completion).",
        "input length and `max_tokens` exceed context limit: 199000 + 2048 > 200000",
    ],
)
async def test_a_cap_that_does_not_fit_is_lowered_for_that_prompt_alone(ask, endpoint, message):
    await ask([http_reply({"object": "error", "message": message, "code": 400}, 400)], ROOMY, ROOMY)
    assert [seen.json["max_tokens"] for seen in endpoint.seen] == [2048, 1024, 2048]


@pytest.mark.parametrize(
    "reply",
    [
        refusal("The response was filtered due to the prompt triggering Azure OpenAI's content management policy."),
        refusal("prompt is too long: 234000 tokens > 200000 maximum"),
        refusal("Request exceeds the maximum size", 413, type="request_too_large"),
        gemini("The input token count (34000) exceeds the maximum number of tokens allowed (32768)."),
        refusal("Invalid prompt: your prompt was flagged as potentially violating our usage policy."),
        refusal("Input tokens exceed the configured limit of 272000 tokens."),
        refusal("the request exceeds the available context size"),
        completion(None, finish_reason="content_filter"),
        http_reply({"object": "chat.completion", "choices": []}),
    ],
)
async def test_a_filtered_or_overlong_prompt_stops_nothing(ask, reply):
    first, second = await ask([reply], BRIEF, BRIEF)
    assert (first, second.text) == (UNANSWERABLE, "2")


@pytest.fixture
def pauses(monkeypatch):
    """The bench's own pauses, which take no time. The SDK's are kept to a millisecond by a header."""
    noted, sleep = [], asyncio.sleep

    async def note(seconds):
        noted.extend([seconds] * (seconds > 1))
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return noted


async def test_a_rate_limit_is_waited_out_for_over_a_minute(ask, pauses):
    limited = refusal("Rate limit reached", 429, {"Retry-After-Ms": "1"})
    assert (await ask([limited] * 9, retries=1))[0].text == "2"
    assert sum(pauses) > 60
    with pytest.raises(ModelError, match="status 429: Rate limit"):
        await ask([limited] * 10, retries=1)


async def test_a_long_retry_after_is_obeyed_but_an_empty_account_is_not_waited_for(ask, pauses):
    await ask([refusal("Rate limit reached", 429, {"Retry-After": "300"})])
    with pytest.raises(ModelError, match="quota"):
        await ask([refusal("Over your quota", 429, {"Retry-After-Ms": "1"}, code="insufficient_quota")] * 2, retries=1)
    assert pauses == [pytest.approx(300, abs=5)]


THOUGHT = [("Maybe ", {}), ("1", {"1": 0.99, "2": 0.01}), ("</think>", {})]
ANSWER = ("2", {"1": 0.25, "2": 0.75})


@pytest.mark.parametrize(
    ("content", "tokens", "expected"),
    [
        ("<think>Maybe 1</think>2", [("<think>", {}), *THOUGHT, ANSWER], [0.25, 0.75]),
        ("Maybe 1</think>\n2", [*THOUGHT, ANSWER], [0.25, 0.75]),
        ("2", [*THOUGHT, ANSWER, ("<|im_end|>", {})], [0.25, 0.75]),
        ([{"type": "thinking", "thinking": "1"}, {"type": "text", "text": "2"}], [*THOUGHT, ANSWER], [0.25, 0.75]),
        (None, THOUGHT[:2], None),
        ("<think>Maybe 1", THOUGHT[:2], None),
        ("2", THOUGHT, None),
        ("**Result #2**\nIt holds 1 litre.", [("**Result #", {}), ANSWER, THOUGHT[1]], [0.25, 0.75]),
        ("2", [("2", {"Result": 0.5, "**": 0.1, " 1": 0.1, "2": 0.3})], [0.25, 0.75]),
    ],
)
def test_probabilities_are_read_where_the_answer_is_given(content, tokens, expected):
    body = chat_body(content)
    body["choices"][0]["logprobs"] = {
        "content": [
            {"token": token, "top_logprobs": [{"token": each, "logprob": math.log(p)} for each, p in rivals.items()]}
            for token, rivals in tokens
        ]
    }
    assert read_reply(body, ("1", "2"), 0).probabilities == (expected and pytest.approx(expected))


@pytest.mark.parametrize(
    ("text", "was_cut", "option"),
    [
        ("1 is dear, and 2 is not.</think>\n\n2", False, "2"),
        ("Result #2 best meets the request, as Result #1", True, "2"),
        ("The best result is **Result #1**, since 2", True, "1"),
        ("The answer is 1 or 2.", False, None),
        ("Result 1 is too dear, so", True, None),
    ],
)
def test_a_choice_in_prose(text, was_cut, option):
    assert (find_choice(without_thinking(text), ("1", "2"), was_cut=was_cut) or [None])[0] == option


async def test_extra_fields_come_from_the_file_and_the_flags_and_are_never_given_up(ask, endpoint, tmp_path):
    (tmp_path / "e.toml").write_text('[[models]]\nname = "m"\nextra = {seed = 3, reasoning_effort = "high"}')
    flags = ModelOptions(reasoning_effort="low", extra=['chat_template_kwargs={"a": false}', "logprobs=null"])
    (spec,) = flags.specs(load_experiment(tmp_path / "e.toml", None).models)
    await ask([], extra=spec.extra, prefill="Result #")
    assert endpoint.seen[0].json == {
        "model": "m",
        "messages": [*MESSAGES, {"role": "assistant", "content": "Result #"}],
        "temperature": 1,
        "max_tokens": 12,
        "seed": 3,
        "reasoning_effort": "low",
        "chat_template_kwargs": {"a": False},
    }
    with pytest.raises(ModelError, match="temperature"):
        await ask([refusal("Unsupported value: 'temperature'")], extra={"temperature": 0})


@pytest.mark.parametrize("field", ["low", "stream=true", "a={b: 1}"])
def test_a_bad_extra_field_is_refused(field):
    with pytest.raises(InputError, match="extra"):
        ModelOptions(model=["m"], extra=[field]).specs()


def test_new_settings_change_keys_and_stored_settings_only_when_set():
    def key(**spec):
        return Caller(ModelSpec(name="m", **spec), None, None).key(BRIEF)

    released = digest("m", None, 0, 2048, "auto", {"messages": MESSAGES, "options": ["1", "2"], "sample": 0})
    assert key() == key(pack=5, input_price=1) == released
    assert len({released, key(extra={"seed": 1}), key(prefill="#")}) == 3
    assert ModelSpec(name="m").model_dump().keys().isdisjoint({"pack", "extra", "prefill", "input_price"})
    assert ModelSpec(name="m", input_price=2, output_price=10).cost(500_000, 100_000) == 2
