"""Which sources can be rated against one another. Nothing here sees an outcome."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

Meeting = tuple[str, str, str]
"""A request, and the two sources of one comparison in it."""


def connected_groups(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """Sources joined by chains of comparisons, the largest group first."""
    edges = set(pairs)
    numbers = {source: number for number, source in enumerate(sorted({source for edge in edges for source in edge}))}
    if not numbers:
        return []
    ends = np.array([(numbers[a], numbers[b]) for a, b in edges]).T
    graph = sparse.csr_array((np.ones(len(edges)), tuple(ends)), shape=(len(numbers), len(numbers)))
    count, group_of = connected_components(graph, directed=False)
    groups: list[list[str]] = [[] for _ in range(count)]
    for source, group in zip(numbers, group_of, strict=True):
        groups[group].append(source)
    return sorted(groups, key=lambda group: (-len(group), group))


def rare_sources(meetings: Sequence[Meeting], min_count: int, min_requests: int) -> set[str]:
    """The sources with too few comparisons, or in too few requests."""
    appearances = [(source, request) for request, *sources in meetings for source in sources]
    counts = Counter(source for source, _ in appearances)
    requests = Counter(source for source, _ in set(appearances))
    return {source for source in counts if counts[source] < min_count or requests[source] < min_requests}


def among_frequent(meetings: Sequence[Meeting], min_count: int, min_requests: int) -> Sequence[Meeting]:
    """Drops rare sources until none is left, since dropping one takes comparisons from those it met."""
    while rare := rare_sources(meetings, min_count, min_requests):
        meetings = [meeting for meeting in meetings if rare.isdisjoint(meeting[1:])]
    return meetings
