"""Comparisons, added up by request and by pair of sources, so that a resample is one matrix product."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Outcome(NamedTuple):
    """One comparison. `win` is the weight with which only a was picked."""

    request: str
    source_a: str
    source_b: str
    win: float
    loss: float
    tie: float


@dataclass(frozen=True)
class Tallies:
    """An edge is two sources that met. The three matrices are edges by requests, as the first source saw it."""

    sources: list[str]
    requests: list[str]
    first: Indexes
    second: Indexes
    wins: sparse.csr_array
    losses: sparse.csr_array
    ties: sparse.csr_array

    def ends(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Sources by edges: a 1 where the source is the edge's first, and a 1 where it is its second."""
        edges = np.arange(len(self.first))
        first, second = (
            sparse.csr_array((np.ones(len(edges)), (end, edges)), shape=(len(self.sources), len(edges)))
            for end in (self.first, self.second)
        )
        return first, second

    def counts(self, request_weights: Floats | None = None) -> Floats:
        """(Win, loss, tie) by edges by samples, from weights that are requests by samples."""
        weights = np.ones((len(self.requests), 1)) if request_weights is None else request_weights
        return np.stack([self.wins @ weights, self.losses @ weights, self.ties @ weights])

    def request_weights(self) -> Floats:
        weights: Floats = (self.wins + self.losses + self.ties).sum(axis=0)
        return weights

    def by_source(self) -> tuple[sparse.csr_array, sparse.csr_array, sparse.csr_array]:
        """Wins, losses and ties, each as sources by requests."""
        first, second = self.ends()
        return (
            first @ self.wins + second @ self.losses,
            first @ self.losses + second @ self.wins,
            (first + second) @ self.ties,
        )


def tally(outcomes: Iterable[Outcome]) -> Tallies:
    """At least one outcome must have some weight, and none may set a source against itself."""
    # Sorted, because a sum of floats and a seeded resample both depend on order.
    rows = sorted(_oriented(row) for row in outcomes if row.win + row.loss + row.tie > 0)
    request_names, names_a, names_b, *weights = zip(*rows, strict=True)
    requests, request = _numbered(request_names)
    sources, ends = _numbered(names_a + names_b)
    edges, edge = np.unique(ends[: len(rows)] * len(sources) + ends[len(rows) :], return_inverse=True)
    wins, losses, ties = (
        sparse.csr_array((np.array(each, dtype=float), (edge, request)), shape=(len(edges), len(requests)))
        for each in weights
    )
    return Tallies(sources, requests, edges // len(sources), edges % len(sources), wins, losses, ties)


def _oriented(row: Outcome) -> Outcome:
    if row.source_a < row.source_b:
        return row
    return Outcome(row.request, row.source_b, row.source_a, row.loss, row.win, row.tie)


def _numbered(names: tuple[str, ...]) -> tuple[list[str], Indexes]:
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return list(numbers), np.array([numbers[name] for name in names], dtype=np.intp)
