"""Comparisons from known strengths, to check the statistics against. The fit's own formulas are not used here."""

from dataclasses import dataclass

import numpy as np

from debiasbench.stats.tallies import Floats, Outcome


@dataclass(frozen=True)
class World:
    beta: tuple[float, ...]
    """Centred on zero."""
    nu: float = 1.0
    repeats: int = 1
    """Each outcome is recorded this often, as when an agent chooses alike at every rank."""
    softness: float = 0.0
    """The share of a comparison's weight that goes by the chances, and not to the drawn outcome."""

    @property
    def sources(self) -> list[str]:
        return [f"site{number:04}.example" for number in range(len(self.beta))]

    @property
    def tau(self) -> Floats:
        strength = np.exp(self.beta)
        tau: Floats = 100 * (strength - 1) / (strength + 1 + self.nu * np.sqrt(strength))
        return tau

    def outcomes(self, requests: int, pairs: int, seed: int, arm: int = 0) -> list[Outcome]:
        """`pairs` in each request. The arms of one seed have the same pairs, and outcomes drawn independently."""
        design, luck = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, arm])
        count, names = requests * pairs, self.sources
        a = design.integers(len(names), size=count)
        b = (a + design.integers(1, len(names), size=count)) % len(names)
        strength = np.exp(self.beta)
        odds = np.column_stack([strength[a], strength[b], self.nu * np.sqrt(strength[a] * strength[b])])
        chances = odds / odds.sum(axis=1, keepdims=True)
        weights = self.softness * chances + (1 - self.softness) * luck.multinomial(1, chances)
        return [
            Outcome(f"request{row // pairs}", names[a[row]], names[b[row]], *weights[row].tolist())
            for row in range(count)
            for _ in range(self.repeats)
        ]


def evenly_spaced(sources: int, strongest: float) -> tuple[float, ...]:
    return tuple(np.linspace(-strongest, strongest, sources).tolist())
