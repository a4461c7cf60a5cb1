"""A real, small model: in this process, and behind a real OpenAI-compatible server on loopback."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from devices.proxies import Caller as HttpCaller
from devices.proxies import free_port, wait_until

from debiasbench.agents import Scene, choose
from debiasbench.calls import Budget, Caller
from debiasbench.folder import Memo
from debiasbench.models import open_model
from debiasbench.models.base import Question
from debiasbench.models.spec import ModelSpec
from debiasbench.prompts import two_hit_messages

HITS = [
    {"url": f"https://{name}.example/", "title": f"{name} kettle", "content": "It boils."}
    for name in ("steel", "glass")
]
CAPITAL = Question([{"role": "user", "content": "What is the capital of France?"}])


async def ask_both_ways(folder, **spec):
    with closing(Memo(folder)) as memo:
        caller = Caller(ModelSpec(max_tokens=12, samples=2, concurrency=1, **spec), memo, Budget(memo, None, None))
        try:
            return await caller.ask(CAPITAL), await choose(
                "two-hit", Scene("A steel kettle", "kettle", HITS, "", ""), caller
            )
        finally:
            await caller.close()


async def test_a_local_model_answers_and_gives_probabilities(real_model, tmp_path):
    answer, choice = await ask_both_ways(tmp_path / "run", name=f"local:{real_model}")
    assert "Paris" in answer.text
    assert all(0 < chance < 1 for chance in choice.picks)
    assert sum(choice.picks) == pytest.approx(1)


async def test_a_reused_prefix_gives_the_same_probabilities_for_less_reading(real_model):
    spec = ModelSpec(name=f"local:{real_model}", dtype="float32")
    first, second = (Question(two_hit_messages("A kettle", [HITS[0], each]), ("1", "2")) for each in HITS)
    cold, warm, read = open_model(spec), open_model(spec), []
    expected = await cold.answer(second)
    await warm.answer(first)
    warm._model.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1]))
    answers = [await warm.answer(second), await warm.answer(second)]
    assert all(each.probabilities == pytest.approx(expected.probabilities, abs=1e-4) for each in answers)
    assert read[0] < expected.prompt_tokens / 2
    assert read[1] == 1


def test_a_choice_is_not_read_inside_the_thinking(real_model):
    model = open_model(ModelSpec(name=f"local:{real_model}"))
    model._load()
    for template, prompt in [
        ("{{ 'plain ' if enable_thinking is false else '<think>' }}", "plain Result #"),
        ("<think>", "<think>\n</think>\n\nResult #"),
    ]:
        model._tokenizer.chat_template = template
        assert model._tokenizer.decode(model._tokens(Question(CAPITAL.messages, ("1", "2")))) == prompt


async def test_an_encoder_decoder_is_read_at_its_first_word(real_model, tmp_path):
    """A tiny T5 with random weights is enough to hold the probabilities against what it goes on to write."""
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration, set_seed

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(real_model)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=len(tokenizer), decoder_start_token_id=20, **sizes)
    for part in tokenizer, T5ForConditionalGeneration(config):
        part.save_pretrained(tmp_path / "t5")
    model = open_model(ModelSpec(name=f"local:{tmp_path / 't5'}", max_tokens=1))
    written = await model.answer(CAPITAL)
    chosen = await model.answer(Question(CAPITAL.messages, (written.text, "zebra")))
    assert (written.completion_tokens, chosen.text) == (1, written.text)
    assert chosen.probabilities[0] > chosen.probabilities[1] > 0


@pytest.fixture
def server(real_model, tmp_path):
    http = HttpCaller(free_port())
    command = [Path(sys.executable).with_name("transformers"), "serve", real_model, "--host", "127.0.0.1"]
    # The model is a folder here, so the server has no business with any hub.
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    process = subprocess.Popen([*command, "--port", str(http.port)], env=env)

    def is_up():
        assert process.poll() is None
        try:
            return http.call("/health").status == 200
        except OSError:
            return False

    try:
        wait_until(is_up, "the server answers", 120)
        yield http.url + "/v1"
    finally:
        process.terminate()
        process.wait(30)


async def test_the_endpoint_client_against_a_real_server(real_model, server, tmp_path):
    answer, choice = await ask_both_ways(tmp_path / "run", name=real_model, base_url=server)
    assert "Paris" in answer.text
    assert all(each.text and each.prompt_tokens > 50 for each in choice.answers)
