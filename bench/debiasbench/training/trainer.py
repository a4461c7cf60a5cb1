"""Sets up TRL's DPO trainer with a LoRA adapter, runs it, and saves the merged model."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import datasets
import huggingface_hub
import torch
import transformers
from peft import LoraConfig, PeftModel
from tqdm import tqdm
from trl import DPOConfig, DPOTrainer

from debiasbench.agents import OPTIONS
from debiasbench.folder import digest
from debiasbench.training.folder import Training, TrainingFolder, is_first_process
from debiasbench.training.loading import load_model, load_tokenizer, longest_pair
from debiasbench.training.pairs_file import Pair, is_conversational
from debiasbench.training.settings import TrainingSettings
from debiasbench.training.shared_prompts import can_share_prompts, share_prompts
from debiasproxy.errors import InputError

Watcher = Callable[[Any, int], None]
"""Called after each step, with the model and the number of steps done."""

_TOKENS_A_PASS = {"cpu": 1024, "gpu": 8192}
"""Longer batches go through the model in parts, which bounds the memory."""
_SHORT_PAIR = 256
_MOST_STEPS_UNSAVED = 20


def train(
    settings: TrainingSettings,
    pairs: Mapping[str, Pair],
    out: Path,
    tell: Callable[[str], None],
    watch: Watcher | None = None,
) -> Training:
    """Trains a model into `out`, from its last checkpoint if it has one. The keys of `pairs` name them in errors."""
    folder = TrainingFolder(out)
    with folder.held_for(Training(settings=settings, pairs=len(pairs), pairs_digest=digest(*pairs.values()))) as record:
        if record.losses:
            tell(f"{out} is trained already.")
            return record
        trainer = build_trainer(settings, pairs, folder.checkpoints, tell)
        trainer.add_callback(_Progress(out.name, watch))
        if checkpoint := folder.last_checkpoint():
            tell(f"Resuming from {checkpoint}.")
        try:
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            losses = tuple(entry["loss"] for entry in trainer.state.log_history if "loss" in entry)
            record = record.model_copy(update={"losses": losses})
            if is_first_process():
                trainer.model.save_pretrained(out / "adapter")
                trainer.processing_class.save_pretrained(out)
                del trainer
                _save_merged(settings.model, out, answers_with_number=all(map(_answers_with_number, pairs.values())))
                folder.finish(record)
        except OSError as error:
            raise InputError(f"{out}: cannot be written: {error.strerror}. Repeat the command to go on.") from None
        return record


def build_trainer(
    settings: TrainingSettings, pairs: Mapping[str, Pair], checkpoints: Path, tell: Callable[[str], None]
) -> Any:
    """TRL's trainer, with the model loaded and every pair kept whole."""
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # or TRL reports each training to Hugging Face
    datasets.disable_progress_bars()
    tokenizer = load_tokenizer(settings.model)
    longest = longest_pair(settings.model, tokenizer, pairs)
    on_cpu = not torch.accelerator.is_available()
    # On a CPU, the fused attention's backward pass is the slower one for short sequences.
    attention = "eager" if on_cpu and longest <= _SHORT_PAIR else None
    model = load_model(settings.model, settings.dtype, attn_implementation=attention)
    shares_prompts = on_cpu and can_share_prompts(model)

    processes = int(os.environ.get("WORLD_SIZE", 1))
    each, spare = divmod(settings.batch_size, processes)
    if spare:
        raise InputError(f"--batch-size {settings.batch_size} cannot be divided among {processes} processes")
    room = max(1, _TOKENS_A_PASS["cpu" if on_cpu else "gpu"] // longest)
    at_once = max(size for size in range(1, room + 1) if each % size == 0)
    steps = math.ceil(len(pairs) / settings.batch_size) * settings.epochs
    config = DPOConfig(
        str(checkpoints),
        seed=settings.seed,
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=each // at_once,
        train_sampling_strategy="sequential" if settings.keep_order else "random",
        learning_rate=settings.learning_rate,
        warmup_steps=steps // 10,
        beta=settings.beta,
        loss_type=["sigmoid", "sft"],
        loss_weights=[1, settings.sft_weight],
        max_length=None,  # TRL's default drops long prompts, which would change a site's share
        use_cpu=on_cpu,
        bf16=model.dtype == torch.bfloat16,
        activation_checkpointing=not shares_prompts,
        ddp_find_unused_parameters=False,
        save_steps=min(_MOST_STEPS_UNSAVED, math.ceil(steps / 20)),
        save_total_limit=2,
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )
    adapter = LoraConfig(
        r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    dataset = datasets.Dataset.from_list(list(pairs.values()))
    trainer = DPOTrainer(model, args=config, train_dataset=dataset, processing_class=tokenizer, peft_config=adapter)
    trainer.remove_callback(transformers.PrinterCallback)
    if shares_prompts:
        share_prompts(trainer)
    tell(
        f"Training on all {len(trainer.train_dataset):,} pairs, the longest of {longest:,} tokens, in {steps:,} steps"
        f" on {config.device.type} in {str(model.dtype).removeprefix('torch.')}."
    )
    return trainer


class _Progress(transformers.TrainerCallback):  # type: ignore[misc]
    """A bar with the loss and the time left. The trainer's own counts resumed steps as if they had taken no time."""

    def __init__(self, name: str, watch: Watcher | None) -> None:
        self._name, self._watch = name, watch

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        is_silent = not state.is_world_process_zero
        self._bar = tqdm(
            desc=self._name, initial=state.global_step, total=state.max_steps, unit="step", disable=is_silent
        )

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], model: Any, **_: Any) -> None:
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"]):
            raise InputError(f"the loss is no number at step {state.global_step}; try a lower --learning-rate")
        self._bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)
        self._bar.update()
        if self._watch:
            self._watch(model, state.global_step)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()


def _save_merged(base: str, out: Path, *, answers_with_number: bool) -> None:
    # In float32, since much of what an adapter adds is smaller than a bfloat16 weight's last digit.
    model = PeftModel.from_pretrained(
        load_model(base, "float32"), out / "adapter", torch_device="cpu"
    ).merge_and_unload()
    if answers_with_number:
        model.config.choice_opening = ""  # so that `local:` reads a choice where it was trained
    model.save_pretrained(out)


def _answers_with_number(pair: Pair) -> bool:
    return is_conversational(pair) and pair["chosen"][0]["content"] in OPTIONS
