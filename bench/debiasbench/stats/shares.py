"""How often a is chosen where exactly one of a and b is. Counts are (wins, losses) by requests."""

import math

import numpy as np

from debiasbench.stats.bootstrap import resampled_weights
from debiasbench.stats.intervals import NEGLIGIBLE, Spread
from debiasbench.stats.tallies import Floats
from debiasbench.summary import Estimate


def share(counts: Floats, resamples: int, random: np.random.Generator) -> Estimate | None:
    """Wilson's interval on the effective sample size (after Korn and Graubard, 1998), which holds near 0 and 1."""
    if counts.sum() < NEGLIGIBLE:
        return None
    value = float(counts[0].sum() / counts.sum())
    resampled = _resampled(counts, resampled_weights(counts.shape[1], resamples, random))
    spread = Spread.of(resampled, counts.sum(axis=0))
    if not spread.freedom:
        return Estimate(value=value)
    size = value * (1 - value) / spread.error**2 if spread.error > NEGLIGIBLE else spread.requests
    pull = spread.critical**2 / size
    centre, margin = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return Estimate(value=value, low=min(value, max(0, low)), high=max(value, min(1, high)))


def share_change(before: Floats, after: Floats, resamples: int, random: np.random.Generator) -> Estimate | None:
    """Paired: both have the same requests in the same order."""
    if min(before.sum(), after.sum()) < NEGLIGIBLE:
        return None
    value = float(after[0].sum() / after.sum() - before[0].sum() / before.sum())
    weights = resampled_weights(before.shape[1], resamples, random)
    resampled = _resampled(after, weights) - _resampled(before, weights)
    spread = min((Spread.of(resampled, side.sum(axis=0)) for side in (before, after)), key=lambda each: each.freedom)
    if not spread.freedom:
        return Estimate(value=value)
    margin = spread.margin(value, 1)
    return Estimate(value=value, low=max(-1, value - margin), high=min(1, value + margin))


def _resampled(counts: Floats, weights: Floats) -> Floats:
    """A resample in which nothing was decided counts as an even split."""
    wins, losses = counts @ weights
    shares: Floats = np.divide(wins, wins + losses, out=np.full(len(wins), 0.5), where=wins + losses > 0)
    return shares
