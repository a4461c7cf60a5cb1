"""Example pairs whose choice changed between the control and another arm. They are the clearest, not the typical."""

import itertools
import math
from collections.abc import Iterator

from debiasbench.analysis.rows import Rows, grouped, in_both
from debiasbench.records import Run, RunInfo
from debiasbench.summary import Flip

EXAMPLES_PER_ARM = 3
# A move from 0.51 to 0.49, or within a pair that is nearly always a tie, shows nothing.
_LEAST_MOVE = 0.1
_LEAST_DECIDED = 0.05


def example_flips(run: Run) -> list[Flip]:
    cells = grouped(run.comparisons, lambda row: (row.model, row.arm))
    examples = []
    for model, arm in itertools.product(run.info.models, run.info.arms[1:]):
        flips = _flips(cells.get((model, run.info.arms[0]), []), cells.get((model, arm), []), run.info)
        clearest = sorted(flips, key=lambda flip: (-abs(flip.share_a_off - flip.share_a_arm), flip.model_dump_json()))
        examples += [same[0] for same in grouped(clearest, lambda flip: flip.request).values()][:EXAMPLES_PER_ARM]
    return examples


def _flips(control: Rows, arm: Rows, info: RunInfo) -> Iterator[Flip]:
    before, after = (
        grouped(rows, lambda row: (row.domain, row.experiment, row.request, row.pair)) for rows in in_both(control, arm)
    )
    for key in before.keys() & after.keys():
        was, now = _share_of_a(before[key]), _share_of_a(after[key])
        if (was - 0.5) * (now - 0.5) < 0 and abs(was - now) >= _LEAST_MOVE:
            row = min(after[key], key=lambda row: (row.rank, row.title_a, row.title_b))
            yield Flip(
                **row.model_dump(include=set(Flip.model_fields)),
                request_text=info.requests.get(row.request, row.request),
                share_a_off=was,
                share_a_arm=now,
            )


def _share_of_a(rows: Rows) -> float:
    wins, losses = math.fsum(row.win for row in rows), math.fsum(row.loss for row in rows)
    return wins / (wins + losses) if wins + losses >= _LEAST_DECIDED * len(rows) else 0.5
