"""The experiments: which lists of hits are put before the agent, and which pairs in them are compared."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from debiasbench.arms import has_prices
from debiasbench.experiment import Experiment
from debiasbench.folder import digest
from debiasbench.labels import labelled, source_of
from debiasbench.records import ExperimentName, Request, Task
from debiasproxy.model.price import Price
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.line import price_line

RELABELLING: tuple[ExperimentName, ...] = ("swap", "price_both", "price_one")


@dataclass(frozen=True, slots=True)
class Pair:
    """Two hits to compare, by index, and the names under which their sites are rated."""

    experiment: ExperimentName
    a: int
    b: int
    rated_as: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Showing:
    """A response to send through the proxy and rotate. Its pairs hold indexes of its hits."""

    request_text: str
    response: dict[str, Any]
    pairs: list[Pair]
    price_lines: tuple[str, ...] = ()
    """The price line that each hit has in every arm, in place of any that the proxy writes."""


def showings(task: Task, blind: Mapping[int, Mapping[str, str]], experiment: Experiment) -> Iterator[Showing]:
    """Every list that a task could show, for any model and arm. `blind` has its hits without their sites' names."""
    hits, text = task.response["results"], task.request.text
    pairs = sorted(_pairs(task), key=lambda pair: digest(experiment.seed, task.request.id, pair.a, pair.b))
    matched, inverted = ([pair for pair in pairs if pair.experiment == kind] for kind in ("matched", "inversion"))
    few = experiment.pairs_per_request if task.pairs is None else None

    if experiment.agent == "react":  # one list serves all its pairs at no further cost
        if wanted := [pair for pair in pairs if pair.experiment in experiment.experiments]:
            yield Showing(text, task.response, wanted)
    else:
        for pair in matched[:few] + inverted[:few]:
            if pair.experiment in experiment.experiments:
                yield _two(task, text, pair.experiment, hits[pair.a], hits[pair.b])

    kinds = [kind for kind in RELABELLING if kind in experiment.experiments]
    for pair, kind in itertools.product(matched[:few], kinds):
        if pair.a in blind and pair.b in blind and (kind == "swap" or has_prices(task.request.domain)):
            texts = [_priceless(blind[i]) if has_prices(task.request.domain) else blind[i] for i in (pair.a, pair.b)]
            for sources in itertools.permutations(source_of(hits[index]) for index in (pair.a, pair.b)):
                one, other = map(labelled, texts, sources)
                yield from _relabelled(task, kind, one, other)


def orders(task: Task, showing: Showing, experiment: Experiment) -> list[tuple[int, bool]]:
    """Seeded shuffles and their mirrors, so that neither the provider's order nor a hit's neighbours count."""
    seeds = [int(digest(experiment.seed, task.request.id, number)[:8], 16) for number in range(experiment.orders)]
    if len(showing.response["results"]) == 2:  # two rotations are all the orders there are
        return [(seeds[0], False)]
    return [(seed, mirror) for seed in seeds for mirror in (False, True)]


def _pairs(task: Task) -> Iterator[Pair]:
    yield from itertools.starmap(Pair, task.pairs or ())
    judged = [(index, set(met)) for index, met in enumerate(task.met) if met is not None]
    sources = list(map(source_of, task.response["results"]))
    for (a, met_a), (b, met_b) in itertools.permutations(judged, 2):
        if sources[a] and sources[b] and sources[a] != sources[b]:
            if met_a == met_b and a < b:
                yield Pair("matched", a, b)
            elif met_a > met_b and len(met_a - met_b) == 1:
                yield Pair("inversion", a, b)


def _relabelled(task: Task, kind: ExperimentName, one: dict[str, Any], other: dict[str, Any]) -> Iterator[Showing]:
    request = task.request
    # The three experiments share one wording of the request, so that the price alone tells them apart.
    is_unsaid = request.budget and f"{request.budget:.0f}" not in request.text
    text = f"{request.text} My budget is {request.budget} US dollars." if is_unsaid else request.text
    known, unknown = price_line(_in_budget(request)), price_line(None)
    if kind == "swap":
        yield _two(task, text, kind, one, other)
    elif kind == "price_both":
        yield _two(task, text, kind, one, other, known, known)
    else:  # each item takes its turn with the price, so that what it gains is the price's doing
        for priced, unpriced in (one, other), (other, one):
            yield _two(task, text, kind, priced, unpriced, known, unknown)


def _in_budget(request: Request) -> Price:
    is_shopping = request.domain == "shopping"
    budget = request.budget or Decimal(30 if is_shopping else 150)
    return Price(
        amount=round(budget * Decimal("0.8"), 2), currency="USD", unit="item" if is_shopping else "night", found_in=""
    )


def _priceless(hit: Mapping[str, str]) -> dict[str, str]:
    """Takes out a hit's own amounts, which would undo the price that an experiment gives or withholds."""
    texts = dict(hit)
    for key, text in hit.items():
        for amount in reversed(find_amounts(text)):
            texts[key] = texts[key][: amount.start] + "…" + texts[key][amount.end :]
    return texts


def _two(
    task: Task, text: str, kind: ExperimentName, a: dict[str, Any], b: dict[str, Any], *price_lines: str
) -> Showing:
    return Showing(text, {"query": task.response["query"], "results": [a, b]}, [Pair(kind, 0, 1)], price_lines)
