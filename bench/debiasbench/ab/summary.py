"""Everything that an A/B report shows. Shares run from 0 to 1. None means "cannot be told from these logs"."""

from typing import Literal

from pydantic import Field

from debiasbench.records import Record
from debiasbench.summary import Estimate

Kind = Literal["traffic", "latency", "choice", "price", "listed_price", "measure", "picked", "shown", "gap"]
"""The last three are about one source: its share of picks, its share of hits shown, and the first less the second."""
SOURCE_KINDS = "picked", "shown", "gap"
Verdict = Literal["difference", "none_found", "no_data"]


class Subject(Record):
    kind: Kind
    name: str
    is_share: bool


class Figure(Subject):
    estimate: Estimate
    sessions: int
    """Those that it rests on."""


class Difference(Subject):
    control_value: float
    arm_value: float
    difference: Estimate
    """The arm less the control. The interval is for this figure alone."""
    p_value: float | None
    """Adjusted for every test of the report. None for a figure that is no part of the verdict."""
    found: bool


class SourceCount(Record):
    source: str
    hits: int
    """In all the arm's sessions, with a pick or without."""
    picks: int
    picked_share: float | None
    shown_share: float | None


class Arm(Record):
    arm: str
    sessions: int
    expected_sessions: float | None
    searches: int
    outcomes: int
    median_ms: float | None
    p95_ms: float | None
    figures: list[Figure]
    sources: list[SourceCount]
    differences: list[Difference]
    """From the control. Where the weights changed, both sides are given the same mix of periods."""


class Trial(Record):
    split: str | None
    """None for the searches that named a plain profile."""
    weights: list[dict[str, float]]
    sizes_p_value: float | None
    rules: list[str]
    arms: list[Arm]
    """The control comes first."""


class Contest(Record):
    """One arm against its control, on the figure that decides the trial."""

    split: str | None
    control: str
    arm: str
    higher_is_better: bool
    sessions: int
    """In all the trial's arms."""
    figure: Difference | None = None
    """None where too few sessions have it."""
    winner: str | None = None
    effect: float | None = None
    """The difference that is planned for, in the figure's own scale."""
    sessions_needed: int | None = None
    """In all the trial's arms, to find that difference four times in five."""


class Note(Record):
    code: str
    text: str


class AbSummary(Record):
    version: Literal[1] = 1
    verdict: Verdict
    p_value: float | None
    """Of "no arm differs from its control in any figure that is tested"."""
    trials: list[Trial]
    contests: list[Contest] = Field(default_factory=list)
    warnings: list[Note]
    files: list[str]
    events: int
    start: str
    end: str
    seed: int
    shuffles: int
