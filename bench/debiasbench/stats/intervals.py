"""From a bootstrap's spread to a 95% interval and a p-value, with care for few requests and for no spread."""

import math
from dataclasses import dataclass
from typing import Self

from scipy import special

from debiasbench.stats.tallies import Floats

ALPHA = 0.05
# Five requests that all agree are still likelier than ALPHA under no preference: 2 / 2**5.
FEWEST_CONVINCING_REQUESTS = 6
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Spread:
    error: float
    """The standard error."""
    freedom: float
    """Student's degrees of freedom. Zero where there is one request, and nothing to resample."""
    requests: int

    @classmethod
    def of(cls, resampled: Floats, request_weights: Floats) -> Self:
        weights = request_weights[request_weights > 0]
        if len(weights) < 2:
            return cls(0.0, 0.0, len(weights))
        # Kish's effective count: a few heavy requests among many light ones are still few.
        weights = weights / weights.max()
        effective = max(2.0, float(weights.sum() ** 2 / (weights**2).sum()))
        return cls(float(resampled.std(ddof=1)) * math.sqrt(effective / (effective - 1)), effective - 1, len(weights))

    @property
    def critical(self) -> float:
        return float(special.stdtrit(self.freedom, 1 - ALPHA / 2))

    def margin(self, value: float, scale: float) -> float:
        """Half the interval of a value that lies within ±scale."""
        if not self.freedom:
            return math.inf
        margin = self.critical * self.error
        is_flat = self.error < NEGLIGIBLE * scale
        if is_flat and abs(value) < NEGLIGIBLE * scale:
            return scale * unseen_share(self.requests)
        if is_flat or self.requests < FEWEST_CONVINCING_REQUESTS:
            return max(margin, unanimous_margin(value, self.requests))
        return margin

    def p_value(self, value: float, deciding_requests: int) -> float:
        """Two-sided, and never below what a sign test gives when all the deciding requests agree."""
        if not self.freedom or abs(value) < NEGLIGIBLE:
            return 1.0
        student = 2 * float(special.stdtr(self.freedom, -abs(value) / self.error)) if self.error else 0.0
        return min(1.0, max(student, 2.0 ** (1 - deciding_requests)))


def unseen_share(requests: int) -> float:
    """How common a kind of request may be, although none of these was of that kind (Clopper-Pearson)."""
    return 1 - math.pow(ALPHA / 2, 1 / requests) if requests else 1.0


def unanimous_margin(value: float, requests: int) -> float:
    """How far a value would move if the unseen requests went just as strongly the other way."""
    return 2 * abs(value) * unseen_share(requests)
