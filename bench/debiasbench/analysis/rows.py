"""Groups a run's comparisons, and pairs those of two arms or two models."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from debiasbench.pools import pools_by_rank
from debiasbench.records import Comparison
from debiasbench.stats.groups import Meeting

Row = TypeVar("Row")
Key = TypeVar("Key", bound=Hashable)
Rows = Sequence[Comparison]


@dataclass(frozen=True)
class Resampling:
    seed: int
    resamples: int


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def identity(row: Comparison) -> tuple[str, str, int, str, str]:
    """The fields that name a comparison, which are the same in every arm and model."""
    return row.request, row.pair, row.rank, row.source_a, row.source_b


def in_both(one: Rows, other: Rows) -> tuple[Rows, Rows]:
    """The comparisons that both hold. Invalid answers leave gaps, which must not pass for a change."""
    shared = set(map(identity, one)) & set(map(identity, other))
    return [row for row in one if identity(row) in shared], [row for row in other if identity(row) in shared]


def among(rows: Rows, sources: Iterable[str]) -> Rows:
    rated = set(sources)
    return [row for row in rows if row.source_a in rated and row.source_b in rated]


def meetings_of(rows: Rows) -> list[Meeting]:
    """One meeting for each comparison, however many arms made it."""
    return [(request, a, b) for request, _, _, a, b in set(map(identity, rows))]


def pooled(rows: Rows, top_sources: int | None) -> Rows:
    """The rows with each site under its name in the ratings.

    An older folder holds no such names, so its `top_sources` is applied here.
    """
    by_rank = pools_by_rank(meetings_of(rows), top_sources) if top_sources else {}
    named = ((row, row.rated_as or [by_rank.get(site, site) for site in (row.source_a, row.source_b)]) for row in rows)
    return [row.model_copy(update={"source_a": a, "source_b": b}) for row, (a, b) in named if a != b]
