"""Rotates a list before the agent, and turns its picks into comparisons at the same rank."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from debiasbench.agents import Choice, Scene
from debiasbench.arms import Arm, arm_named, bench_profiles
from debiasbench.design import Showing, orders
from debiasbench.experiment import Experiment
from debiasbench.folder import digest
from debiasbench.labels import source_of
from debiasbench.plan import PlannedTask
from debiasbench.proxy_cache import ProxyCache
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


async def make_trials(plan: PlannedTask, experiment: Experiment, proxy: ProxyCache) -> list[Trial]:
    """Each of a task's showings as each arm serves it."""
    return [
        await _trial(plan.task, showing, arm, seed, mirror, experiment, proxy)
        for arm in _arms(experiment)
        for showing in plan.showings
        for seed, mirror in orders(plan.task, showing, experiment)
    ]


def rough_scenes(plan: PlannedTask, experiment: Experiment) -> Iterator[tuple[Scene, int]]:
    """Each showing unmasked, and how many scenes all the arms will make of it. It serves for an estimate."""
    arms = _arms(experiment)
    for showing in plan.showings:
        hits = showing.response["results"]
        lists = sum(len(set(map(source_of, hits))) if arm.averages_views else 1 for arm in arms)
        scene = Scene(showing.request_text, showing.response["query"], hits, "", "")
        yield scene, lists * len(hits) * len(orders(plan.task, showing, experiment))


async def time_arms(task: Task, experiment: Experiment, proxy: ProxyCache) -> list[Timing]:
    """The time that each arm's profile takes over the task's whole search."""
    arms = _arms(experiment)
    return [Timing(arm=arm.name, proxied_ms=await proxy.milliseconds(arm.profile, task.response)) for arm in arms]


def _arms(experiment: Experiment) -> list[Arm]:
    profiles = bench_profiles(experiment.profiles)
    return [arm_named(name, profiles) for name in experiment.all_arms]


async def _trial(
    task: Task, showing: Showing, arm: Arm, seed: int, mirror: bool, experiment: Experiment, proxy: ProxyCache
) -> Trial:
    served = await proxy.serve(arm.profile, showing.response)
    if arm.averages_views:
        lists = await proxy.views(showing.response, seed, mirror)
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
    """Compares each pair at each rank. With chances p and q, a win is p(1 − q), a loss q(1 − p), and the rest a tie."""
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
                    rated_as=pair.rated_as,
                )
