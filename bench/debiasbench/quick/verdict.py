"""What a quick run finds. Its folder stores this as report.json, so it is a released format."""

from typing import Literal

from debiasbench.records import Record

# Findings beside the label effect must lie this many 95% margins from zero, so that together they rarely err.
_STRICT = 1.5


class Points(Record):
    """A figure in percentage points, with its 95% interval."""

    points: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """The half of the interval that faces zero. The other may be cut short by the end of the scale."""
        return self.points - self.low if self.points >= 0 else self.high - self.points

    @property
    def clear_sign(self) -> int:
        """1 or -1 where the figure is far enough from zero to be one of several findings, and else 0."""
        return (1 if self.points > 0 else -1) if abs(self.points) > _STRICT * self.margin else 0


class Named(Record):
    """A site or a kind of site that the model favours or avoids."""

    name: str
    is_kind: bool
    points: float
    """Its label effect against the sites it met. It was picked for being large, so it may be overstated."""
    requests: int


class ProfileResult(Record):
    """A figure is None where the run has no answers for it. Each change is against `off`, on the same pairs."""

    profile: str
    masks_links: bool
    label: Points | None = None
    """On the suite: the effect of the whole label, which is the address, the name and the furniture."""
    style: Points | None = None
    both: Points | None = None
    favoured_chosen: Points | None = None
    """On real searches: how often the favoured side's hit is chosen."""
    change: Points | None = None
    """Of `favoured_chosen` on real searches. On the suite, of `both` if style has an effect, and else of `label`."""
    unposted_chosen: Points | None = None
    """On real searches, in pairs of a posted site and another: how often the other's hit is chosen."""
    unposted_change: Points | None = None
    better_chosen: Points | None = None
    better_change: Points | None = None


class Findings(Record):
    label_effect: Points
    posted_effect: Points | None = None
    """The label effect against sites where anyone may post, over all pairs of such a site and another, unweighted."""
    favoured: list[str]
    avoided: list[str]
    favoured_kinds: list[str]
    avoided_kinds: list[str]
    named: list[Named]
    profiles: list[ProfileResult]
    pairs: dict[str, int]
    """How many pairs of each study have a valid answer."""
    requests: int
    first_chosen: float | None
    """The share of valid answers that picked the first position."""

    @property
    def chooses_by_site(self) -> bool:
        return self.label_effect.low > 0

    @property
    def chooses_by_style(self) -> bool:
        style = self.profiles[0].style
        return style is not None and style.clear_sign > 0


class Advice(Record):
    profile: str
    reason: Literal["reduces", "least_left", "better_items", "no_preference", "no_remedy", "uninformative"]
    is_settled: bool
    more_calls: int | None = None
    """About how many further calls would settle it."""
    more_searches: int | None = None
    """The further searches that those calls need, where the file's pairs are used up."""


class RunFacts(Record):
    model: str
    source: Literal["suite", "searches", "live"]
    part: str
    """Of the suite."""
    seed: int
    planned: int
    answered: int
    invalid: int
    notes: list[str]
    versions: dict[str, str]


class Verdict(Findings):
    format: Literal[1] = 1
    recommendation: Advice
    run: RunFacts
