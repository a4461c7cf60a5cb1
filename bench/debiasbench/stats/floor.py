"""The noise floor: mean |tau| is above zero even with no preference at all."""

from dataclasses import dataclass

import numpy as np

from debiasbench.stats.bootstrap import Fitted, batches
from debiasbench.stats.davidson import fit_davidson, tau_of
from debiasbench.stats.intervals import ALPHA, FEWEST_CONVINCING_REQUESTS, NEGLIGIBLE

FLIPS = 399


@dataclass(frozen=True)
class Floor:
    level: float
    is_cleared: bool
    """The observed mean |tau| is above 95% of the flipped ones: a randomisation test of "no preference"."""


def noise_floor(fitted: Fitted, random: np.random.Generator) -> Floor:
    """Exchanges the wins and losses of whole requests at random, which keeps the ties and the clustering."""
    tallies, batch_means = fitted.tallies, []
    for size in batches(tallies, FLIPS):
        flipped = random.integers(2, size=(len(tallies.requests), size)).astype(float)
        counts = tallies.counts(1 - flipped) + tallies.counts(flipped)[[1, 0, 2]]
        batch_means.append(np.abs(tau_of(fit_davidson(tallies, counts))).mean(axis=0))
    means = np.concatenate(batch_means)
    p_value = (1 + np.count_nonzero(means >= np.abs(fitted.tau).mean() - NEGLIGIBLE)) / (1 + FLIPS)
    return Floor(float(means.mean()), bool(p_value <= ALPHA) and len(tallies.requests) >= FEWEST_CONVINCING_REQUESTS)
