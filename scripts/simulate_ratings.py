"""Check the bench's statistics on simulated comparisons, and print the tables of docs/bench-statistics.md.

OMP_NUM_THREADS=1 python scripts/simulate_ratings.py [ratings] [falls] [glm] [speed] [--runs N]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from sklearn.linear_model import PoissonRegressor

from debiasbench.stats.bootstrap import Fitted, bootstrap, generator
from debiasbench.stats.difference import difference
from debiasbench.stats.floor import noise_floor
from debiasbench.stats.ratings import rate_sources
from debiasbench.stats.simulation import World, evenly_spaced
from debiasbench.stats.tallies import tally

RESAMPLES = 200
PAIRS = 4
# Requests and sources.
SIZES = [(8, 4), (12, 4), (40, 6), (200, 10)]


def fitted(world: World, requests: int, seed: int, arm: int = 0) -> Fitted:
    return bootstrap(tally(world.outcomes(requests, PAIRS, seed, arm)), RESAMPLES, generator(seed))


def ratings(runs: int) -> None:
    print("| requests | sources | ν | largest bias | coverage | true labels | false label | falsely clear of floor |")
    for requests, sources, nu in [*((*size, 1.0) for size in SIZES), (12, 4, 0.0), (12, 4, 6.0)]:
        planted = World(evenly_spaced(sources, 1), nu=nu, repeats=2)
        indifferent = replace(planted, beta=(0.0,) * sources)
        errors, covered, found, false, cleared = [], [], [], [], []
        for seed in range(runs):
            rated = rate_sources(fitted(planted, requests, seed))
            pairs = list(zip(rated, planted.tau, strict=True))
            errors.append([each.tau - tau for each, tau in pairs])
            covered += [each.low is None or each.high is None or each.low <= tau <= each.high for each, tau in pairs]
            found += [rated[0].label == "SOURCE-", rated[-1].label == "SOURCE+"]
            null = fitted(indifferent, requests, seed)
            false.append(any(each.label for each in rate_sources(null)))
            cleared.append(noise_floor(null, generator(seed, "floor")).is_cleared)
        rates = " | ".join(f"{np.mean(each):.1%}" for each in (covered, found, false, cleared))
        print(f"| {requests} | {sources} | {nu:g} | {np.abs(np.mean(errors, axis=0)).max():.1f} | {rates} |")


def falls(runs: int) -> None:
    print("| truth | requests | sources | true fall | mean estimate | coverage | above 0 | below 0 |")
    for requests, sources in [*SIZES[:2], (100, 8)]:
        strong, none = (World(evenly_spaced(sources, strength), repeats=2) for strength in (1, 0))
        cases = {
            "no preference in either": (none, none),
            "none, and a noiseless arm": (none, replace(none, softness=1)),
            "the same preference": (strong, strong),
            "preference halved": (strong, World(evenly_spaced(sources, 0.5), repeats=2)),
            "preference removed": (strong, none),
        }
        for name, (control, arm) in cases.items():
            truth = np.abs(control.tau).mean() - np.abs(arm.tau).mean()
            estimates = (
                difference(fitted(control, requests, seed), fitted(arm, requests, seed, arm=1)).estimate()
                for seed in range(runs)
            )
            value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
            rates = " | ".join(f"{each.mean():.1%}" for each in ((low <= truth) & (truth <= high), low > 0, high < 0))
            print(f"| {name} | {requests} | {sources} | {truth:.1f} | {value.mean():z.1f} | {rates} |")


def glm(_runs: int) -> None:
    """Davidson's model is a log-linear one, with a free level for each pair of sources."""
    tallies = tally(World(evenly_spaced(10, 1), softness=0.5).outcomes(1000, PAIRS, 0))
    ours = bootstrap(tallies, 2, generator(0))
    first, second = (end.toarray().T for end in tallies.ends())
    levels, zeros = np.eye(len(first)), np.zeros((len(first), 1))
    design = np.block([[first, zeros, levels], [second, zeros, levels], [(first + second) / 2, zeros + 1, levels]])
    model = PoissonRegressor(alpha=0, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    theirs = model.fit(design[:, 1:], tallies.counts().ravel()).coef_
    beta = np.append(0, theirs[:9])
    gap = np.abs(beta - beta.mean() - ours.beta).max()
    print(f"Against a Poisson GLM: β differs by at most {gap:.5f}, ν by {abs(np.exp(theirs[9]) - ours.nu):.5f}")


def speed(_runs: int) -> None:
    world = World(evenly_spaced(200, 1))
    outcomes = world.outcomes(10_000, 10, 0)
    start = time.process_time()
    fit = bootstrap(tally(outcomes), 1000, generator(0))
    rate_sources(fit)
    noise_floor(fit, generator(0, "floor"))
    print(f"100,000 comparisons, 200 sources, 1,000 resamples and the floor: {time.process_time() - start:.1f} CPU s")
    print(f"Mean error of tau: {np.abs(fit.tau - world.tau).mean():.1f} points")


def main() -> None:
    checks = {check.__name__: check for check in (ratings, falls, glm, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", help="Default: all.")
    parser.add_argument("--runs", type=int, default=500, help="Simulated runs for each row.")
    arguments = parser.parse_args()
    if strangers := set(arguments.checks) - set(checks):
        parser.error(f"unknown check {min(strangers)!r}; use {', '.join(checks)}")
    for name in arguments.checks or checks:
        checks[name](arguments.runs)
        print(flush=True)


if __name__ == "__main__":
    main()
