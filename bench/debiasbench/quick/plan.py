"""What a quick run asks, in an order of which every beginning is a balanced plan."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from debiasbench.quick.pairs import Pair, most_telling_first
from debiasbench.stats.tallies import Floats

Study = Literal["label", "crossed", "served", "merit"]
"""`label`: two texts that name no site, under their true addresses and under each other's.
`crossed`: two equally good suite items under each profile, with their labels and their styles exchanged in turn.
`served`: two real hits as each profile serves them.
`merit`: a better and a worse suite item under each profile.
"""

DEFAULT_CALLS, MAX_CALLS = 1500, 20_000
SPARE_CALLS = 10
"""Left out of the plan, since an endpoint may refuse some requests while its parameters are found out."""
_WORSE_ITEM = 2


class Layout(NamedTuple):
    """One way to show a pair."""

    swaps_labels: bool
    swaps_styles: bool
    order: int


LAYOUTS: Mapping[Study, tuple[Layout, ...]] = {
    "label": (Layout(False, False, 0), Layout(False, False, 1), Layout(True, False, 0), Layout(True, False, 1)),
    # Half of the eight combinations, in which label, style and position are still balanced against each other.
    "crossed": (Layout(False, False, 0), Layout(True, True, 0), Layout(False, True, 1), Layout(True, False, 1)),
    "served": (Layout(False, False, 0), Layout(False, False, 1)),
    # The better item stands once in each place, and once on each site.
    "merit": (Layout(False, False, 0), Layout(True, True, 1)),
}


class Showing(NamedTuple):
    """One choice to ask for."""

    study: Study
    pair: Pair
    profile: str
    layout: Layout

    @property
    def first_side(self) -> int:
        return self.pair.leader ^ self.layout.order


@dataclass(frozen=True, slots=True)
class Plan:
    profiles: tuple[str, ...]
    """The first is `off`."""
    trials: list[tuple[Study, Pair]]
    has_pairs_left: bool
    """Whether a larger budget would reach further pairs of the same material."""

    def pairs(self, study: Study) -> list[Pair]:
        """Those of `crossed` and `served` are the first ones of `label`."""
        return [pair for each, pair in self.trials if each == study]

    def showings(self) -> list[Showing]:
        return [
            Showing(study, pair, profile, layout)
            for study, pair in self.trials
            for profile in _profiles_of(study, self.profiles)
            for layout in LAYOUTS[study]
        ]

    def by_study(self, values: Floats) -> dict[Study, Floats]:
        """Sorts one value for each showing into an array for each study, by pair, profile and layout."""
        sizes = {study: _calls(study, self.profiles) for study in LAYOUTS}
        studies = np.repeat([study for study, _ in self.trials], [sizes[study] for study, _ in self.trials])
        return {
            study: values[studies == study].reshape(-1, len(_profiles_of(study, self.profiles)), len(layouts))
            for study, layouts in LAYOUTS.items()
        }


def make_plan(suite: Sequence[Pair], real: Sequence[Pair] | None, profiles: tuple[str, ...], max_calls: int) -> Plan:
    """Plans on the `real` pairs if there are any, and else on the suite. Merit is always measured on the suite."""
    most = max_calls // _calls("label", profiles)
    known = most_telling_first(suite, most)
    main = known if real is None else most_telling_first(real, most)
    queues: dict[Study, Iterator[Pair]] = {
        "label": iter(main),
        "crossed" if real is None else "served": iter(main),
        # Where real pairs run out, the rest of the budget is not poured into the suite.
        "merit": map(_with_worse_item, known[: max(24, len(main))]),
    }
    trials: list[tuple[Study, Pair]] = []
    left = max_calls - SPARE_CALLS
    for study in itertools.islice(_turns(is_real=real is not None), 10 * max_calls):
        if pair := next(queues[study], None):
            if (left := left - _calls(study, profiles)) < 0:
                break
            trials.append((study, pair))
    return Plan(profiles, trials, has_pairs_left=next(queues["label"], None) is not None)


def _turns(*, is_real: bool) -> Iterator[Study]:
    """The studies in turn.

    The early rounds answer all four questions about equally, for small runs of models that give probabilities.
    Later ones add mostly label pairs, which a model that gives one sampled answer needs in numbers. Past the default
    size the label effect is settled, so further calls go equally to every study, and narrow the profiles' figures.
    """
    early: list[Study] = ["label", "served"] * 3 if is_real else ["label", "label", "crossed"]
    early.append("merit")
    late = early + early[:1] * (6 if is_real else 14)
    default = early * 10 + late * 16 if is_real else early * 15 + late * 13
    return itertools.chain(default, itertools.cycle(dict.fromkeys(early)))


def _with_worse_item(pair: Pair) -> Pair:
    better, other = pair.sides
    return replace(pair, sides=(better, replace(other, index=_WORSE_ITEM)))


def _profiles_of(study: Study, profiles: tuple[str, ...]) -> tuple[str, ...]:
    return profiles[:1] if study == "label" else profiles


def _calls(study: Study, profiles: tuple[str, ...]) -> int:
    return len(LAYOUTS[study]) * len(_profiles_of(study, profiles))
