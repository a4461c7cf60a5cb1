"""Decides which arm won on one figure that was chosen beforehand, and how many sessions a verdict needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from scipy import special

from debiasbench.ab.quantities import CONCENTRATION
from debiasbench.ab.summary import Arm, Contest, Subject, Trial
from debiasbench.stats.intervals import ALPHA
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

POWER = 0.8
_USUAL_POINTS = 5
_USUAL_PART_OF_AMOUNT = 0.1
_Subject = TypeVar("_Subject", bound=Subject)


@dataclass(frozen=True, slots=True)
class Goal:
    """The figure that decides a trial."""

    figure: str = CONCENTRATION
    higher_is_better: bool = False
    effect: float | None = None
    """The difference to plan for: in points for a share, and in its own unit for an amount."""


def contests(trials: Sequence[Trial], goal: Goal) -> list[Contest]:
    """Each arm against its control. The 5% chance of a false winner is divided among them."""
    known = _by_name([figure for trial in trials for arm in trial.arms for figure in arm.figures])
    if goal.figure != CONCENTRATION and goal.figure.casefold() not in known:
        raise InputError(unknown("figure", goal.figure, known))
    rivals = [(trial, arm) for trial in trials for arm in trial.arms[1:]]
    return [_contest(trial, arm, goal, ALPHA / len(rivals)) for trial, arm in rivals]


def sessions_for_share(points: float) -> int:
    """The sessions that an even split needs to show such a change in any share, before there is a log to go by."""
    # With a share of a half, which varies most, the difference has a standard error of 1/√sessions.
    return _sessions_needed(1, 1, points / 100, ALPHA)


def _contest(trial: Trial, arm: Arm, goal: Goal, alpha: float) -> Contest:
    control, sessions = trial.arms[0].arm, sum(each.sessions for each in trial.arms)
    contest = Contest(
        split=trial.split, control=control, arm=arm.arm, higher_is_better=goal.higher_is_better, sessions=sessions
    )
    figure = _by_name(arm.differences).get(goal.figure.casefold())
    if figure is None or figure.difference.high is None:
        return contest
    # Taken back from the interval, so that the two always agree.
    gap = figure.difference.value
    error = (figure.difference.high - gap) / _z(1 - ALPHA / 2)
    better = arm.arm if (gap > 0) == goal.higher_is_better else control
    if figure.is_share:
        effect = (goal.effect or _USUAL_POINTS) / 100
    else:
        effect = goal.effect or _USUAL_PART_OF_AMOUNT * (abs(figure.control_value) or abs(gap))
    found = {
        "figure": figure,
        "winner": better if abs(gap) > _z(1 - alpha / 2) * error else None,
        "effect": effect or None,
        "sessions_needed": _sessions_needed(sessions, error, effect, alpha) if effect else None,
    }
    return contest.model_copy(update=found)


def _sessions_needed(sessions: int, error: float, effect: float, alpha: float) -> int:
    """Scales a trial until the effect stands clear of its standard error, which falls with the root of the sessions."""
    return math.ceil(sessions * min(error * (_z(1 - alpha / 2) + _z(POWER)) / effect, 1e9) ** 2)


def _by_name(figures: Sequence[_Subject]) -> dict[str, _Subject]:
    """The figures under the names that a user gives. A source means its share of picks, and `price` the commonest."""
    named = {
        (each.kind if each.kind.endswith("price") else each.name).casefold(): each
        for each in reversed(figures)
        if each.kind not in ("shown", "gap")
    }
    return named | {each.name.casefold(): each for each in figures if each.kind == "measure"}


def _z(probability: float) -> float:
    return float(special.ndtri(probability))
