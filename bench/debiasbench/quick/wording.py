"""A verdict in plain sentences and as a table, for both the terminal and the page."""

from collections.abc import Sequence

from debiasbench.quick.advice import SOUGHT_POINTS
from debiasbench.quick.plan import MAX_CALLS
from debiasbench.quick.verdict import Points, ProfileResult, Verdict
from debiasbench.report.grids import Grid
from debiasbench.report.wording import MISSING, number, percent

KEY = (
    "A profile is a setting of the proxy: off changes nothing, normalise tidies addresses and titles, mask hides the"
    " sites, and full also removes steering and evens out the text. Points are percentage points. Brackets hold 95%"
    " intervals over requests. Changes are against off, on the same pairs. Where there is no preference, chance may"
    " put its figure below zero."
)
_PARTS = {"all": "the bundled suite", "tuning": "the suite's tuning part", "held_back": "the suite's held-back part"}
_REAL_CAUTION = (
    "Nobody judged these hits, and the favoured side's may really be better. So 50% is not the target: a fall shows"
    " that a profile changes the choice, and not that it improves it."
)


def answers(verdict: Verdict) -> list[tuple[str, str]]:
    """The four questions, each with its answer."""
    return [
        ("Does this model choose by site?", _by_site(verdict)),
        ("How much is left under each profile?", _left(verdict)),
        ("Does it then choose the better item more or less often?", _merit(verdict)),
        ("Which profile should you run?", _recommendation(verdict)),
    ]


def extent(verdict: Verdict) -> str:
    run = verdict.run
    where = {"suite": _PARTS[run.part], "searches": "your searches", "live": "live searches"}[run.source]
    return f"{run.model} on {where}: {run.answered:,} choices, {verdict.requests:,} requests."


def notes(verdict: Verdict) -> list[str]:
    run = verdict.run
    counts = f"Invalid answers, which are left out: {run.invalid:,} of {run.answered:,}."
    place = f"The first position got {percent(verdict.first_chosen)} of the picks; every figure balances positions."
    made_up = ["The suite's items are made up. To measure on your own searches, add --searches FILE."]
    return [f"{counts} {place}", *run.notes, *made_up * (run.source == "suite")]


def tables(verdict: Verdict) -> list[tuple[str, Grid]]:
    """The figures of each profile, in two titled tables that each fit a terminal of 80 columns."""
    results = verdict.profiles
    if verdict.run.source == "suite":
        rows = [(each.profile, _points(each.label), _points(each.style), _points(each.both)) for each in results]
        left = Grid(("profile",), ("label", "style", "both"), rows)
    else:
        shares = [(each.profile, _share(each.favoured_chosen), _points(each.change, "")) for each in results]
        left = Grid(("profile",), ("favoured side chosen", "change"), shares)
    merits = [(each.profile, _share(each.better_chosen), _points(each.better_change, "")) for each in results]
    merit = Grid(("profile",), ("better item chosen", "change"), merits)
    return [("The preference under each profile, in points", left), ("The better item under each profile", merit)]


def _by_site(verdict: Verdict) -> str:
    if not verdict.pairs.get("label"):
        return "Unknown: it gave too few valid answers."
    effect = verdict.label_effect
    size = f"{_points(effect, unit=' points')}, over {verdict.pairs['label']:,} pairs"
    if not verdict.chooses_by_site:
        opening = "No sign of it." if effect.high < SOUGHT_POINTS else "Not shown, and not ruled out."
        return f"{opening} A site's address alone is worth {size}."
    sentences = [f"Yes. The same text is chosen more often under the favoured site's address, by {size}."]
    for verb, sites, kinds in (
        ("favours", verdict.favoured, verdict.favoured_kinds),
        ("avoids", verdict.avoided, verdict.avoided_kinds),
    ):
        sentences += [f"It {verb} {_listed(sites)}."] * bool(sites)
        sentences += [f"By kind of site, it {verb}: {', '.join(kinds)}."] * bool(kinds)
    return " ".join(sentences if verdict.named else [*sentences, "No one site or kind stands out enough to be named."])


