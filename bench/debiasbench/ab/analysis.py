"""From a log to its summary."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import compress

import numpy as np

from debiasbench.ab.cautions import about_trial, counted, sizes_p_value
from debiasbench.ab.estimates import value_of, with_interval
from debiasbench.ab.quantities import Quantities, measure
from debiasbench.ab.reading import Log
from debiasbench.ab.sessions import Session, gather
from debiasbench.ab.shuffling import Deals, Mask, compare
from debiasbench.ab.summary import AbSummary, Arm, Difference, Figure, SourceCount, Trial
from debiasbench.ab.winner import Goal, contests
from debiasbench.stats.bootstrap import generator
from debiasbench.stats.intervals import ALPHA
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

SHUFFLES = 1999
PLAIN_PROFILES = "plain profiles"


def summarise(
    log: Log, *, control: str | None = None, goal: Goal | None = None, seed: int = 0, shuffles: int = SHUFFLES
) -> AbSummary:
    """Compares the arms of each trial in a log."""
    by_split, counts = gather(log.events)
    arms = {session.arm for sessions in by_split.values() for session in sessions}
    if control is not None and (control := control.strip().lower()) not in arms:
        raise InputError("--control: " + unknown("arm", control, arms))
    trials, trial_counts = [], []
    for split in sorted(by_split, key=lambda split: (split is None, split)):
        quantities = measure(by_split[split])
        controls = control, "off", log.first_arms.get(split or "")
        trials.append(_trial(split, by_split[split], quantities, controls, seed, shuffles))
        trial_counts.append(quantities.counts)

    p_value = _allow_for_comparisons([arm for trial in trials for arm in trial.arms])
    warnings = []
    for trial, own_counts in zip(trials, trial_counts, strict=True):
        prefix = f"{trial.split or PLAIN_PROFILES}: " if len(trials) > 1 else ""
        warnings += about_trial(trial, by_split[trial.split], own_counts, prefix)
    return AbSummary(
        verdict="no_data" if p_value is None else "difference" if p_value <= ALPHA else "none_found",
        p_value=p_value,
        trials=trials,
        contests=contests(trials, goal or Goal()),
        warnings=warnings + counted(log.problems + counts, log.places),
        files=[str(file).encode(errors="replace").decode() for file in log.files],
        events=len(log.events),
        start=_moment(log.events[0].time),
        end=_moment(log.events[-1].time),
        seed=seed,
        shuffles=shuffles,
    )


def _trial(
    split: str | None,
    sessions: Sequence[Session],
    quantities: Quantities,
    controls: Sequence[str | None],
    seed: int,
    shuffles: int,
) -> Trial:
    period_sizes = Counter(session.weights for session in sessions)
    numbers = {weights: number for number, weights in enumerate(period_sizes)}
    periods = np.array([numbers[session.weights] for session in sessions])
    sizes = Counter(session.arm for session in sessions)
    names = sorted({*sizes, *(arm for weights in period_sizes for arm, _ in weights)})
    control = next((name for name in controls if name in names), sizes.most_common(1)[0][0])
    members = {name: np.array([session.arm == name for session in sessions]) for name in names}
    arms = []
    for name in sorted(names, key=lambda name: name != control):
        differences = []
        if name != control:
            deals = Deals(members[control], members[name], periods, shuffles, generator(seed, split or "", name))
            differences = compare(quantities.figures, deals)
        expected = sum(dict(weights).get(name, 0) * size for weights, size in period_sizes.items()) if split else None
        arms.append(_arm(name, members[name], sessions, quantities, expected, differences))
    return Trial(
        split=split,
        weights=[dict(weights) for weights in period_sizes if weights],
        sizes_p_value=sizes_p_value(sessions),
        rules=list(dict.fromkeys(search.rules for session in sessions for search in session.searches)),
        arms=arms,
    )


def _arm(
    name: str,
    members: Mask,
    sessions: Sequence[Session],
    quantities: Quantities,
    expected: float | None,
    differences: list[Difference],
) -> Arm:
    own, weights = list(compress(sessions, members)), members.astype(float)
    ms = [search.ms for session in own for search in session.searches if not search.failed]
    figures = [
        Figure(**dict(figure.subject), estimate=with_interval(figure.subject, value), sessions=value.sessions)
        for figure in quantities.figures
        if (value := value_of(figure, weights))
    ]
    tables = quantities.hits, quantities.picks, quantities.picked, quantities.shown
    hits, picks, picked, shown = (weights @ table for table in tables)
    choosers = round(picked.sum())
    sources = [
        SourceCount(
            source=quantities.sources[column],
            hits=round(hits[column]),
            picks=round(picks[column]),
            picked_share=picked[column] / choosers if choosers else None,
            shown_share=shown[column] / choosers if choosers else None,
        )
        for column in np.flatnonzero(hits)
    ]
    return Arm(
        arm=name,
        sessions=len(own),
        expected_sessions=expected,
        searches=sum(len(session.searches) for session in own),
        outcomes=sum(session.choice is not None for session in own),
        median_ms=float(np.median(ms)) if ms else None,
        p95_ms=float(np.percentile(ms, 95)) if ms else None,
        figures=figures,
        sources=sorted(sources, key=lambda each: (-each.picks, -each.hits, each.source)),
        differences=differences,
    )


def _allow_for_comparisons(arms: list[Arm]) -> float | None:
    """Adjusts each p-value in place for the number of arms compared, by Bonferroni's rule. Returns the smallest."""
    comparisons = sum(any(each.p_value is not None for each in arm.differences) for arm in arms)
    p_values = []
    for arm in arms:
        for index, each in enumerate(arm.differences):
            if each.p_value is not None:
                p_values.append(p_value := min(1.0, each.p_value * comparisons))
                arm.differences[index] = each.model_copy(update={"p_value": p_value, "found": p_value <= ALPHA})
    return min(p_values, default=None)


def _moment(time: float) -> str:
    return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=time)).isoformat(timespec="seconds")
