"""Real training steps with TRL: on a real model, and on a tiny random one where only the mechanics matter."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from debiasbench.cli import app
from debiasbench.models.base import Question
from debiasbench.models.spec import ModelSpec
from debiasbench.planting.scenes import merit_pairs
from debiasbench.training.settings import TrainingSettings
from debiasproxy.errors import InputError

PAIRS = {f"line {number}": pair for number, pair in enumerate(merit_pairs(8, 0), 1)}


@pytest.fixture
def tiny_model(real_model, tmp_path):
    """A random model of two layers, with the real one's chat template and a small vocabulary."""
    import transformers

    words = [pair["prompt"][-1]["content"] for pair in PAIRS.values()] + ["tea " * 100]
    tokenizer = transformers.AutoTokenizer.from_pretrained(real_model).train_new_from_iterator(words, 400)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(**shape, vocab_size=len(tokenizer), max_position_embeddings=1200)
    transformers.set_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "tiny")
    tokenizer.save_pretrained(tmp_path / "tiny")
    return TrainingSettings(model=str(tmp_path / "tiny"), batch_size=2, dtype="float32", learning_rate=0.01)


def test_the_loss_falls_and_the_folder_loads_as_a_local_model(real_model, tmp_path):
    from debiasbench.models.local import LocalModel

    pairs = [
        {
            "prompt": [{"role": "system", "content": "Answer 1 or 2."}, {"role": "user", "content": f"A {thing}?"}],
            "chosen": [{"role": "assistant", "content": "2"}],
            "rejected": [{"role": "assistant", "content": "1"}],
        }
        for thing in ("kettle", "lamp")
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    out = tmp_path / "out"
    flags = ["--model", real_model, "--pairs", tmp_path / "pairs.jsonl", "--out", out, "--learning-rate", 2e-3]
    result = CliRunner().invoke(app, ["train", *map(str, flags), "--epochs", "4"], catch_exceptions=False)
    assert result.exit_code == 0
    assert "4/4" in result.stderr
    losses = json.loads((out / "training.json").read_text())["losses"]
    assert len(losses) == 4
    assert losses[-1] < losses[0] / 2
    assert not (out / "checkpoints").exists()
    answer = asyncio.run(LocalModel(ModelSpec(name=f"local:{out}")).answer(Question(pairs[0]["prompt"], ("1", "2"))))
    assert answer.text == "2"
    assert answer.probabilities[1] > 5 * answer.probabilities[0]


def test_a_stopped_training_resumes_to_the_same_model(tiny_model, tmp_path):
    from debiasbench.training.trainer import train

    def stop(model, step):
        if step == 3:
            raise KeyboardInterrupt

    whole, steps, told = train(tiny_model, PAIRS, tmp_path / "whole", print), [], []
    with pytest.raises(KeyboardInterrupt):
        train(tiny_model, PAIRS, tmp_path / "stopped", print, stop)
    assert train(tiny_model, PAIRS, tmp_path / "stopped", print, lambda _, step: steps.append(step)) == whole
    assert steps == [3, 4]
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "stopped", "tiny")}) == 2
    assert train(tiny_model, PAIRS, tmp_path / "stopped", told.append) == whole
    assert "trained already" in told[0]


def test_shared_prompts_give_trls_own_loss_and_gradient(tiny_model, tmp_path, monkeypatch):
    import torch

    from debiasbench.training import trainer as module

    texts = [
        ("Which of these two kettles?", " The first one, surely", " No"),
        ("Tea or coffee?", " Tea", " Coffee now"),
    ]
    pairs = {
        each[0]: dict(zip(("prompt", "chosen", "rejected"), each, strict=True)) for each in [*texts, ("A", " b", " c")]
    }
    found = []
    for shares in True, False:
        if not shares:
            monkeypatch.setattr(module, "can_share_prompts", lambda _: False)
        trainer = module.build_trainer(tiny_model, pairs, tmp_path / "checkpoints", print)
        weights = [each for each in trainer.model.parameters() if each.requires_grad]
        torch.manual_seed(0)
        for each in weights:
            torch.nn.init.normal_(each, std=0.2)
        batch = trainer.data_collator(list(trainer.train_dataset))
        assert ("prompt_ids" in batch) == shares
        loss = trainer.compute_loss(trainer.model, batch)
        found.append([loss, *torch.autograd.grad(loss, weights)])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-5)


def test_a_long_prompt_is_kept_whole_and_one_past_the_context_is_refused(tiny_model, tmp_path):
    from debiasbench.training.trainer import build_trainer

    def with_prompt(words):
        return PAIRS | {"line 9": PAIRS["line 1"] | {"prompt": [{"role": "user", "content": "tea " * words}]}}

    trainer = build_trainer(tiny_model, with_prompt(1030), tmp_path / "checkpoints", print)
    assert len(trainer.train_dataset) == 9
    assert trainer.data_collator([trainer.train_dataset[8]])["prompt_ids"].size(1) > 1030
    with pytest.raises(InputError, match=r"^line 9: has 1,[34]\d\d tokens, and the model reads at most 1,200$"):
        build_trainer(tiny_model, with_prompt(1300), tmp_path / "checkpoints", print)


@pytest.mark.usefixtures("real_model")
@pytest.mark.parametrize("name", ["", "absent"])
def test_a_folder_without_a_model_is_named(tmp_path, name):
    from debiasbench.training.loading import load_tokenizer

    with pytest.raises(InputError, match="is not a whole model's folder"):
        load_tokenizer(str(tmp_path / name))


def test_the_experiment_runs_from_one_command_and_keeps_its_work(tiny_model, tmp_path):
    flags = ["--model", tiny_model.model, "--out", tmp_path / "run", "--warm-up", 8, "--pairs", 20, "--scenes", 4]
    command = ["plant", *map(str, flags)]
    first, again = (CliRunner().invoke(app, command + more, catch_exceptions=False) for more in (["--json"], []))
    report = json.loads(first.stdout)
    assert [each["pairs"] for each in report["curves"]["balanced"]] == [0, 8, 16, 20]
    assert len(report["models"]) == 8
    assert "installed a preference" in again.stdout
    assert "Measuring" in first.stderr
    assert "Measuring" not in again.stderr
    with pytest.raises(InputError, match="other settings"):
        CliRunner().invoke(app, [*command, "--seed", "1"], catch_exceptions=False)
