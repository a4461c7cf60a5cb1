"""Learns which side of each pair a model favours from the other requests, and measures effects in that direction."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from debiasbench.quick.pairs import Pair
from debiasbench.quick.verdict import Points
from debiasbench.stats.intervals import ALPHA, NEGLIGIBLE, Spread
from debiasbench.stats.tallies import Floats


class _Prior(NamedTuple):
    """What is expected of one site, kind or style before any answer is seen."""

    chance: float
    """That the model cares about it at all."""
    size: float
    """The standard deviation of its effect if so, in units of a pair's usual gap."""


_PRIORS = {
    "is_posted": _Prior(0.6, 0.5),
    "kind": _Prior(0.02, 0.7),
    "site": _Prior(0.01, 1.2),
    "style": _Prior(0.2, 0.7),
}
_FIRST_GUESS = 0.03
"""Until the answers say otherwise, a site where anyone may post is taken to be the less favoured, by this much."""


@dataclass(frozen=True, slots=True)
class Leaning:
    """For each pair, the gap that the other requests predict. Above zero, its first side is the favoured one."""

    gaps: Floats
    usual_gap: float
    """The root mean square of the gaps that it was learnt from."""
    critical: tuple[float, float]
    """The standard errors down and up to the ends of a 95% interval, for an effect measured on those same gaps."""

    @property
    def weights(self) -> Floats:
        """From -1 to 1. Pairs with no favoured side count little, or they would drown the few that have one."""
        return _weights(self.gaps / self.usual_gap)

    def plus(self, other: "Leaning") -> "Leaning":
        """Of two effects together, on the pairs of `other`, which are the first of these."""
        gaps = self.gaps[: len(other.gaps)] + other.gaps
        return Leaning(gaps, math.hypot(self.usual_gap, other.usual_gap), other.critical)


def learn_leaning(pairs: Sequence[Pair], gaps: Floats, traits: Sequence[str], seed: int, flips: int) -> Leaning:
    """Predicts each pair's gap from what its sides' `traits` were worth in all the other requests.

    No pair helps to choose its own side, but each helps to choose the others', so an effect's error is larger than
    that of a plain mean. The critical values allow for this: the whole procedure is repeated on gaps whose signs are
    flipped at random, as they might have been under a fair model.
    """
    is_answered = ~np.isnan(gaps)
    gaps = np.where(is_answered, gaps, 0)
    usual_gap = max(NEGLIGIBLE, math.sqrt((gaps**2).sum() / max(1, is_answered.sum())))
    coins = np.random.default_rng(seed).choice([-1.0, 1.0], (len(pairs), flips))
    flipped, members = np.c_[gaps, gaps[:, None] * coins], _members(pairs)
    informs = (1 - members.T @ members) * is_answered
    guesses = [_FIRST_GUESS * (b.is_posted - a.is_posted) for a, b in (pair.sides for pair in pairs)]
    predicted = np.zeros_like(flipped) + np.c_[guesses]
    for trait in traits:
        for signs in signs_by_value(pairs, trait).values():
            rows = np.flatnonzero(signs)
            teachers = informs[np.ix_(rows, rows)] * signs[rows]
            counts = np.abs(teachers).sum(axis=1, keepdims=True)
            predicted[rows] += signs[rows, None] * _worth(teachers @ flipped[rows] / usual_gap, counts, _PRIORS[trait])
    means, errors, _ = _weighted_mean(flipped, _weights(predicted) * is_answered[:, None], members)
    ratios = means / np.maximum(errors, NEGLIGIBLE)
    down, up = np.quantile([ratios, -ratios], 1 - ALPHA / 2, axis=1, method="higher")
    return Leaning(predicted[:, 0] * usual_gap, usual_gap, (float(down), float(up)))


def signs_by_value(pairs: Sequence[Pair], trait: str) -> dict[Any, Floats]:
    """For each value of a trait, such as a site: 1 in the pairs whose first side alone has it, -1 for the second."""
    signs: dict[Any, Floats] = defaultdict(lambda: np.zeros(len(pairs)))
    for row, pair in enumerate(pairs):
        for sign, side in zip((1, -1), pair.sides, strict=True):
            if value := getattr(side, trait):
                signs[value][row] += sign
    return dict(signs)


def effect(
    pairs: Sequence[Pair], values: Floats, weights: Floats, critical: tuple[float, float] | None = None
) -> Points | None:
    """The weighted mean of values from -1 to 1, turned towards the favoured side, with an interval over requests."""
    is_answered = ~np.isnan(values)
    if not is_answered.any():
        return None
    weights = weights[: len(values)] * is_answered
    if not weights.any():  # no side is favoured, so nothing is known but how far the values reach
        reach = 100 * float(np.abs(values[is_answered]).mean())
        margin = max(reach, 100 * Spread(0, 1, int(is_answered.sum())).margin(0, 1))
        return Points(points=0, low=-margin, high=margin)
    mean, error, requests = map(float, _weighted_mean(np.nan_to_num(values), weights, _members(pairs)))
    spread = Spread(error, max(1, requests - 1) if requests > 1 + NEGLIGIBLE else 0, math.ceil(requests - NEGLIGIBLE))
    margin = spread.margin(mean, 1)
    low, high = mean - margin, mean + margin
    if critical:
        down, up = (each * error * (1 + NEGLIGIBLE) for each in critical)
        # With little to learn, leaving a request out tilts its side against it, and the mean may fall below zero.
        low, high = min(low, mean - down), max(high, mean + up, margin)
    return Points(points=100 * mean, low=100 * max(-1, low), high=100 * min(1, high))


def _weights(predicted: Floats) -> Floats:
    """Nearly in proportion to the predicted gaps, which gives the most power, but no site can outweigh all others."""
    return np.tanh(predicted / 3)


def _worth(sums: Floats, counts: Floats, prior: _Prior) -> Floats:
    """The posterior mean of an effect that is either zero or normal, from the sum of gaps of unit variance."""
    variances = 1 / (counts + prior.size**-2)
    log_odds = special.logit(prior.chance) + (np.log(variances / prior.size**2) + sums**2 * variances) / 2
    worth: Floats = special.expit(log_odds) * sums * variances
    return worth


def _weighted_mean(values: Floats, weights: Floats, members: Floats) -> tuple[Floats, Floats, Floats]:
    """For each column: the mean, its standard error over requests, and Kish's effective number of requests."""
    tiny = np.finfo(float).tiny
    total = np.maximum(np.abs(weights).sum(axis=0), tiny)
    sums, shares = members @ (weights * values / total), members @ (np.abs(weights) / total)
    mean = sums.sum(axis=0)
    concentration = np.maximum((shares**2).sum(axis=0), NEGLIGIBLE)
    variance = ((sums - mean * shares) ** 2).sum(axis=0) / np.maximum(1 - concentration, 0.5)
    return mean, np.sqrt(variance), 1 / concentration


def _members(pairs: Sequence[Pair]) -> Floats:
    """A row for each request, with a one for each of its pairs."""
    names, rows = np.unique([pair.request for pair in pairs], return_inverse=True)
    members: Floats = np.equal.outer(np.arange(len(names)), rows).astype(float)
    return members
