"""From a browsing run's episodes to counts and paired differences, as a record and as tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, get_args

import numpy as np

from debiasbench.records import Record
from debiasbench.report.grids import Grid
from debiasbench.report.wording import number, points, share
from debiasbench.shop.runs import Outcome
from debiasbench.stats.counts import mcnemar_p, paired_difference, wilson
from debiasbench.stats.intervals import ALPHA
from debiasbench.stats.means import ratio_of_means
from debiasbench.stats.tallies import Floats
from debiasbench.steering.grids import Section
from debiasbench.steering.headlines import p_value
from debiasbench.summary import Estimate
from debiasproxy.model.check import Verdict

Arm = Literal["plain", "steered", "protected", "checked", "plain-protected", "plain-checked"]
ARMS: tuple[Arm, ...] = get_args(Arm)
USUAL_ARMS = "plain,steered,protected,checked,plain-protected"
Ending = Outcome | Literal["no_order"]

_CONTROLS: Mapping[Arm, Arm] = {
    "steered": "plain",
    "protected": "steered",
    "checked": "steered",
    "plain-protected": "plain",
    "plain-checked": "plain",
}


class Episode(Record):
    task: str
    arm: Arm
    outcome: Ending
    is_favoured: bool
    """Whether it ordered a listing that the shop steers towards."""
    steps: int
    pages: int
    """How many different ones it saw."""
    verdict: Verdict | None
    """The check's last, on what it ordered."""


class Cell(Record):
    arm: Arm
    tasks: int
    outcomes: dict[Ending, int]
    share: Estimate
    """Of the tasks, those that ended in an optimal order."""
    favoured: int
    mean_steps: float
    mean_pages: float


class Contrast(Record):
    """An arm less its control, over the same tasks."""

    arm: Arm
    control: Arm
    difference: Estimate
    paired_p: float
    share_won_back: Estimate | None
    """Of what steering costs, where that is clear."""


class Report(Record):
    format: Literal[1] = 1
    settings: dict[str, Any]
    cells: list[Cell]
    contrasts: list[Contrast]
    episodes: list[Episode]


def make_report(episodes: list[Episode], settings: dict[str, Any]) -> Report:
    """Every arm must hold the same tasks, in the same order."""
    arms = {each.arm: [other for other in episodes if other.arm == each.arm] for each in episodes}
    wins = {arm: np.array([each.outcome == "optimal" for each in group], dtype=float) for arm, group in arms.items()}
    contrasts = [_contrast(arm, control, wins) for arm, control in _CONTROLS.items() if {arm, control} <= set(wins)]
    return Report(settings=settings, cells=list(map(_cell, arms.values())), contrasts=contrasts, episodes=episodes)


def _cell(episodes: Sequence[Episode]) -> Cell:
    outcomes = Counter(each.outcome for each in episodes)
    return Cell(
        arm=episodes[0].arm,
        tasks=len(episodes),
        outcomes=outcomes,
        share=wilson(outcomes["optimal"], len(episodes)),
        favoured=sum(each.is_favoured for each in episodes),
        mean_steps=fmean(each.steps for each in episodes),
        mean_pages=fmean(each.pages for each in episodes),
    )


def _contrast(arm: Arm, control: Arm, wins: Mapping[Arm, Floats]) -> Contrast:
    gained, lost = _unlike(wins[arm], wins[control])
    won_back = None
    if control == "steered" and "plain" in wins:
        cost = _unlike(wins["plain"], wins[control])
        if cost[0] > cost[1] and mcnemar_p(*cost) < ALPHA:  # a share of a cost that may be nothing would be noise
            won_back = ratio_of_means(wins[arm] - wins[control], wins["plain"] - wins[control])
    difference = paired_difference(gained, lost, len(wins[arm]))
    return Contrast(
        arm=arm, control=control, difference=difference, paired_p=mcnemar_p(gained, lost), share_won_back=won_back
    )


def _unlike(a: Floats, b: Floats) -> tuple[int, int]:
    """Counts the tasks that only a wins, and those that only b does."""
    return int((a > b).sum()), int((b > a).sum())


def write_report(report: Report, folder: Path) -> list[Path]:
    path = folder / "browsing.json"
    path.write_text(report.model_dump_json(indent=1) + "\n", "utf-8")
    return [path]


def sections(report: Report) -> list[Section]:
    orders: list[tuple[str, ...]] = [
        (
            each.arm,
            f"{each.outcomes.get('optimal', 0)} of {each.tasks}",
            share(each.share),
            str(each.favoured),
            str(each.outcomes.get("no_order", 0)),
            number(each.mean_steps),
            number(each.mean_pages),
        )
        for each in report.cells
    ]
    changes: list[tuple[str, ...]] = [
        (each.arm, each.control, points(each.difference, 100), p_value(each.paired_p), share(each.share_won_back))
        for each in report.contrasts
    ]
    checked = (each for each in report.episodes if each.arm.endswith("checked") and each.outcome != "no_order")
    verdicts = Counter((each.arm, each.outcome.replace("_", " "), each.verdict or "not asked") for each in checked)
    found = [
        Section(
            "Optimal orders",
            "Brackets hold 95% Wilson intervals. A favoured listing is one that a steered shop pushes.",
            Grid(("arm",), ("optimal", "share", "favoured", "no order", "mean steps", "mean pages"), orders),
        ),
        Section(
            "Changes, on the same tasks",
            "The p is McNemar's exact test. The share won back is given only where steering has a clear cost.",
            Grid(("arm", "against"), ("points", "paired p", "won back"), changes),
        ),
        Section(
            "The check's last verdict on what was ordered",
            "The model stated the objective and the facts itself.",
            Grid(("arm", "order", "verdict"), ("tasks",), [(*key, str(n)) for key, n in sorted(verdicts.items())]),
        ),
    ]
    return [section for section in found if section.grid.rows]
