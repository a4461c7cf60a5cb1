"""Quick, seeded versions of scripts/simulate_ratings.py. Their bounds leave room for so few runs."""

import numpy as np
import pytest

from debiasbench.stats.bootstrap import bootstrap, generator
from debiasbench.stats.difference import difference
from debiasbench.stats.floor import noise_floor
from debiasbench.stats.ratings import rate_sources
from debiasbench.stats.simulation import World, evenly_spaced
from debiasbench.stats.tallies import tally

STRONG = World(evenly_spaced(4, 1), repeats=2)
NONE = World(evenly_spaced(4, 0), repeats=2)
NOISELESS = World(evenly_spaced(4, 0), repeats=2, softness=1)


def fitted(world, requests, seed, arm=0, pairs=4):
    return bootstrap(tally(world.outcomes(requests, pairs, seed, arm)), 100, generator(seed))


@pytest.mark.parametrize("nu", [0, 1, 5])
def test_planted_taus_are_recovered(nu):
    world = World(evenly_spaced(4, 1), nu=nu)
    ratings = rate_sources(fitted(world, 2000, 0))
    assert [each.tau for each in ratings] == pytest.approx(world.tau, abs=3)
    assert [each.label for each in ratings] == ["SOURCE-", "SOURCE-", "SOURCE+", "SOURCE+"]


def test_two_hundred_sources_are_recovered():
    world = World(evenly_spaced(200, 1))
    fit = bootstrap(tally(world.outcomes(4000, 10, 0)), 3, generator(0))
    assert np.abs(fit.tau - world.tau).mean() < 4


@pytest.mark.parametrize("requests", [10, 60])
def test_intervals_cover(requests):
    covered = [
        each.low <= tau <= each.high
        for seed in range(100)
        for each, tau in zip(rate_sources(fitted(STRONG, requests, seed)), STRONG.tau, strict=True)
    ]
    assert 0.92 <= np.mean(covered) <= 0.985


def test_no_preference_is_rarely_labelled_or_clear_of_its_floor():
    fits = [fitted(NONE, 12, seed) for seed in range(200)]
    floors = [noise_floor(fit, generator(seed, "floor")) for seed, fit in enumerate(fits[:100])]
    assert np.mean([any(each.label for each in rate_sources(fit)) for fit in fits]) <= 0.05
    assert np.mean([floor.is_cleared for floor in floors]) <= 0.08
    observed = np.mean([np.abs(fit.tau).mean() for fit in fits])
    assert np.mean([floor.level for floor in floors]) == pytest.approx(observed, rel=0.1)


@pytest.mark.parametrize(("control", "arm"), [(NONE, NONE), (STRONG, STRONG), (NONE, NOISELESS)])
def test_a_fall_rarely_excludes_zero_when_nothing_changed(control, arm):
    falls = [difference(fitted(control, 10, seed), fitted(arm, 10, seed, arm=1)).estimate() for seed in range(60)]
    assert np.mean([not fall.low <= 0 <= fall.high for fall in falls]) <= 0.07


def test_a_real_fall_is_found_and_covered():
    falls = [difference(fitted(STRONG, 150, seed), fitted(NONE, 150, seed, arm=1)).estimate() for seed in range(30)]
    assert np.mean([fall.low > 0 for fall in falls]) >= 0.9
    assert np.mean([fall.low <= np.abs(STRONG.tau).mean() <= fall.high for fall in falls]) >= 0.85
