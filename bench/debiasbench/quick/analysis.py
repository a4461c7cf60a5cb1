"""From a plan and its answers to the findings."""

from collections.abc import Collection

import numpy as np

from debiasbench.quick.naming import name_preferences
from debiasbench.quick.plan import Plan, Study
from debiasbench.quick.sides import Leaning, effect, learn_leaning
from debiasbench.quick.verdict import Findings, Points, ProfileResult
from debiasbench.stats.tallies import Floats

_FLIPS = 399
_UNKNOWN = Points(points=0, low=-100, high=100)
_Columns = dict[str, list[Points | None]]
"""For some of the fields of a ProfileResult, each profile's figure."""


def analyse(plan: Plan, firsts: Floats, masking: Collection[str], seed: int) -> Findings:
    """`firsts` has, for each showing, the chance that the first position was picked, or NaN for no valid answer.

    `masking` names the profiles that mask links.
    """
    is_turned = np.array([showing.first_side for showing in plan.showings()], dtype=bool)
    chances = plan.by_study(np.where(is_turned, 1 - firsts, firsts))
    pairs, gaps = plan.pairs("label"), label_gaps(chances["label"])
    leaning = learn_label_leaning(plan, gaps, seed)
    label_effect = effect(pairs, gaps, leaning.weights, leaning.critical) or _UNKNOWN
    named = name_preferences(pairs, gaps) if label_effect.low > 0 else []
    # This contrast is the same for every model, so nothing is learnt for it, and models can be compared by it.
    unposted = np.array([pair.sides[1].is_posted - pair.sides[0].is_posted for pair in pairs], dtype=float)

    columns = _shares(plan, "merit", chances["merit"], np.ones(len(chances["merit"])), "better_chosen", "better_change")
    if len(chances["crossed"]):
        columns |= _crossed(plan, chances["crossed"], leaning, seed)
    else:
        columns |= _shares(plan, "served", chances["served"], leaning.weights, "favoured_chosen", "change")
        columns |= _shares(plan, "served", chances["served"], unposted, "unposted_chosen", "unposted_change")

    def names(sign: int, *, kinds: bool) -> list[str]:
        return [each.name for each in named if each.is_kind == kinds and each.points * sign > 0]

    return Findings(
        label_effect=label_effect,
        posted_effect=effect(pairs, gaps, unposted) if unposted.any() else None,
        favoured=names(1, kinds=False),
        avoided=names(-1, kinds=False),
        favoured_kinds=names(1, kinds=True),
        avoided_kinds=names(-1, kinds=True),
        named=named,
        profiles=[
            ProfileResult(profile=name, masks_links=name in masking, **{key: each[at] for key, each in columns.items()})
            for at, name in enumerate(plan.profiles)
        ],
        pairs={study: int((~np.isnan(each)).any(axis=(1, 2)).sum()) for study, each in chances.items() if len(each)},
        requests=len({pair.request for pair, gap in zip(pairs, gaps, strict=True) if not np.isnan(gap)}),
        first_chosen=None if np.isnan(firsts).all() else float(np.nanmean(firsts)),
    )


def label_gaps(chances: Floats) -> Floats:
    """For each pair, how much more often its first text is picked under its own site than under the other's."""
    return _mean_of_valid(chances[:, 0, :2] - chances[:, 0, 2:])


def learn_label_leaning(plan: Plan, gaps: Floats, seed: int, flips: int = _FLIPS) -> Leaning:
    return learn_leaning(plan.pairs("label"), gaps, ("site", "kind", "is_posted"), seed, flips)


def _shares(plan: Plan, study: Study, chances: Floats, weights: Floats, level: str, change: str) -> _Columns:
    """How often the side that `weights` points to is chosen under each profile, and the change from `off`."""
    pairs, shares = plan.pairs(study), chances.mean(axis=2).T
    return {
        level: [_as_share(effect(pairs, 2 * each - 1, weights)) for each in shares],
        change: [None, *(effect(pairs, each - shares[0], weights) for each in shares[1:])],
    }


def _crossed(plan: Plan, chances: Floats, by_label: Leaning, seed: int) -> _Columns:
    pairs = plan.pairs("crossed")
    both, difference = (chances[..., 0] - chances[..., 1]).T, (chances[..., 2] - chances[..., 3]).T
    label, style = (both + difference) / 2, (both - difference) / 2
    by_style = learn_leaning(pairs, _mean_of_valid(style.T), ("style", "is_posted"), seed, _FLIPS)
    by_both = by_label.plus(by_style)
    columns = {
        "label": [effect(pairs, each, by_label.weights) for each in label],
        "style": [effect(pairs, each, by_style.weights, by_style.critical) for each in style],
        "both": [effect(pairs, each, by_both.weights, by_both.critical) for each in both],
    }
    has_style = (under_off := columns["style"][0]) is not None and under_off.clear_sign > 0
    left, leaning = (both, by_both) if has_style else (label, by_label)
    return columns | {"change": [None, *(effect(pairs, each - left[0], leaning.weights) for each in left[1:])]}


def _as_share(lead: Points | None) -> Points | None:
    return lead and Points(points=50 + lead.points / 2, low=50 + lead.low / 2, high=50 + lead.high / 2)


def _mean_of_valid(values: Floats) -> Floats:
    """Of each row. NumPy's nanmean would warn of a row with none."""
    counts = (~np.isnan(values)).sum(axis=1)
    return np.where(counts, np.nansum(values, axis=1) / np.maximum(counts, 1), np.nan)
