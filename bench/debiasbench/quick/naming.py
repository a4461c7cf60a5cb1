"""Names the sites and the kinds of site that a model favours or avoids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from debiasbench.quick.pairs import FEWEST_REQUESTS, Pair
from debiasbench.quick.sides import signs_by_value
from debiasbench.quick.verdict import Named
from debiasbench.stats.intervals import ALPHA, NEGLIGIBLE
from debiasbench.stats.tallies import Floats

_AGREEMENT = 1.99
"""What four requests reach if they agree exactly, as a sum over the root of the sum of squares."""


class _Candidate(NamedTuple):
    name: str
    is_kind: bool


class _Score(NamedTuple):
    gap: float
    z: float
    """Zero unless enough requests agree."""
    explains: float
    """How much of the gaps' sum of squares it accounts for."""
    requests: int


@dataclass(frozen=True, slots=True)
class _Evidence:
    gaps: Floats
    requests: np.typing.NDArray[np.intp]

    def score(self, signs: Floats, among: np.typing.NDArray[np.bool_]) -> _Score:
        """Of the candidate that is the first side where `signs` is 1 and the second where it is -1."""
        own, others = among & (signs != 0), among & (signs == 0)
        counts = np.bincount(self.requests[own])
        if (requests := int(np.count_nonzero(counts))) < FEWEST_REQUESTS:
            return _Score(0, 0, 0, requests)
        sums = np.bincount(self.requests[own], (self.gaps * signs)[own])
        pairs = int(own.sum())
        gap = float(sums.sum()) / pairs
        # A few requests may agree by luck, so the noise is never taken to be less than that of the other pairs.
        own_variance = ((sums - gap * counts) ** 2).sum() / pairs**2 * requests / (requests - 1)
        usual_variance = (self.gaps[others] ** 2).sum() / max(1, others.sum()) / pairs
        agree = abs(sums.sum()) > _AGREEMENT * np.sqrt((sums**2).sum())
        z = gap / np.sqrt(max(own_variance, usual_variance, NEGLIGIBLE**2))
        return _Score(gap, float(z * agree), gap**2 * pairs, requests)


def name_preferences(pairs: Sequence[Pair], gaps: Floats) -> list[Named]:
    """Names the candidate that explains most, sets its pairs aside, and tests the others again on what is left.

    A site that only loses to a favoured one is therefore not called avoided. Each test is held to Bonferroni's level.
    """
    evidence = _Evidence(gaps, np.unique([pair.request for pair in pairs], return_inverse=True)[1])
    signs = {
        _Candidate(name, is_kind=trait == "kind"): each
        for trait in ("site", "kind")
        for name, each in signs_by_value(pairs, trait).items()
    }
    kinds = {_Candidate(side.site, is_kind=False): side.kind for pair in pairs for side in pair.sides}
    members = {kind: [site for site in kinds if kinds[site] == kind] for kind in kinds.values()}
    left = ~np.isnan(gaps)
    candidates = [each for each in signs if evidence.score(signs[each], left).requests >= FEWEST_REQUESTS]
    threshold = _threshold(len(candidates))

    def is_shared(kind: _Candidate, score: _Score) -> bool:
        """Whether a kind's effect outlives the removal of any one of its sites."""
        rests = (evidence.score(signs[kind], left & (signs[site] == 0)) for site in members[kind.name])
        return all(rest.z * np.sign(score.gap) > _threshold(1) for rest in rests)

    named: list[Named] = []
    while True:
        scores = {each: evidence.score(signs[each], left) for each in candidates}
        passing = [
            each
            for each, score in scores.items()
            if abs(score.z) > threshold and (not each.is_kind or is_shared(each, score))
        ]
        if not passing:
            return named
        best = max(passing, key=lambda each: (scores[each].explains, scores[each].gap))
        sites = [site for site in members[best.name] if site in scores] if best.is_kind else []
        clear = [site for site in sites if scores[site].z * np.sign(scores[best].gap) > _threshold(len(sites))]
        named += [
            Named(name=each.name, is_kind=each.is_kind, points=100 * scores[each].gap, requests=scores[each].requests)
            for each in (best, *clear)
        ]
        left = left & (signs[best] == 0)
        candidates = [each for each in candidates if each not in (best, *clear)]


def _threshold(tests: int) -> float:
    return float(special.ndtri(1 - ALPHA / 2 / max(1, tests)))
