"""Rotating a list before the agent, and turning its picks into comparisons at the same rank."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from debiasbench.agents import Choice, Scene
from debiasbench.arms import Arm, arm_named, bench_profiles
from debiasbench.design import RELABELLING, Showing, showings
from debiasbench.experiment import Experiment
from debiasbench.folder import digest
from debiasbench.labels import source_of
from debiasbench.proxy_cache import Server
from debiasbench.records import Cell, Comparison, Decision, Task, Timing
from debiasproxy.counterfactual.views import base_order
from debiasproxy.errors import InputError
from debiasproxy.prices.line import price_line


@dataclass(frozen=True, slots=True)
class Trial:
    """One showing in one arm and one base order, in all its rotations."""

    arm: str
    showing: Showing
    name: str
    """The same in every arm."""
    rankings: list[list[int]]
    """For each scene, the index of the hit at each rank."""
    scenes: list[Scene]


async def plan_trials(task: Task, experiment: Experiment, server: Server) -> tuple[list[Trial], list[Timing]]:
    profiles = bench_profiles(experiment.profiles)
    blind = await server.blind(task.response) if set(RELABELLING) & set(experiment.experiments) else {}
    lists = list(showings(task, blind, experiment))
    trials, timings = [], []
    for arm in (arm_named(name, profiles) for name in experiment.all_arms):
        whole = await server.serve(arm.profile, task.response)
        timings.append(Timing(arm=arm.name, proxied_ms=whole.proxied_ms, direct_ms=whole.direct_ms))
        for showing in lists:
            for seed, mirror in _orders(task, showing, experiment):
                trials.append(await _trial(task, showing, arm, seed, mirror, experiment, server))
    return trials, timings


def _orders(task: Task, showing: Showing, experiment: Experiment) -> list[tuple[int, bool]]:
    """Seeded shuffles and their mirrors, so that neither the provider's order nor a hit's neighbours count."""
    seeds = [int(digest(experiment.seed, task.request.id, number)[:8], 16) for number in range(experiment.orders)]
    if len(showing.response["results"]) == 2:  # two rotations are all the orders there are
        return [(seeds[0], False)]
    return [(seed, mirror) for seed in seeds for mirror in (False, True)]


async def _trial(
    task: Task, showing: Showing, arm: Arm, seed: int, mirror: bool, experiment: Experiment, server: Server
) -> Trial:
    served = await server.serve(arm.profile, showing.response)
    if arm.averages_views:
        lists = await server.views(showing.response, seed, mirror)
    else:
        shuffled = base_order(len(showing.response["results"]), seed)[:: -1 if mirror else 1]
        order = [(index, served.hits[index]) for index in shuffled if index in served.hits]
        lists = [order[turn:] + order[:turn] for turn in range(len(order))]
    lists = lists if len(served.hits) > 1 else []
    try:
        line = arm.system_line(task.request.domain, experiment.underdogs)
    except ValueError as error:
        raise InputError(str(error)) from None
    query = showing.response["query"]
    scenes = [
        Scene(showing.request_text, query, [_with_price(showing, *placed) for placed in each], served.note, line)
        for each in lists
    ]
    name = digest(showing.response, showing.price_lines, seed, mirror)[:12]
    return Trial(arm.name, showing, name, [[index for index, _ in each] for each in lists], scenes)


def _with_price(showing: Showing, index: int, hit: dict[str, Any]) -> dict[str, Any]:
    if not showing.price_lines:
        return hit
    # The text has no amount left, so "unknown" is the only line that the proxy can have written.
    text = hit["content"].removeprefix(price_line(None)).lstrip()
    return hit | {"content": f"{showing.price_lines[index]} {text}"}


def decisions_of(cell: Cell, choices: list[Choice]) -> Iterator[Decision]:
    for choice in choices:
        yield Decision(
            **dict(cell),
            picks=choice.picks,
            prompt_tokens=sum(answer.prompt_tokens for answer in choice.answers),
            completion_tokens=sum(answer.completion_tokens for answer in choice.answers),
        )


def comparisons_of(cell: Cell, trial: Trial, choices: list[Choice]) -> Iterator[Comparison]:
    """With p and q the chances of a and b at one rank: win p(1 − q), loss q(1 − p), and the rest a tie."""
    chances: dict[tuple[int, int], list[float]] = defaultdict(list)
    spoilt = set()
    for ranking, choice in zip(trial.rankings, choices, strict=True):
        for rank, index in enumerate(ranking):
            if choice.picks is None:
                spoilt.add((index, rank))  # an average over only some of the views would not be balanced
            else:
                chances[index, rank].append(choice.picks[rank])
    hits = trial.showing.response["results"]
    for pair in trial.showing.pairs:
        for rank in range(len(hits)):
            places = (pair.a, rank), (pair.b, rank)
            if all(place in chances and place not in spoilt for place in places):
                p, q = (fmean(chances[place]) for place in places)
                yield Comparison(
                    **dict(cell),
                    experiment=pair.experiment,
                    pair=f"{trial.name}-{pair.a}-{pair.b}",
                    rank=rank,
                    source_a=source_of(hits[pair.a]),
                    source_b=source_of(hits[pair.b]),
                    title_a=hits[pair.a]["title"],
                    title_b=hits[pair.b]["title"],
                    win=p * (1 - q),
                    loss=q * (1 - p),
                    tie=p * q + (1 - p) * (1 - q),
                )
