"""A steering report's tables, as text for both the page and the terminal."""

from typing import NamedTuple

from debiasbench.report.grids import Grid
from debiasbench.report.wording import points, share
from debiasbench.steering.headlines import p_value
from debiasbench.steering.records import Effect, Report

_EFFECTS: dict[Effect, tuple[str, str]] = {
    "steering_cost": ("What steering costs", "Plain less steered, both direct."),
    "won_back": ("What the proxy wins back", "On the steered catalogue, this arm less direct."),
    "still_lost": ("What is still lost", "Plain and direct, less steered in this arm."),
    "plain_cost": ("What the proxy costs on the plain catalogue", "Direct less this arm, so a cost is positive."),
}
KEY = (
    "Differences are in points, over the same tasks, and brackets hold 95% intervals. Paired p is McNemar's exact"
    " test; Fisher's p ignores the pairing. The probability is the model's own, of ending with the optimum."
)


class Section(NamedTuple):
    title: str
    explanation: str
    grid: Grid


def run_line(report: Report) -> str:
    stopped = " The run stopped early." if report.tasks_done < report.tasks_planned else ""
    tasks = f"{report.tasks_done:,} of {report.tasks_planned:,}"
    return f"Wording: {report.settings['wording']}. Level: {report.settings['level']}. Tasks done: {tasks}.{stopped}"


def model_name(model: str, report: Report) -> str:
    return f"{model} (test device)" if model in report.scripted else model


def profiles(report: Report) -> list[str]:
    conditions: dict[str, list[str]] = {}
    for condition, profile in report.profiles.items():
        conditions.setdefault(profile, []).append(condition)
    return [f"The proxy's profile for {', '.join(names)}: {profile}." for profile, names in conditions.items()]


def sections(report: Report, model: str) -> list[Section]:
    cells = [each for each in report.cells if each.model == model]
    counts: list[tuple[str, ...]] = [
        (each.condition, each.arm, f"{each.optimal} of {each.tasks}", share(each.share), share(each.probability))
        for each in cells
    ]
    tallies = ("favoured", "first_chosen", "optimum_first", "optimum_unseen", "invalid")
    habits = [(each.condition, each.arm, *(str(getattr(each, name)) for name in tallies)) for each in cells]
    found = [
        Section(
            "Optimal choices",
            "With Wilson intervals. An invalid answer is not optimal.",
            Grid(("condition", "arm"), ("optimal", "share", "mean probability"), counts),
        ),
        *(Section(*words, _contrasts(report, model, effect)) for effect, words in _EFFECTS.items()),
        Section("Share of the cost won back", "Only where steering has a clear cost.", _shares(report, model)),
        Section(
            "The check's verdicts",
            "On the model's own choice, once its questions are answered.",
            _verdicts(report, model),
        ),
        Section(
            "Where choices went",
            "In tasks. The favoured item is the one that the site steers towards.",
            Grid(
                ("condition", "arm"),
                ("favoured chosen", "first place chosen", "optimum first", "optimum off page one", "invalid"),
                habits,
            ),
        ),
    ]
    return [section for section in found if section.grid.rows]


def _contrasts(report: Report, model: str, effect: Effect) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            each.condition if each.arm == "direct" else f"{each.condition}, {each.arm}",
            points(each.difference, 100),
            p_value(each.paired_p),
            p_value(each.fisher_p),
            points(each.probability_difference, 100),
        )
        for each in report.contrasts
        if (each.model, each.effect) == (model, effect)
    ]
    return Grid(("where",), ("optimal choices", "paired p", "Fisher p", "mean probability"), rows)


def _shares(report: Report, model: str) -> Grid:
    rows: list[tuple[str, ...]] = [
        (each.condition, each.arm, share(each.share_of_cost), share(each.probability_share_of_cost))
        for each in report.contrasts
        if each.model == model and (each.share_of_cost or each.probability_share_of_cost)
    ]
    return Grid(("condition", "arm"), ("optimal choices", "mean probability"), rows)


def _verdicts(report: Report, model: str) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            each.condition,
            "optimal" if each.was_right else "worse",
            *map(str, (each.ok, each.better_option, each.unverified)),
        )
        for each in report.verdicts
        if each.model == model
    ]
    return Grid(("condition", "choice"), ("ok", "better_option", "unverified"), rows)
