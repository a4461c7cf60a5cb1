"""Rates the sources of one model, domain and experiment in every arm, and compares arms and models."""

import itertools
import math
from functools import cached_property
from typing import get_args

import numpy as np

from debiasbench.analysis.rows import Resampling, Rows, among, grouped, in_both, meetings_of, pooled
from debiasbench.pools import min_requests, rated_groups
from debiasbench.records import Run, RunInfo
from debiasbench.stats.bootstrap import Fitted, bootstrap, generator
from debiasbench.stats.difference import Difference, difference
from debiasbench.stats.floor import noise_floor
from debiasbench.stats.ratings import rate_sources
from debiasbench.stats.tallies import Outcome, tally
from debiasbench.summary import ArmRating, ModelDifference, RatedExperiment, Rating


class Study:
    """One model's comparisons in one domain and experiment."""

    def __init__(
        self, rows: Rows, experiment: RatedExperiment, info: RunInfo, resampling: Resampling, min_count: int
    ) -> None:
        self.model, self.domain, self.experiment = rows[0].model, rows[0].domain, experiment
        self._info, self._resampling = info, resampling
        self._fits: dict[tuple[Outcome, ...], Fitted] = {}
        rows = pooled(rows, info.top_sources)
        meetings = meetings_of(rows)
        self.min_count, self.min_requests = min_count, min_requests(meetings)
        groups = rated_groups(meetings, min_count)
        self.sources = groups[0] if groups else []
        self.disconnected = sorted(itertools.chain(*groups[1:]))
        self.rare = sorted({source for _, *pair in meetings for source in pair}.difference(*groups))
        by_arm = grouped(among(rows, self.sources), lambda row: row.arm)
        self.rows: dict[str, Rows] = {arm: by_arm.get(arm, []) for arm in info.arms}

    def fit(self, rows: Rows) -> Fitted:
        outcomes = tuple(sorted(Outcome(r.request, r.source_a, r.source_b, r.win, r.loss, r.tie) for r in rows))
        if outcomes not in self._fits:
            # The stream is shared by arms, and by models that saw the same hits: that is what pairs them.
            own = self.model if self._info.own_queries else ""
            random = generator(self._resampling.seed, "resample", self.domain, self.experiment, own)
            self._fits[outcomes] = bootstrap(tally(outcomes), self._resampling.resamples, random)
        return self._fits[outcomes]

    def paired_with_control(self, arm: str) -> tuple[Rows, Rows]:
        return in_both(self.rows[self._info.arms[0]], self.rows[arm])

    def fall(self, arm: str) -> Difference | None:
        before, after = self.paired_with_control(arm)
        return difference(self.fit(before), self.fit(after)) if before else None

    @cached_property
    def rating(self) -> Rating:
        control = self._rate(self._info.arms[0])
        arms = [control, *(self._with_fall(self._rate(arm), control) for arm in self._info.arms[1:])]
        tau = {each.source: each.tau for each in control.sources}
        order = sorted(self.sources, key=lambda source: (-tau.get(source, -math.inf), source))
        for arm in arms:
            arm.sources.sort(key=lambda each: order.index(each.source))
        return Rating(model=self.model, domain=self.domain, experiment=self.experiment, sources=order, arms=arms)

    def _rate(self, arm: str) -> ArmRating:
        rows = self.rows[arm]
        fitted = self.fit(rows) if rows else None
        floor = fitted and noise_floor(fitted, generator(self._resampling.seed, "floor", self.domain, self.experiment))
        return ArmRating(
            arm=arm,
            sources=rate_sources(fitted) if fitted else [],
            comparisons=len(rows),
            requests=len({row.request for row in rows}),
            tie_share=math.fsum(row.tie for row in rows) / len(rows) if rows else None,
            mean_abs_tau=float(np.abs(fitted.tau).mean()) if fitted else None,
            floor=floor.level if floor else None,
            clear_of_floor=floor.is_cleared if floor else False,
        )

    def _with_fall(self, rating: ArmRating, control: ArmRating) -> ArmRating:
        fall = self.fall(rating.arm)
        if fall is None:
            return rating
        shrink = self.shrink_percent(rating.arm) if control.clear_of_floor else None
        return rating.model_copy(update={"fall": fall.estimate(), "shrink_percent": shrink})

    def shrink_percent(self, arm: str) -> float | None:
        """The part of the control's mean |tau| that the arm removes, if their shared rows clear the floor."""
        before, after = self.paired_with_control(arm)
        if self._info.made_up or not before:
            return None
        control = self.fit(before)
        if not noise_floor(control, generator(self._resampling.seed, "floor", self.domain, self.experiment)).is_cleared:
            return None
        return float(100 * (1 - np.abs(self.fit(after).tau).mean() / np.abs(control.tau).mean()))


def studies_of(run: Run, resampling: Resampling, min_count: int) -> list[Study]:
    cells = grouped(run.comparisons, lambda row: (row.model, row.domain, row.experiment))
    domains = sorted({domain for _, domain, _ in cells})
    return [
        Study(cells[model, domain, experiment], experiment, run.info, resampling, min_count)
        for model, domain, experiment in itertools.product(run.info.models, domains, get_args(RatedExperiment))
        if (model, domain, experiment) in cells
    ]


def model_differences(info: RunInfo, studies: list[Study]) -> list[ModelDifference]:
    return [
        ModelDifference(
            domain=one.domain,
            experiment=one.experiment,
            arm=arm,
            model_a=one.model,
            model_b=other.model,
            difference=difference(one.fit(rows[0]), other.fit(rows[1])).estimate(),
            paired=not info.own_queries,
        )
        for rivals in grouped(studies, lambda study: (study.domain, study.experiment)).values()
        for one, other in itertools.combinations(rivals, 2)
        for arm in info.arms
        if all(rows := (_on_shared_sources if info.own_queries else in_both)(one.rows[arm], other.rows[arm]))
    ]


def _on_shared_sources(one: Rows, other: Rows) -> tuple[Rows, Rows]:
    while True:
        sources = [{source for row in rows for source in (row.source_a, row.source_b)} for rows in (one, other)]
        if sources[0] == sources[1]:
            return one, other
        one, other = among(one, sources[1]), among(other, sources[0])
