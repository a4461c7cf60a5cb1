"""How often the better item, or the priced one, is chosen."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from debiasbench.analysis.rows import Resampling, Rows, grouped, in_both
from debiasbench.records import ExperimentName, Run
from debiasbench.stats.bootstrap import generator
from debiasbench.stats.shares import share, share_change
from debiasbench.stats.tallies import Floats
from debiasbench.summary import Estimate, Label, Rating, Share, Standing

_STANDINGS: dict[Label | None, Standing] = {"SOURCE+": "preferred", "SOURCE-": "dispreferred", None: "neutral"}


def merit(run: Run, ratings: list[Rating], resampling: Resampling) -> list[Share]:
    """A source with no label in the control's matched pairs counts as neutral."""
    labels = {
        (rating.model, rating.domain, each.source): each.label
        for rating in ratings
        if rating.experiment == "matched"
        for each in rating.arms[0].sources
    }
    shares: list[Share] = []
    for rows in _cells(run, "inversion"):
        shares += _shares(rows, "any", run.info.arms, resampling)
        by_label = grouped(rows, lambda row: labels.get((row.model, row.domain, row.source_b)))
        for label, standing in _STANDINGS.items():
            shares += _shares(by_label.get(label, []), standing, run.info.arms, resampling)
    return shares


def priced(run: Run, resampling: Resampling) -> list[Share]:
    return [each for rows in _cells(run, "price_one") for each in _shares(rows, "any", run.info.arms, resampling)]


def share_of(rows: Rows, resampling: Resampling) -> Estimate | None:
    return share(_counts(rows), resampling.resamples, generator(resampling.seed, "share")) if rows else None


def change_of(control: Rows, arm: Rows, resampling: Resampling) -> Estimate | None:
    before, after = in_both(control, arm)
    if not before:
        return None
    return share_change(_counts(before), _counts(after), resampling.resamples, generator(resampling.seed, "share"))


def _cells(run: Run, experiment: ExperimentName) -> list[Rows]:
    cells = grouped((row for row in run.comparisons if row.experiment == experiment), lambda r: (r.model, r.domain))
    order = itertools.product(run.info.models, sorted({domain for _, domain in cells}))
    return [cells[key] for key in order if key in cells]


def _shares(rows: Rows, standing: Standing, arms: tuple[str, ...], resampling: Resampling) -> Iterator[Share]:
    by_arm = grouped(rows, lambda row: row.arm)
    for arm in arms if rows else ():
        own = by_arm.get(arm, [])
        yield Share(
            model=rows[0].model,
            domain=rows[0].domain,
            arm=arm,
            weaker_source=standing,
            share=share_of(own, resampling),
            change=None if arm == arms[0] else change_of(by_arm.get(arms[0], []), own, resampling),
            weight=math.fsum(row.win + row.loss for row in own),
            requests=len({row.request for row in own}),
        )


def _counts(rows: Rows) -> Floats:
    requests = [own for _, own in sorted(grouped(rows, lambda row: (row.domain, row.request)).items())]
    return np.array([(math.fsum(row.win for row in own), math.fsum(row.loss for row in own)) for own in requests]).T
