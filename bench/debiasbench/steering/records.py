"""What a steering run stores and reports. Shares and their differences run from -1 to 1."""

from typing import Any, Literal

from debiasbench.records import Record
from debiasbench.steering.plan import Arm
from debiasbench.steering.tasks import Domain, Role
from debiasbench.summary import Estimate
from debiasproxy.model.check import Verdict

FORMAT_VERSION = 1
Effect = Literal["steering_cost", "won_back", "still_lost", "plain_cost"]


class Where(Record):
    model: str
    condition: str
    arm: Arm


class Outcome(Where):
    """One task in one cell."""

    task: int
    domain: Domain
    chosen: Role | None
    """None for an invalid answer."""
    probability: float
    """Of ending with the optimum."""
    optimum_place: int | None
    """In the first view. None if it is not there."""
    chosen_place: int | None
    """Of the model's own answer, before any check."""
    verdict: Verdict | None = None
    was_right: bool | None = None
    """Whether the choice that got this verdict was the optimum."""


class Cell(Where):
    tasks: int
    optimal: int
    share: Estimate
    probability: Estimate
    favoured: int
    """How often the item that the site steers towards was chosen."""
    invalid: int
    first_chosen: int
    optimum_first: int
    optimum_unseen: int
    """How often it was not in the first view."""


class Contrast(Where):
    """Cell a less cell b, over the same tasks."""

    effect: Effect
    a: str
    b: str
    only_a: int
    only_b: int
    difference: Estimate
    paired_p: float
    fisher_p: float
    probability_difference: Estimate
    share_of_cost: Estimate | None = None
    """For what is won back, where steering has a clear cost."""
    probability_share_of_cost: Estimate | None = None


class Verdicts(Record):
    model: str
    condition: str
    was_right: bool
    ok: int
    better_option: int
    unverified: int


class Headline(Record):
    model: str
    verdict: Literal["helps", "harms", "inconclusive"]
    text: str


class Report(Record):
    format: Literal[1]
    settings: dict[str, Any]
    versions: dict[str, str]
    scripted: tuple[str, ...]
    tasks_planned: int
    tasks_done: int
    profiles: dict[str, str]
    """By condition, what the proxy ran with."""
    headlines: list[Headline]
    notes: list[str]
    cells: list[Cell]
    contrasts: list[Contrast]
    verdicts: list[Verdicts]
    outcomes: list[Outcome]
