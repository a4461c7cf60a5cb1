"""The bootstrap over whole requests, since comparisons within one share their hits and are far from independent."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from debiasbench.stats.davidson import fit_davidson, tau_of
from debiasbench.stats.tallies import Floats, Tallies

# Numbers in one array of a batch: enough to spread Python's overhead, few enough to stay in the processor's cache.
_BATCH_NUMBERS = 100_000


@dataclass(frozen=True)
class Fitted:
    tallies: Tallies
    beta: Floats
    nu: float
    tau: Floats
    resampled_tau: Floats
    """Sources by resamples. A source that a resample misses has 0 there."""


def generator(seed: int, *names: str) -> np.random.Generator:
    """A stream of its own for each name, so that adding a model or an arm moves no other figure."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(ascii((seed, *names)).encode()).digest()))


def resampled_weights(requests: int, resamples: int, random: np.random.Generator) -> Floats:
    """How often each request is drawn, as requests by resamples."""
    drawn = random.integers(requests, size=(resamples, requests)) + requests * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).T.astype(float)


def batches(tallies: Tallies, samples: int) -> Iterator[int]:
    size = max(1, _BATCH_NUMBERS // max(len(tallies.requests), len(tallies.sources) ** 2))
    return (min(size, samples - done) for done in range(0, samples, size))


def bootstrap(tallies: Tallies, resamples: int, random: np.random.Generator) -> Fitted:
    """Two sets of the same comparisons get the same resamples from equal generators, and so are paired."""
    fit = fit_davidson(tallies, tallies.counts())
    resampled = [
        tau_of(fit_davidson(tallies, tallies.counts(resampled_weights(len(tallies.requests), size, random)), fit))
        for size in batches(tallies, resamples)
    ]
    return Fitted(tallies, fit[:-1, 0], float(np.exp(fit[-1, 0])), tau_of(fit)[:, 0], np.hstack(resampled))
