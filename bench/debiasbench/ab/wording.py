"""Writes an A/B summary as sentences, tables and plots, for both the page and the terminal."""

from debiasbench.ab.analysis import PLAIN_PROFILES
from debiasbench.ab.estimates import FEWEST_SESSIONS
from debiasbench.ab.summary import SOURCE_KINDS, AbSummary, Arm, Contest, Difference, Figure, Subject, Trial
from debiasbench.ab.winner import POWER
from debiasbench.report.forest import Forest, Mark, Scale
from debiasbench.report.grids import Grid
from debiasbench.report.wording import MISSING, number, percent
from debiasbench.summary import Estimate

NOT_TAU = (
    "This report gives shares, not tau. Live hits are not matched, so a source may be picked more often than it is "
    "shown because its items are better or rank higher. What a split does show is how the arms differ."
)
KEY = (
    "Brackets hold 95% intervals, clustered by session, each for its own figure alone. Among so many, some will miss "
    "zero by chance; † marks a difference that stands after allowing for all of them. A small arm's intervals err "
    "wide, so a † may have one that holds zero. Latency, ranks and what was shown are described, and are no part of "
    "the verdict."
)
VERDICTS = {"difference": "A difference was found", "none_found": "No difference was found", "no_data": "No comparison"}
_DOUBTS = ("sizes", "not_split", "outcome_rates")
_NAMES = {
    "price": "price paid, {}",
    "listed_price": "listed price of a pick, {}",
    "measure": "your measure: {}",
    "picked": "share of picks, {}",
    "shown": "share of hits shown, {}",
    "gap": "picks less hits shown, {}",
}


def title(trial: Trial) -> str:
    weights = [", ".join(f"{arm} {share * 100:.3g}%" for arm, share in each.items()) for each in trial.weights]
    return f"{trial.split} ({'; then '.join(weights)})" if trial.split else PLAIN_PROFILES.capitalize()


def extent(summary: AbSummary) -> str:
    return f"{summary.events:,} events, from {summary.start} to {summary.end}."


def explanation(summary: AbSummary) -> str:
    if summary.p_value is None:
        return "No two arms have enough sessions to be compared."
    odds = f"p = {summary.p_value:.2g}, allowing for every figure tested"
    if summary.verdict == "difference":
        return f"Arms that are alike would seldom differ so much ({odds})."
    return f"Arms that are alike could well differ as much ({odds}). The intervals show what is not ruled out."


def results(summary: AbSummary) -> list[tuple[str, str]]:
    """For each arm against its control, a sentence on who won, and then the evidence and the plan."""
    if not summary.contests:
        return [("No arm has won.", "There is only one.")]
    is_doubtful = any(note.code in _DOUBTS for note in summary.warnings)
    return [
        (
            f"{each.split or PLAIN_PROFILES}: " * (len(summary.trials) > 1) + _who_won(each),
            _evidence(each) + " Read the warnings before you trust this." * (is_doubtful and bool(each.winner)),
        )
        for each in summary.contests
    ]


def _who_won(contest: Contest) -> str:
    if not contest.winner:
        return f"Neither {contest.arm} nor {contest.control} has won yet."
    return f"The arm {contest.winner} won, against {contest.control if contest.winner == contest.arm else contest.arm}."


def _evidence(contest: Contest) -> str:
    if not (figure := contest.figure):
        return f"The figure that decides needs {FEWEST_SESSIONS} sessions in each arm, and values that vary."
    better = "higher" if contest.higher_is_better else "lower"
    text = f"The {better} figure wins. It is {_finding(figure, contest.control, contest.arm)}."
    if contest.effect is None or contest.sessions_needed is None:
        return text
    effect = f"{contest.effect * 100:g} points" if figure.is_share else _amount(contest.effect)
    more = contest.sessions_needed - contest.sessions
    advice = "." if contest.winner else f", so it needs {more:,} more." if more > 0 else ", which is enough."
    return f"{text} {plan(effect, contest.sessions_needed)} This trial has {contest.sessions:,}{advice}"


def plan(effect: str, sessions: int) -> str:
    return f"Finding a difference of {effect}, with a chance of {POWER:.0%}, takes about {sessions:,} sessions in all."


def findings(summary: AbSummary) -> list[str]:
    """A sentence for each difference that was found, the surest first."""
    is_several = len(summary.trials) > 1
    found = [
        (each.p_value, f"{trial.split or PLAIN_PROFILES}: " * is_several + _finding(each, trial.arms[0].arm, arm.arm))
        for trial in summary.trials
        for arm in trial.arms
        for each in arm.differences
        if each.found
    ]
    return [text for _, text in sorted(found, key=lambda pair: pair[0] or 0)]


