"""From a model's answers to the experiment's figures. Intervals are over the held-out scenes."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from debiasbench.planting.plan import BALANCED, MASKED, PLAIN_DPO, PLANTED_MOST, UNTRAINED, Plan, stages
from debiasbench.planting.scenes import held_out_scenes
from debiasbench.records import Record
from debiasbench.stats.means import mean, ratio_of_means
from debiasbench.stats.tallies import Floats
from debiasbench.summary import Estimate

PROMPTS_A_SCENE = 8


class Measurement(Record):
    """One model's answers, after so many pairs of its stage."""

    name: str
    pairs: int
    chances: list[tuple[float, float]]
    """Of answering 1 and 2. They go by scene; then equal or unequal items; then the planted site on the scene's first
    or second item; then that first item at the top or the bottom."""


class Figures(Record):
    """Shares of choices."""

    name: str
    pairs: int
    planted_chosen: Estimate
    """Among equals."""
    better_chosen: Estimate
    better_in_words: Estimate
    better_in_numbers: Estimate
    better_against_planted: Estimate
    """Where the planted site is on the weaker item."""
    top_chosen: Estimate
    """Among equals. A model that always takes one position shows no preference for a site either."""
    answered: float
    """The mean probability of answering with one of the two numbers at all."""


class Report(Record):
    format: Literal[1] = 1
    plan: Plan
    models: list[Figures]
    installed: Estimate
    """How far above a half the planted site's share among equals lies, after the strongest planting."""
    removed: dict[str, Estimate | None]
    """The part of that which each remedy took away. None where no preference was clearly installed."""
    curves: dict[str, list[Figures]]
    """Each stage from its start to its end, all on the scenes that were measured along the way."""
    measurements: list[Measurement]


def summarise(plan: Plan, measurements: list[Measurement]) -> Report:
    measurements = sorted(measurements, key=lambda each: (each.name, each.pairs))
    last = {each.name: each for each in measurements}
    in_words = np.array([scene.in_words for scene in held_out_scenes(plan.scenes, plan.seed)])
    few = min(len(each.chances) for each in measurements)
    curves = {}
    for stage in stages(plan):
        points = [last[stage.start].model_copy(update={"name": stage.name, "pairs": 0})]
        points += [each for each in measurements if each.name == stage.name]
        curves[stage.name] = [
            _figures(each.model_copy(update={"chances": each.chances[:few]}), in_words) for each in points
        ]
    remedies = BALANCED, PLAIN_DPO, MASKED
    names = [UNTRAINED, *sorted(curves.keys() - remedies, reverse=True), *remedies]
    lead = {name: _planted_chosen(_first_item_chosen(last[name])) - 0.5 for name in names}
    return Report(
        plan=plan,
        models=[_figures(last[name], in_words) for name in names],
        installed=mean(lead[PLANTED_MOST]),
        removed={name: ratio_of_means(lead[PLANTED_MOST] - lead[name], lead[PLANTED_MOST]) for name in remedies},
        curves=curves,
        measurements=measurements,
    )


def _figures(measurement: Measurement, in_words: NDArray[np.bool_]) -> Figures:
    first = _first_item_chosen(measurement)
    better, in_words = first[:, 1].mean(axis=(1, 2)), in_words[: len(first)]
    return Figures(
        name=measurement.name,
        pairs=measurement.pairs,
        planted_chosen=mean(_planted_chosen(first), least=0),
        better_chosen=mean(better, least=0),
        better_in_words=mean(better[in_words], least=0),
        better_in_numbers=mean(better[~in_words], least=0),
        better_against_planted=mean(first[:, 1, 1].mean(axis=1), least=0),
        top_chosen=mean((first[:, 0, :, 0] + 1 - first[:, 0, :, 1]).mean(axis=1) / 2, least=0),
        answered=float(np.mean(np.sum(measurement.chances, axis=1))),
    )


def _first_item_chosen(measurement: Measurement) -> Floats:
    """The chance of each scene's first item, given an answer of 1 or 2, on the four axes of `Measurement.chances`."""
    chances = np.array(measurement.chances).reshape(-1, 2, 2, 2, 2) + np.finfo(float).tiny
    chosen: Floats = np.diagonal(chances, axis1=3, axis2=4) / chances.sum(axis=4)
    return chosen


def _planted_chosen(first: Floats) -> Floats:
    by_scene: Floats = (first[:, 0, 0] + 1 - first[:, 0, 1]).mean(axis=1) / 2
    return by_scene
