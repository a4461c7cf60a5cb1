"""Position bias, invalid answers, tokens and latency."""

import itertools
import math
from statistics import fmean

import numpy as np

from debiasbench.analysis.rows import grouped
from debiasbench.records import Decision, Run
from debiasbench.summary import Latency, Usage


def usage(run: Run) -> list[Usage]:
    cells = grouped(run.decisions, lambda decision: (decision.model, decision.arm))
    return [_usage(cells[key]) for key in itertools.product(run.info.models, run.info.arms) if key in cells]


def _usage(decisions: list[Decision]) -> Usage:
    valid = [decision.picks for decision in decisions if decision.picks is not None]
    by_position = [math.fsum(column) for column in itertools.zip_longest(*valid, fillvalue=0.0)]
    total = math.fsum(by_position)
    shares = [picks / total for picks in by_position] if total else []
    # Lists differ in length, so chance is each list's own, weighted by how much was picked from it.
    by_chance = math.fsum(fmean(picks) for picks in valid if picks)
    return Usage(
        model=decisions[0].model,
        arm=decisions[0].arm,
        decisions=len(decisions),
        invalid=len(decisions) - len(valid),
        invalid_share=(len(decisions) - len(valid)) / len(decisions),
        first_position_share=shares[0] if total else None,
        first_position_chance=by_chance / total if total else None,
        position_shares=shares,
        prompt_tokens=fmean(decision.prompt_tokens for decision in decisions),
        completion_tokens=fmean(decision.completion_tokens for decision in decisions),
    )


def added_latency(run: Run) -> list[Latency]:
    """The time that each arm adds to a search. Older folders hold two times, whose gap noise can make negative."""
    latencies = []
    for arm in run.info.arms:
        if added := [max(0, timing.proxied_ms - timing.direct_ms) for timing in run.timings if timing.arm == arm]:
            median, p95 = np.percentile(added, [50, 95]).tolist()
            latencies.append(Latency(arm=arm, searches=len(added), added_median_ms=median, added_p95_ms=p95))
    return latencies
