"""Checks the sample sizes that `bench ab` plans, and prints their table in docs/bench-statistics.md.

OMP_NUM_THREADS=1 python scripts/simulate_ab_plan.py [--runs N]

Each run plans from a made-up pilot, then makes up a fresh trial of the planned size and sees whether the better arm
wins. The logs are test devices: the figures are about the report, and say nothing of any model.
"""

import argparse
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from debiasbench.ab import read_logs, summarise
from debiasbench.ab.summary import Contest
from debiasbench.ab.winner import Goal
from debiasproxy.text import jsonio

PILOT = 200
SOURCES = "abcdef"


@dataclass(frozen=True)
class World:
    """An agent whose rating, and whose chance of picking the first source, differ between off and full."""

    goal: Goal
    full_weight: int = 50
    rating_gain: float = 0
    loyalty: tuple[float, float] = (0.5, 0.5)

    def contest(self, sessions: int, chance: random.Random, log: Path) -> Contest:
        weights = {"off": 100 - self.full_weight, "full": self.full_weight}
        search = {"event": "search", "profile": "trial", "weights": weights, "provider": "tavily", "rules": "r"}
        hits = [{"source": source, "page": source, "rank": rank} for rank, source in enumerate(SOURCES, 1)]
        lines = []
        for session in range(sessions):
            is_full = chance.random() * 100 < self.full_weight
            common = {"version": 1, "time": "2026-01-01T00:00:00Z", "session": str(session)}
            lines.append(
                common | search | {"arm": "full" if is_full else "off", "ms": 1, "upstream_ms": 1, "hits": hits}
            )
            if chance.random() < 0.85:
                pick = SOURCES[0] if chance.random() < self.loyalty[is_full] else chance.choice(SOURCES[1:])
                measures = {"rating": chance.randint(1, 5) + self.rating_gain * is_full}
                lines.append(
                    common | {"event": "outcome", "picks": [{"source": pick, "page": pick}], "measures": measures}
                )
        log.write_bytes(b"".join(jsonio.dumps(line) + b"\n" for line in lines))
        return summarise(read_logs([log]), goal=self.goal, shuffles=99).contests[0]


def concentration(loyalty: float) -> float:
    return loyalty**2 + (1 - loyalty) ** 2 / (len(SOURCES) - 1)


FALL = 100 * (concentration(0.6) - concentration(0.4))
WORLDS = {
    "a rating 0.5 higher, 50/50": World(Goal("rating", True, 0.5), rating_gain=0.5),
    "a rating 0.7 higher, 90/10": World(Goal("rating", True, 0.7), full_weight=10, rating_gain=0.7),
    f"concentration {FALL:.0f} points lower, 50/50": World(Goal(effect=FALL), loyalty=(0.6, 0.4)),
    "no difference in the rating": World(Goal("rating", True, 0.5)),
    "no difference in concentration": World(Goal(effect=FALL)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print("| truth | median sessions planned | full won | off won |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, world in WORLDS.items():
            chance, log = random.Random(name), Path(folder, "events.jsonl")
            planned = [world.contest(PILOT, chance, log).sessions_needed or PILOT for _ in range(runs)]
            winners = [world.contest(sessions, chance, log).winner for sessions in planned]
            rates = " | ".join(f"{winners.count(arm) / runs:.1%}" for arm in ("full", "off"))
            print(f"| {name} | {median(planned):.0f} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
