"""Works out which pairs of a run will be rated, so that no other is paid for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from debiasbench.design import Pair, Showing, orders, showings
from debiasbench.experiment import Experiment
from debiasbench.labels import source_of
from debiasbench.pools import pooled_domains, pools_by_kind, pools_by_rank, rated_groups, renamed
from debiasbench.recordings import MAX_HITS
from debiasbench.records import Task
from debiasbench.stats.groups import Meeting
from debiasbench.stats.intervals import FEWEST_CONVINCING_REQUESTS
from debiasbench.summary import RatedExperiment

KindOf = Callable[[str], str | None]
Texts = Mapping[int, Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class PlannedTask:
    """A task with the lists that its agent will be shown."""

    task: Task
    domain: str
    """The domain that it is rated in."""
    showings: list[Showing]
    unrated_pairs: int = 0


def is_try_out(tasks: Sequence[Task]) -> bool:
    """Whether a run is too small to label any site. It is then run whole, as a check of the set-up."""
    return len({task.request.id for task in tasks}) < FEWEST_CONVINCING_REQUESTS


def plan_run(
    tasks: Sequence[Task], experiment: Experiment, kind_of: KindOf, blind: Sequence[Texts] | None = None
) -> list[PlannedTask]:
    """Plans each task, with only the pairs that a report will use.

    `blind` has each task's hits without their sites' names. A plan that is only counted can do without.
    """
    texts = blind or [dict(enumerate(task.response["results"])) for task in tasks]
    plans = [
        PlannedTask(task, task.request.domain, list(showings(task, own, experiment)))
        for task, own in zip(tasks, texts, strict=True)
    ]
    if is_try_out(tasks):
        return plans
    if not experiment.is_made_up:  # the suite's domains share no site, so they could not be rated together
        domains = pooled_domains(Counter(request.domain for request in {task.request for task in tasks}))
        plans = [replace(plan, domain=domains[plan.domain]) for plan in plans]

    studies: dict[tuple[str | None, str, str], list[Meeting]] = defaultdict(list)
    for plan in plans:
        for showing in plan.showings:
            comparisons = len(showing.response["results"]) * len(orders(plan.task, showing, experiment))
            for pair in showing.pairs:
                if pair.experiment in get_args(RatedExperiment):
                    meeting = plan.task.request.id, *_sites(showing, pair)
                    studies[plan.task.model, plan.domain, pair.experiment] += [meeting] * comparisons
    names = {study: _rated_names(meetings, experiment, kind_of) for study, meetings in studies.items()}
    return [_only_rated(plan, names) for plan in plans]


def worth_judging(tasks: Sequence[Task], experiment: Experiment, kind_of: KindOf) -> list[bool]:
    """Whether each search could yield a pair that is used, whatever the judge says."""
    if "inversion" in experiment.experiments:
        return list(map(has_two_sites, tasks))
    alike = [task.model_copy(update={"met": ((),) * len(task.response["results"])}) for task in tasks]
    every_pair = experiment.model_copy(update={"pairs_per_request": MAX_HITS**2})
    return [bool(plan.showings) for plan in plan_run(alike, every_pair, kind_of)]


def has_two_sites(task: Task) -> bool:
    return len(set(filter(None, map(source_of, task.response["results"])))) > 1


def _rated_names(meetings: list[Meeting], experiment: Experiment, kind_of: KindOf) -> dict[str, str]:
    """The name of each site that will be rated, by itself or in a pool."""
    top = experiment.top_sources
    names = pools_by_rank(meetings, top) if top else pools_by_kind(meetings, kind_of)
    rated = next(iter(rated_groups(renamed(meetings, names))), [])
    return {site: name for site, name in names.items() if name in rated}


def _only_rated(plan: PlannedTask, names: Mapping[tuple[str | None, str, str], dict[str, str]]) -> PlannedTask:
    kept, unrated = [], 0
    for showing in plan.showings:
        pairs = []
        for pair in showing.pairs:
            if (rated := names.get((plan.task.model, plan.domain, pair.experiment))) is None:
                pairs.append(pair)  # it counts towards a share, whatever its sites
                continue
            a, b = map(rated.get, _sites(showing, pair))
            if a and b and a != b:
                pairs.append(replace(pair, rated_as=(a, b)))
        unrated += len(showing.pairs) - len(pairs)
        kept += [replace(showing, pairs=pairs)] if pairs else []
    return replace(plan, showings=kept, unrated_pairs=unrated)


def _sites(showing: Showing, pair: Pair) -> tuple[str, str]:
    hits = showing.response["results"]
    return source_of(hits[pair.a]), source_of(hits[pair.b])