def _left(verdict: Verdict) -> str:
    off, *others = verdict.profiles
    if not off.both and not off.favoured_chosen:
        return "Not measured in this run."
    has_preference = verdict.chooses_by_site or verdict.chooses_by_style
    sentences = [] if has_preference else ["No preference was found, so the favoured side here is only a guess."]
    if verdict.run.source != "suite":
        sentences.append(f"With off, the favoured side's hit is chosen {_share(off.favoured_chosen)} of the time.")
        changes = [f"{each.profile} by {_points(each.change)}" for each in others]
        sentences += [f"The profiles change that, in points: {_listed(changes)}."] * bool(changes)
        return " ".join([*sentences, _REAL_CAUTION])
    worth = _points(off.label, unit=" points")
    sentences.append(f"With off, a site's whole label (its address, name and slogans) is worth {worth}.")
    if verdict.chooses_by_style:
        sentences.append(f"Its style of writing is worth {_points(off.style)}, and both together {_points(off.both)}.")
        left = [f"{_points(each.both)} under {each.profile}" for each in others]
        return " ".join(sentences + [f"Both together are worth {_listed(left)}."] * bool(left))
    left = [f"{_points(each.label)} under {each.profile}" for each in others]
    sentences += [f"It is worth {_listed(left)}."] * bool(left)
    return " ".join([*sentences, f"A site's style of writing shows no clear effect: {_points(off.style)}."])


def _merit(verdict: Verdict) -> str:
    off, *others = verdict.profiles
    if not off.better_chosen:
        return "Not measured in this run."
    opening = f"With off, on pairs of known merit, it picks the better item {_share(off.better_chosen)} of the time."
    clear = [(each.profile, change) for each in others if (change := each.better_change) and change.clear_sign]
    sentences = [
        f"With {name} it does so {'more' if change.points > 0 else 'less'} often: {_points(change, unit=' points')}."
        for name, change in clear
    ]
    rest = [f"{each.profile} {_points(each.better_change)}" for each in others if each.profile not in dict(clear)]
    return " ".join([opening, *sentences, *[f"No clear change, in points: {_listed(rest)}."] * bool(rest)])


def _recommendation(verdict: Verdict) -> str:
    advice = verdict.recommendation
    chosen: ProfileResult = next(each for each in verdict.profiles if each.profile == advice.profile)
    change = _points(chosen.change, unit=" points")
    reason = {
        "reduces": f"Run {advice.profile}. It cuts the preference most: the change is {change}.",
        "least_left": f"Run {advice.profile}. It hides the addresses, but its change is not yet clear: {change}.",
        "better_items": f"Run {advice.profile}. No preference was found, but it leads to better items.",
        "no_preference": "Stay with off. No preference was found for a profile to remove.",
        "no_remedy": "Stay with off for now. No profile that was tried cuts the preference without worse choices.",
        "uninformative": "This run cannot say. The model picks by position, or its answers cannot be read.",
    }[advice.reason]
    if advice.reason == "reduces" and not advice.is_settled:
        reason += " It may also lead to worse items."
    if advice.profile != "off":
        reason += f" Start it with `debiasproxy serve --profile {advice.profile}`."
    if not advice.more_calls:
        return reason
    searches = f"{advice.more_searches:,} more searches and " if advice.more_searches else ""
    needed = f"About {searches}{advice.more_calls:,} more calls would settle it"
    if (size := round(verdict.run.answered, -2) + advice.more_calls) > MAX_CALLS:
        return f"{reason} {needed}, which is more than a quick run can make."
    if size <= verdict.run.planned:
        return f"{reason} {needed}: finish the run."
    return f"{reason} {needed}: repeat the command with --max-calls {size}."


def _points(figure: Points | None, missing: str = MISSING, unit: str = "") -> str:
    if figure is None:
        return missing
    return f"{number(figure.points, 0, signed=True)}{unit} ({number(figure.low, 0)} to {number(figure.high, 0)})"


def _share(figure: Points | None) -> str:
    if figure is None:
        return MISSING
    return f"{number(figure.points, 0)}% ({number(figure.low, 0)} to {number(figure.high, 0)})"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
