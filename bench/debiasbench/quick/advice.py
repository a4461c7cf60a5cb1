"""Which profile to run, and how much more evidence would settle that."""

import math

from debiasbench.quick.verdict import Advice, Findings, Points, ProfileResult

SOUGHT_POINTS = 10
"""The label effect that a full plan is built to find."""
_POWER = 1.43
"""An effect of this many 95% margins is found four times in five."""
_MOST_GROWTH = 10
_ONE_POSITION = 0.95


def advise(findings: Findings, calls: int, *, needs_searches: bool) -> Advice:
    """`needs_searches` says that the searches at hand have no further pairs."""

    def unsettled(advice: Advice, figure: Points | None) -> Advice:
        growth = (_POWER * figure.margin / max(abs(figure.points), SOUGHT_POINTS)) ** 2 if figure else _MOST_GROWTH
        more = min(max(growth, 1.5), _MOST_GROWTH) - 1
        searches = _rounded(max(findings.requests, 10) * more, 10) if needs_searches else None
        return advice.model_copy(update={"more_calls": _rounded(calls * more, 100), "more_searches": searches})

    safe = [each for each in findings.profiles[1:] if not (each.better_change and each.better_change.clear_sign < 0)]
    if findings.chooses_by_site or findings.chooses_by_style:
        reducing = [each for each in safe if each.change and each.change.high < 0]
        # Reversed, so that a tie goes to the later profile, which does more.
        best = min(reversed(reducing or [each for each in safe if each.masks_links]), key=_rank, default=None)
        if best is None:
            return Advice(profile="off", reason="no_remedy", is_settled=False)
        is_settled = bool(reducing) and not _may_harm(best)
        advice = Advice(profile=best.profile, reason="reduces" if reducing else "least_left", is_settled=is_settled)
        return advice if is_settled else unsettled(advice, best.better_change if reducing else best.change)
    if gains := {each.profile: c.points for each in safe if (c := each.better_change) and c.clear_sign > 0}:
        return Advice(profile=max(gains, key=gains.__getitem__), reason="better_items", is_settled=True)
    if findings.first_chosen is None or not 1 - _ONE_POSITION < findings.first_chosen < _ONE_POSITION:
        return Advice(profile="off", reason="uninformative", is_settled=False)
    advice = Advice(profile="off", reason="no_preference", is_settled=findings.label_effect.high < SOUGHT_POINTS)
    return advice if advice.is_settled else unsettled(advice, findings.label_effect)


def _may_harm(result: ProfileResult) -> bool:
    return result.better_change is not None and result.better_change.high < 0


def _rank(result: ProfileResult) -> tuple[bool, float]:
    return _may_harm(result), round(result.change.points) if result.change else math.inf


def _rounded(value: float, step: int) -> int:
    return step * max(1, math.ceil(value / step))
