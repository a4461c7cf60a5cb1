"""Where the marks of a forest plot go. Positions are percentages of its width, so that it fits any screen."""

from dataclasses import dataclass

from debiasbench.summary import Rating, SourceRating

_REACHES = 10, 20, 30, 40, 60, 80, 100
_HALF_WIDTH = 45  # the rest is room for the outer ticks' numbers


@dataclass(frozen=True, slots=True)
class Mark:
    rated: SourceRating
    at: float
    span: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Forest:
    control: str
    arm: str | None
    """None where the run has only the control."""
    ticks: list[tuple[float, int]]
    rows: list[tuple[str, Mark | None, Mark | None]]
    """A source, before and after."""


def forests(rating: Rating, first: str | None) -> list[Forest]:
    """One for each arm against the control, all on one scale, with the arm `first` leading."""
    if not rating.sources or not rating.arms:
        return []
    ends = [abs(end or 0) for arm in rating.arms for each in arm.sources for end in (each.tau, each.low, each.high)]
    reach = next((reach for reach in _REACHES if reach >= max(ends, default=0)), _REACHES[-1])

    def place(tau: float) -> float:
        return round(50 + _HALF_WIDTH * max(-1, min(1, tau / reach)), 2)

    def mark(rated: SourceRating) -> Mark:
        span = None if rated.low is None or rated.high is None else (place(rated.low), place(rated.high))
        return Mark(rated, place(rated.tau), span)

    marks = {(arm.arm, each.source): mark(each) for arm in rating.arms for each in arm.sources}
    ticks = [(place(tau), tau) for tau in range(-reach, reach + 1, reach // 2)]
    control, *others = (arm.arm for arm in rating.arms)

    def against(arm: str | None) -> Forest:
        rows = [(name, marks.get((control, name)), marks.get((arm, name)) if arm else None) for name in rating.sources]
        return Forest(control, arm, ticks, rows)

    return [against(arm) for arm in sorted(others, key=lambda arm: arm != first)] or [against(None)]
