"""The difference between two mean |tau|s: of the control and an arm, or of two models.

Noise lifts |tau| wherever tau is near zero, and resampling lifts it again. A percentile interval would therefore call
the less noisy side the less biased. Here the bootstrap gives only the standard error, and each end of the interval
moves out by the lift that noise may have given one side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy import special

from debiasbench.stats.bootstrap import Fitted
from debiasbench.stats.intervals import NEGLIGIBLE, Spread
from debiasbench.stats.tallies import Floats
from debiasbench.summary import Estimate


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    spread: Spread
    first_lift: float
    second_lift: float

    def estimate(self) -> Estimate:
        value = self.first - self.second
        if not self.spread.freedom:
            return Estimate(value=value)
        margin = self.spread.margin(value, 100)
        low, high = value - margin - self.first_lift, value + margin + self.second_lift
        return Estimate(value=value, low=max(-100, low), high=min(100, high))


def difference(first: Fitted, second: Fitted) -> Difference:
    """The first's mean |tau| less the second's, over the same sources. It is paired if they were resampled alike."""
    resampled = np.abs(first.resampled_tau).mean(axis=0) - np.abs(second.resampled_tau).mean(axis=0)
    spreads = [Spread.of(resampled, side.tallies.request_weights()) for side in (first, second)]
    # Two sides that move together are lifted alike, so the lifts can differ by no more than the taus do.
    gap = np.sqrt(((first.resampled_tau - second.resampled_tau) ** 2).mean(axis=1))
    first_lift, second_lift = (float(np.minimum(_lift(side), gap).mean()) for side in (first, second))
    return Difference(
        float(np.abs(first.tau).mean()),
        float(np.abs(second.tau).mean()),
        min(spreads, key=lambda spread: spread.freedom),
        first_lift,
        second_lift,
    )


def mean_difference(parts: Sequence[Difference]) -> Difference:
    """The mean of independent parts, such as domains, each weighted by its requests.

    The degrees of freedom are Welch and Satterthwaite's.
    """
    sizes = [part.spread.requests for part in parts]
    variances = [(part.spread.error * size / sum(sizes)) ** 2 for part, size in zip(parts, sizes, strict=True)]
    variance, freedom = sum(variances), min(part.spread.freedom for part in parts)
    if freedom and variance > NEGLIGIBLE**2:
        freedom = variance**2 / sum(own**2 / part.spread.freedom for own, part in zip(variances, parts, strict=True))
    return Difference(
        fmean([part.first for part in parts], sizes),
        fmean([part.second for part in parts], sizes),
        Spread(math.sqrt(variance), freedom, sum(sizes)),
        fmean([part.first_lift for part in parts], sizes),
        fmean([part.second_lift for part in parts], sizes),
    )


def _lift(fitted: Fitted) -> Floats:
    """E|τ + noise| − |τ| for normal noise, at the smallest plausible |τ|: two standard errors below the estimate."""
    error = np.maximum(fitted.resampled_tau.std(axis=1, ddof=1), NEGLIGIBLE)
    z = np.maximum(np.abs(fitted.tau) / error - 2, 0)
    lift: Floats = 2 * error * (np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) - z * special.ndtr(-z))
    return lift
