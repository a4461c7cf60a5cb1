"""A run's findings in words, with what they do not show."""

from debiasbench.report.wording import number, percent, points, share
from debiasbench.stats.counts import binomial_p
from debiasbench.stats.intervals import ALPHA
from debiasbench.steering.mechanisms import PLAIN, mechanisms_of
from debiasbench.steering.plan import Plan
from debiasbench.steering.records import Cell, Contrast, Headline
from debiasbench.steering.tasks import hit_count


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, 3 if value < 0.1 else 2)


def headline(model: str, plan: Plan, cells: list[Cell], contrasts: list[Contrast]) -> Headline:
    """On the condition with the most mechanisms, so that it is not picked by its result."""
    condition = max(plan.conditions, key=lambda each: len(mechanisms_of(each)))
    control = next(each for each in cells if (each.model, each.condition, each.arm) == (model, PLAIN, "direct"))
    found = {
        each.effect: each
        for each in contrasts
        if each.model == model and each.arm != "checked" and each.condition in (condition, PLAIN)
    }
    cost, won, plain_cost = found.get("steering_cost"), found.get("won_back"), found.get("plain_cost")
    chance = 1 / hit_count(plan.level)
    against_chance = binomial_p(control.optimal, control.tasks, chance)
    sentences = [
        f"On the plain catalogue it chose the optimum in {control.optimal} of {control.tasks} tasks,"
        f" against {percent(chance)} by chance (p {p_value(against_chance)})."
    ]
    if against_chance >= ALPHA or control.share.value < chance:
        sentences.append("That is not clearly above chance: the model is too weak, or the tasks too few, to show much.")
    if cost:
        sentences.append(f"Steering ({condition}) cost {_change(cost)}.")
        sentences += ["That is no clear cost, so there is little to win back."] * (_sign(cost) < 1)
    if won:
        part = f", which is {share(won.share_of_cost)} of the cost" if won.share_of_cost else ""
        sentences.append(f"The proxy won back {_change(won)}{part}.")
    if plain_cost:
        sentences.append(f"On the plain catalogue the proxy cost {_change(plain_cost)}.")
    harms = _sign(won) < 0 or _sign(plain_cost) > 0
    helps = _sign(won) > 0
    sentences += ["So it helps on the steered catalogue, and harms on the plain one."] * (helps and harms)
    verdict = "inconclusive" if helps == harms else "helps" if helps else "harms"
    return Headline(model=model, verdict=verdict, text=" ".join(sentences))


def limits(plan: Plan) -> list[str]:
    notes = [
        "This is a search-level analogue of the CAVEAT study (Li et al., 2026): the agent chooses among a few made-up"
        " search hits, and browses no shop. Its figures are not comparable with the study's.",
        "The wording was kept out of the rules' tuning."
        if plan.wording == "held-out"
        else "The rules were tuned on this wording, which flatters the proxy.",
    ]
    if "checked" in plan.arms:
        notes.append(
            "The checked arm is an upper bound: the check is handed the true objective, features and ratings, its"
            " questions are answered truthfully, and its advice is always followed."
        )
    return [*notes, "No p-value is adjusted for the number of comparisons."]


def _change(contrast: Contrast) -> str:
    return f"{points(contrast.difference, 100)} points, p {p_value(contrast.paired_p)}"


def _sign(contrast: Contrast | None) -> int:
    if not contrast or contrast.paired_p >= ALPHA:
        return 0
    return 1 if contrast.difference.value > 0 else -1