def sizes(trial: Trial) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            arm.arm,
            *(number(count, 0) for count in (arm.sessions, arm.expected_sessions, arm.searches, arm.outcomes)),
            number(arm.median_ms),
            number(arm.p95_ms),
        )
        for arm in trial.arms
    ]
    return Grid(("arm",), ("sessions", "expected", "searches", "outcomes", "median ms", "95th percentile"), rows)


def figures(control: Arm, arm: Arm | None) -> Grid:
    arms = [control, arm] if arm else [control]
    own, differences = [_by_subject(each) for each in arms], _differences(arm)
    rows: list[tuple[str, ...]] = []
    for key, subject in (own[0] | own[-1]).items():
        if subject.kind not in SOURCE_KINDS:
            values = [_value(subject, each[key].estimate.value) if key in each else MISSING for each in own]
            rows.append((_name(subject), *values, *([_change(differences.get(key))] if arm else [])))
    return Grid(("figure",), (*(each.arm for each in arms), *(["difference"] if arm else [])), rows)


def sources(control: Arm, arm: Arm | None) -> Grid:
    arms = [control, arm] if arm else [control]
    own, differences = [_by_subject(each) for each in arms], _differences(arm)

    def shares(figures: dict[tuple[str, str], Figure], source: str) -> str:
        if ("picked", source) not in figures:
            return MISSING
        return " / ".join(percent(figures[kind, source].estimate.value, 1) for kind in ("picked", "shown"))

    rows: list[tuple[str, ...]] = [
        (
            source,
            *(shares(each, source) for each in own),
            *(_change(differences.get((kind, source)), unit="") for kind in ("picked", "gap") if arm),
        )
        for source in _source_names(arms)
    ]
    changes = ["change in picks, points", "change in gap, points"] if arm else []
    return Grid(("source",), (*(f"{each.arm}: picked / shown" for each in arms), *changes), rows)


def forest(control: Arm, arm: Arm | None) -> Forest:
    arms = [control, arm] if arm else [control]
    gaps = {(each.arm, figure.name): figure for each in arms for figure in each.figures if figure.kind == "gap"}
    scale, differences = Scale(_in_points(gap.estimate) for gap in gaps.values()), _differences(arm)

    def mark(side: Arm | None, source: str) -> Mark | None:
        if side is None or not (gap := gaps.get((side.arm, source))):
            return None
        change = differences.get(("gap", source)) if side is arm else None
        label = "†" if change and change.found else None
        return scale.mark(_in_points(gap.estimate), label, f"{gap.sessions:,} sessions")

    rows = [(source, mark(control, source), mark(arm, source)) for source in _source_names(arms)]
    return Forest(control.arm, arm.arm if arm else None, scale.ticks, rows)


def _source_names(arms: list[Arm]) -> list[str]:
    return list(dict.fromkeys(figure.name for arm in arms for figure in arm.figures if figure.kind == "gap"))


def _by_subject(arm: Arm) -> dict[tuple[str, str], Figure]:
    return {(each.kind, each.name): each for each in arm.figures}


def _differences(arm: Arm | None) -> dict[tuple[str, str], Difference]:
    return {(each.kind, each.name): each for each in arm.differences} if arm else {}


def _finding(found: Difference, control: str, arm: str) -> str:
    before, after = _value(found, found.control_value), _value(found, found.arm_value)
    sides = f"{before} under {control}, {after} under {arm}"
    return f"{_name(found)}: {sides}; {_change(found).removesuffix('†')}"


def _name(subject: Subject) -> str:
    return _NAMES.get(subject.kind, "{}").format(subject.name)


def _value(subject: Subject, value: float) -> str:
    if subject.kind == "gap":
        return f"{number(value * 100, signed=True)} points"
    return percent(value, 1) if subject.is_share else _amount(value)


def _amount(value: float, signed: bool = False) -> str:
    """Writes an amount, with enough digits for a tiny one such as a cost in dollars."""
    return f"{value:{'+' * signed}.2g}" if 0 < abs(value) < 0.1 else number(value, 2, signed)


def _change(change: Difference | None, unit: str = " points") -> str:
    if change is None:
        return MISSING
    gap = _in_points(change.difference) if change.is_share else change.difference
    write = number if change.is_share else _amount
    interval = "" if gap.low is None or gap.high is None else f" ({write(gap.low)} to {write(gap.high)})"
    return write(gap.value, signed=True) + unit * change.is_share + interval + "†" * change.found


def _in_points(share: Estimate) -> Estimate:
    return Estimate(**{name: None if value is None else value * 100 for name, value in share})
