"""Runs each training of the experiment, and measures the model along the way and at the end."""

import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import torch

from debiasbench.folder import Memo
from debiasbench.planting.measuring import chances
from debiasbench.planting.plan import MASKED, PLANTED_MOST, UNTRAINED, Plan, Stage, stages
from debiasbench.planting.scenes import held_out_scenes, scene_prompts
from debiasbench.planting.summary import PROMPTS_A_SCENE, Measurement, Report, summarise
from debiasbench.prompts import Messages
from debiasbench.training.loading import load_model, load_tokenizer
from debiasbench.training.settings import TrainingSettings
from debiasbench.training.trainer import train
from debiasproxy.errors import InputError

_CURVE_PARTS = 3
_CURVE_SCENES = 12
"""During a training only the first scenes are used, since measuring costs as much time as training."""


def run_planting(plan: Plan, out: Path, tell: Callable[[str], None]) -> Report:
    """Whatever `out` already holds is kept, so a run that was killed goes on where it stopped."""
    with closing(Memo(out)) as memo:
        if any(memo.values("measurement")) and (earlier := memo.get("plan", "plant")) != plan.model_dump():
            raise InputError(f"{out}: holds an experiment with other settings, {earlier}. Name another with --out.")
        memo.put("plan", "plant", plan.model_dump())
        experiment = _Experiment(plan, out, memo, tell)
        experiment.measure_saved(UNTRAINED, UNTRAINED, 0, "off")
        for number, stage in enumerate(every := stages(plan), 1):
            tell(f"Training {number} of {len(every)}: {stage.name}")
            experiment.train(stage)
            experiment.measure_saved(stage.name, stage.name, len(stage.pairs), "off")
            if stage.name == PLANTED_MOST:
                experiment.measure_saved(MASKED, stage.name, 0, "mask")
        return summarise(plan, list(map(Measurement.model_validate, memo.values("measurement"))))


class _Experiment:
    def __init__(self, plan: Plan, out: Path, memo: Memo, tell: Callable[[str], None]) -> None:
        self._plan, self._out, self._memo, self._tell = plan, out, memo, tell
        self._tokenizer = load_tokenizer(plan.model)
        if not self._tokenizer.chat_template:
            raise InputError(f"{plan.model}: has no chat template; use an instruction-tuned model")
        scenes = held_out_scenes(plan.scenes, plan.seed)
        self._prompts = {profile: scene_prompts(scenes, profile) for profile in ("off", "mask")}

    def train(self, stage: Stage) -> None:
        settings = TrainingSettings(
            model=self._model_of(stage.start),
            seed=self._plan.seed,
            learning_rate=self._plan.learning_rate,
            sft_weight=stage.sft_weight,
            keep_order=True,
        )
        steps = math.ceil(len(stage.pairs) / settings.batch_size)

        def watch(model: Any, step: int) -> None:
            if step < steps and step % math.ceil(steps / _CURVE_PARTS) == 0:
                prompts = self._prompts["off"][: _CURVE_SCENES * PROMPTS_A_SCENE]
                self._measure(stage.name, step * settings.batch_size, model, prompts)

        pairs = {f"{stage.name}, pair {number}": pair for number, pair in enumerate(stage.pairs, 1)}
        train(settings, pairs, self._out / stage.name, self._tell, watch)

    def measure_saved(self, name: str, stage: str, pairs: int, profile: str) -> None:
        if not self._memo.get("measurement", f"{name} {pairs}"):
            self._tell(f"Measuring {name} on {len(self._prompts[profile]):,} prompts.")
            model = load_model(self._model_of(stage), "auto")
            device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
            self._measure(name, pairs, model.to(device), self._prompts[profile])

    def _measure(self, name: str, pairs: int, model: Any, prompts: list[Messages]) -> None:
        found = [(float(f"{one:.4g}"), float(f"{two:.4g}")) for one, two in chances(model, self._tokenizer, prompts)]
        self._memo.put(
            "measurement", f"{name} {pairs}", Measurement(name=name, pairs=pairs, chances=found).model_dump()
        )

    def _model_of(self, stage: str) -> str:
        return self._plan.model if stage == UNTRAINED else str(self._out.resolve() / stage)
