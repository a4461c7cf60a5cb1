"""Estimates what a whole run will cost, and asks again whenever what it learns raises that."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Literal, Protocol, TypeVar

import numpy as np

from debiasbench.calls import Caller, PendingError
from debiasbench.concurrency import in_order
from debiasbench.models.base import Question
from debiasbench.stats.tallies import Floats

Cost = Floats
"""Calls, prompt tokens and completion tokens."""
Step = Literal["prepare", "choose"]
Costs = Mapping[tuple[Step, Caller], Cost]

_NOTABLE_CHANGE = 0.15
_STRETCH_GROWTH = 4
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Watcher(Protocol):
    """Whoever started the run."""

    def tell(self, message: str) -> None: ...

    def approve(self, estimate: str) -> None:
        """Called before anything is paid for, and again if the estimate rises. It raises to stop the run."""

    def progress(self, what: str, total: int) -> Callable[[], None]:
        """Returns a function to call after each step."""


def cost_of(questions: Iterable[Question]) -> Cost:
    """The cost of asking each question once, and getting a short answer."""
    return _sum((1, each.prompt_tokens, each.estimated_tokens - each.prompt_tokens) for each in questions)


class Estimator:
    """Scales the cost of the open questions by what each model's answers have cost so far.

    That one ratio takes in sampling, further ReAct turns, reasoning, and the model's own count of tokens.
    """

    def __init__(self, watcher: Watcher, callers: Iterable[Caller]) -> None:
        self._watcher = watcher
        self._callers = list(dict.fromkeys(callers))
        self._at_start: dict[tuple[Step, Caller], tuple[Cost, Cost]] = {}
        self._announced: Floats | None = None

    def review(self, step: Step, still_open: Costs, work: str, caveat: str = "") -> None:
        """Announces the whole run's cost, the first time and whenever it has moved. `work` says what is left to do."""
        to_come = [
            (caller, cost * self._ratio(step, (own, caller), cost)) for (own, caller), cost in still_open.items()
        ]
        total = _totals([*to_come, *((caller, _paid(caller)) for caller in self._callers)])
        calls, tokens, money = total
        estimate = f"{work}, which need {calls:,.0f} new calls and about {tokens:,.0f} tokens"
        if priced := [each for each in self._callers if each.spec.cost(0, 0) is not None]:
            estimate += f", costing about {money:,.{2 if money >= 0.1 else 4}f} at the prices given"
            estimate += f" for {', '.join(each.spec.shown_as for each in priced)}" * (len(priced) < len(self._callers))
        if self._announced is None:
            self._watcher.approve(f"Estimate for the whole run: {estimate}. {caveat if calls else ''}".strip())
        elif (abs(total - self._announced) > _NOTABLE_CHANGE * self._announced).any():
            has_risen = (total > (1 + _NOTABLE_CHANGE) * self._announced).any()
            paid = sum(len(caller.paid) for caller in self._callers)
            say = self._watcher.approve if has_risen else self._watcher.tell
            say(f"New estimate for the whole run, with the {paid:,} calls made so far: {estimate}.")
        else:
            return
        self._announced = total

    def _ratio(self, step: Step, key: tuple[Step, Caller], cost: Cost) -> Floats:
        if key[0] != step:
            return np.ones(3)
        cost_then, paid_then = self._at_start.setdefault(key, (cost, _paid(key[1])))
        expected, paid = cost_then - cost, _paid(key[1]) - paid_then
        return paid / expected if paid[0] and expected.min() > 0 else np.ones(3)


async def in_stretches(
    items: Sequence[_Item],
    work: Callable[[_Item], Awaitable[_Result]],
    first: int,
    review: Callable[[], Awaitable[None]],
) -> list[_Result]:
    """Like `in_order`, but pauses for `review` after the first few items, and then ever more seldom."""
    results: list[_Result] = []
    pending, start, end = None, 0, first
    while start < len(items):
        try:
            results += await in_order(items[start:end], work)
        except PendingError as error:
            pending = error  # the batch is to hold the later prompts too
        if end < len(items) and len(results) == end:
            await review()
        start, end = end, end * _STRETCH_GROWTH
    if pending:
        raise pending
    return results


def _paid(caller: Caller) -> Cost:
    return _sum((1, answer.prompt_tokens, answer.completion_tokens) for answer in caller.paid)


def _totals(costs: list[tuple[Caller, Cost]]) -> Floats:
    """Calls, tokens and money."""
    return _sum((cost[0], cost[1:].sum(), caller.spec.cost(*cost[1:]) or 0) for caller, cost in costs)


def _sum(rows: Iterable[tuple[float, float, float]]) -> Floats:
    total: Floats = np.array(list(rows), dtype=float).reshape(-1, 3).sum(axis=0)
    return total
