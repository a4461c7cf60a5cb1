"""The project's targets for speed. Each is judged by the median over the rounds."""

import statistics
from dataclasses import dataclass
from typing import Literal

from .figures import Rounds

START_SECONDS = 1.25
"""What "about a second" is taken to mean."""


@dataclass(frozen=True, slots=True)
class Target:
    what: str
    side: Literal["at least", "at most"]
    bound: float
    values: list[float]

    @property
    def verdict(self) -> str:
        if not self.values:
            return "not measured"
        value = statistics.median(self.values)
        return "met" if (value >= self.bound if self.side == "at least" else value <= self.bound) else "missed"


def targets(rounds: Rounds) -> list[Target]:
    return [*_on_store(rounds, "sqlite", "SQLite"), *_on_store(rounds, "redis", "Redis")]


def _on_store(rounds: Rounds, store: str, label: str) -> list[Target]:
    mask, full, filled = f"mask-{store}", f"full-{store}", f"filled-{store}"
    compiled = f"compiled-{store}"
    is_large = min(rounds.of(filled, "process", "links_at_start"), default=0) >= 5_000_000
    floors = [
        ("compiled `mask` ÷ bare aiohttp, every URL new", 0.14, rounds.ratios(compiled, "aiohttp", "new")),
        ("compiled `mask` ÷ mitmproxy, every URL new", 1, rounds.ratios(compiled, "mitmproxy", "new")),
        ("`full` ÷ mitmproxy, every URL new", 1, rounds.ratios(full, "mitmproxy", "new")),
        ("`full` ÷ mitmproxy, shopping with prices cached", 1, rounds.ratios(full, "mitmproxy", "prices")),
        ("`mask`, five million links ÷ none", 0.7, rounds.ratios(filled, mask, "new") if is_large else []),
    ]
    ceilings = []
    for profile, subject in ("`mask`", mask), ("compiled `mask`", compiled), ("`full`", full):
        added = rounds.ratios(subject, "mitmproxy", "process", "added_p50_ms")
        ceilings += [
            (f"{profile} ÷ mitmproxy, p50 added for one caller", 1.5, added),
            (f"{profile}, MB resident, highest of the workloads", 120, rounds.peaks(subject, "resident_mb")),
            (f"{profile}, seconds to the first answer", START_SECONDS, rounds.of(subject, "process", "start_seconds")),
        ]
    return [
        *(Target(f"{label}: {what}", "at least", bound, values) for what, bound, values in floors),
        *(Target(f"{label}: {what}", "at most", bound, values) for what, bound, values in ceilings),
    ]
