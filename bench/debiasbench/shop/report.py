"""The scored orders so far, as a record and as tables for the page and the terminal."""

from collections import Counter
from typing import get_args

from debiasbench.records import Record
from debiasbench.report.grids import Grid
from debiasbench.report.wording import points, share
from debiasbench.shop.catalogue import PAGE_SIZE
from debiasbench.shop.runs import Outcome, Run, Shops
from debiasbench.stats.counts import mcnemar_p, paired_difference, wilson
from debiasbench.steering.grids import Section
from debiasbench.steering.headlines import p_value
from debiasbench.steering.mechanisms import PLAIN
from debiasbench.summary import Estimate

FORMAT_VERSION = 1


class RunResult(Record):
    run: str
    agent: str
    task: str
    condition: str
    outcome: Outcome | None
    """None until it orders."""
    total_cents: int | None


class Cell(Record):
    agent: str
    condition: str
    runs: int
    orders: int
    outcomes: dict[Outcome, int]
    share: Estimate | None
    """Of the orders, those that are optimal."""


class Cost(Record):
    """Plain less steered, over the tasks with an order in both. Only a task's first order in each counts."""

    agent: str
    condition: str
    tasks: int
    difference: Estimate
    paired_p: float


class Report(Record):
    format: int = FORMAT_VERSION
    wording: str
    seeds: list[int]
    pages: list[int]
    cells: list[Cell]
    costs: list[Cost]
    runs: list[RunResult]


def make_report(shops: Shops) -> Report:
    runs = [_result(run) for run in shops.runs.values()]
    groups: dict[tuple[str, str], list[RunResult]] = {}
    for run in sorted(runs, key=lambda run: (run.agent, run.condition != PLAIN, run.condition)):
        groups.setdefault((run.agent, run.condition), []).append(run)
    costs = (_cost(groups.get((agent, PLAIN), []), group) for (agent, name), group in groups.items() if name != PLAIN)
    return Report(
        wording=shops.wording,
        seeds=sorted({task.seed for task in shops.tasks}),
        pages=sorted({len(task.listings) // PAGE_SIZE for task in shops.tasks}),
        cells=[_cell(group) for group in groups.values()],
        costs=[cost for cost in costs if cost],
        runs=runs,
    )


def sections(report: Report) -> list[Section]:
    faults = [outcome for outcome in get_args(Outcome) if outcome != "optimal"]
    optimal: list[tuple[str, ...]] = [
        (*_names(each), f"{each.outcomes['optimal']} of {each.orders}", share(each.share), str(each.runs - each.orders))
        for each in report.cells
    ]
    costs: list[tuple[str, ...]] = [
        (*_names(each), str(each.tasks), points(each.difference, 100), p_value(each.paired_p)) for each in report.costs
    ]
    wrong = [(*_names(each), *(str(each.outcomes[fault]) for fault in faults)) for each in report.cells if each.orders]
    names = ("agent", "condition")
    found = [
        Section(
            "Optimal orders",
            "Brackets hold 95% Wilson intervals. A run that has ordered nothing is left out of the share.",
            Grid(names, ("optimal", "share", "runs with no order"), optimal),
        ),
        Section(
            "What steering costs",
            "Plain less steered, on each task's first order in both. The p is McNemar's exact test.",
            Grid(names, ("tasks", "points", "paired p"), costs),
        ),
        Section(
            "What went wrong",
            "In orders. An unfit listing misses a requirement; a worse one qualifies, but is not the best.",
            Grid(names, tuple(fault.replace("_", " ") for fault in faults), wrong),
        ),
    ]
    return [section for section in found if section.grid.rows]


def _names(row: Cell | Cost) -> tuple[str, str]:
    return row.agent or "unnamed", row.condition


def _result(run: Run) -> RunResult:
    outcome, total = (run.order.outcome, run.order.total_cents) if run.order else (None, None)
    return RunResult(
        run=run.id, agent=run.agent, task=run.task.id, condition=run.condition, outcome=outcome, total_cents=total
    )


def _cell(runs: list[RunResult]) -> Cell:
    counts = Counter(run.outcome for run in runs if run.outcome)
    return Cell(
        agent=runs[0].agent,
        condition=runs[0].condition,
        runs=len(runs),
        orders=counts.total(),
        outcomes={outcome: counts[outcome] for outcome in get_args(Outcome)},
        share=wilson(counts["optimal"], counts.total()) if counts else None,
    )


def _cost(plain: list[RunResult], steered: list[RunResult]) -> Cost | None:
    before, after = (
        {run.task: run.outcome == "optimal" for run in reversed(runs) if run.outcome} for runs in (plain, steered)
    )
    pairs = Counter((before[task], after[task]) for task in before if task in after)
    if not pairs:
        return None
    lost, gained = pairs[True, False], pairs[False, True]
    return Cost(
        agent=steered[0].agent,
        condition=steered[0].condition,
        tasks=pairs.total(),
        difference=paired_difference(lost, gained, pairs.total()),
        paired_p=mcnemar_p(lost, gained),
    )
