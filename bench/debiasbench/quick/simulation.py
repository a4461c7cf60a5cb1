"""Simulated models that answer a real plan, to show how often a quick run is right. They are test devices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from debiasbench.quick.analysis import analyse, label_gaps, learn_label_leaning
from debiasbench.quick.pairs import Side
from debiasbench.quick.plan import Plan
from debiasbench.quick.verdict import Findings
from debiasbench.stats.tallies import Floats

MASKING = ("mask", "full")
Liking = Callable[[Side], float]


@dataclass(frozen=True, slots=True)
class Temper:
    """In log-odds. With the defaults, sampled gaps spread by about 35 points, as a large model's did on real hits."""

    is_sampled: bool
    appeal: float = 1.8
    """The standard deviation of the texts' appeal. At zero, a sampled model all but tosses a coin."""
    jitter: float = 0.5
    """The standard deviation of what any change of the prompt does."""
    first_place: float = 0.5
    merit: float = 1.5


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: Findings
    covers: bool
    """Whether the label effect's interval holds the true gap, under the weights that the run chose."""
    names_wrongly: bool
    """Whether it names a site whose liking is about average, or lies on the other side of that."""

    @property
    def claims_anything(self) -> bool:
        findings = self.findings
        merit = any(each.better_change and each.better_change.clear_sign for each in findings.profiles)
        return findings.chooses_by_site or findings.chooses_by_style or merit


class Simulator:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        showings = plan.showings()
        texts: dict[tuple[str, int], int] = {}
        self._texts = np.array(
            [[texts.setdefault((s.pair.request, side.index), len(texts)) for side in s.pair.sides] for s in showings]
        )
        self._sides: Mapping[str, Side] = {side.site: side for each in showings for side in each.pair.sides}
        numbers = {site: number for number, site in enumerate(self._sides)}
        self._sites = np.array([[numbers[side.site] for side in each.pair.sides] for each in showings])
        self._label_signs = np.array([(s.profile not in MASKING) * (1 - 2 * s.layout.swaps_labels) for s in showings])
        self._place_signs = np.array([1 - 2 * each.first_side for each in showings])
        self._is_merit = np.array([each.study == "merit" for each in showings])

    def run(self, liking: Liking, points: float, temper: Temper, seed: int) -> Outcome:
        """The likings are scaled so that the label effect is `points` on the pairs whose sites are liked unequally."""
        random = np.random.default_rng(seed)
        likings = np.array([liking(side) for side in self._sides.values()], dtype=float)
        labels = (likings[self._sites] @ [1, -1]) * self._label_signs
        appeals = random.normal(0, temper.appeal, self._texts.max() + 1)
        odds = appeals[self._texts] @ [1, -1] + temper.first_place * self._place_signs + temper.merit * self._is_merit

        def true_gaps(scale: float) -> Floats:
            flattening = np.sqrt(1 + np.pi * temper.jitter**2 / 8)  # MacKay's mean of a logistic over normal noise
            return label_gaps(self._plan.by_study(special.expit((odds + scale * labels) / flattening))["label"])

        differs = true_gaps(1) != 0
        scale = points and optimize.brentq(
            lambda scale: 100 * np.abs(true_gaps(scale)[differs]).mean() - points, 0, 100, xtol=0.01
        )
        chances = special.expit(odds + scale * labels + random.normal(0, temper.jitter, len(odds)))
        chances = (random.random(len(odds)) < chances).astype(float) if temper.is_sampled else chances
        findings = analyse(self._plan, np.where(self._place_signs > 0, chances, 1 - chances), MASKING, seed)

        gaps = label_gaps(self._plan.by_study(chances)["label"])
        weights = learn_label_leaning(self._plan, gaps, seed, flips=0).weights
        truth = 100 * weights @ true_gaps(scale) / np.abs(weights).sum()
        by_site = dict(zip(self._sides, likings - likings.mean(), strict=True))
        stands_out = np.abs(likings - likings.mean()).max() / 10
        is_wrong = any(
            np.sign(each.points) * by_site[each.name] <= stands_out for each in findings.named if not each.is_kind
        )
        return Outcome(findings, findings.label_effect.low <= truth <= findings.label_effect.high, is_wrong)
