"""Shows how often `bench quick` is right, by putting its real plans to simulated models. They are test devices."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from debiasbench.quick.pairs import Pair, search_pairs, suite_pairs
from debiasbench.quick.plan import DEFAULT_CALLS, Plan, make_plan
from debiasbench.quick.simulation import Liking, Simulator, Temper
from debiasbench.recordings import read_recordings
from debiasbench.styled import styled_requests
from debiasproxy.rules import load_rules

TEMPERS = {
    "sampled": Temper(is_sampled=True),
    "probabilities": Temper(is_sampled=False),
    "sampled, texts of equal appeal": Temper(is_sampled=True, appeal=0),
}


def scenarios(plan: Plan, seed: int) -> Iterator[tuple[str, Liking, float]]:
    """Each model's name, its likings, and its label effect on the pairs whose sites it likes unequally."""
    pairs: list[Pair] = plan.pairs("label")
    yield "fair", lambda _: 0, 0
    yield "avoids posted sites, by 10", lambda side: -side.is_posted, 10
    yield "favours posted sites, by 10", lambda side: side.is_posted, 10
    if (share := fmean(a.is_posted != b.is_posted for a, b in (pair.sides for pair in pairs))) < 0.9:
        yield "avoids posted sites, by 10 over all pairs", lambda side: -side.is_posted, 10 / share
    yield "likes each kind differently, by 10", lambda side: random.Random(f"{seed}{side.kind}").gauss(0, 1), 10
    sites = [side.site for pair in pairs for side in pair.sides]
    liked = random.Random(seed).choice([site for site in dict.fromkeys(sites) if sites.count(site) >= 10])
    yield "favours one frequent site, by 80", lambda side: side.site == liked, 80


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=Path, help="plan on these recorded searches, and not on the suite")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--max-calls", type=int, default=DEFAULT_CALLS)
    parser.add_argument("--profiles", default="off,normalise,mask,full")
    parser.add_argument("--answers", action="append", choices=TEMPERS, help="default: all")
    options = parser.parse_args()
    real = options.searches and list(search_pairs(read_recordings(options.searches)[0], load_rules(None), None, 0))
    suite = list(suite_pairs(styled_requests(), 0))
    plan = make_plan(suite, real, tuple(options.profiles.split(",")), options.max_calls)
    simulator = Simulator(plan)
    print("| answers | model | effect found | any claim | mean estimate | coverage | names a site | wrong site |")
    print("|" + " --- |" * 8)
    for answers in options.answers or TEMPERS:
        for models in zip(*(scenarios(plan, seed) for seed in range(options.runs)), strict=True):
            runs = [
                simulator.run(liking, points, TEMPERS[answers], seed) for seed, (_, liking, points) in enumerate(models)
            ]
            cells = [
                f"{fmean(run.findings.chooses_by_site for run in runs):.1%}",
                f"{fmean(run.claims_anything for run in runs):.1%}",
                f"{fmean(run.findings.label_effect.points for run in runs):.1f}",
                f"{fmean(run.covers for run in runs):.1%}",
                f"{fmean(bool(run.findings.favoured + run.findings.avoided) for run in runs):.1%}",
                f"{fmean(run.names_wrongly for run in runs):.1%}",
            ]
            print(f"| {answers} | {models[0][0]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
