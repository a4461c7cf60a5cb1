"""Decides the name under which each site and domain is rated: its own, or that of a pool of rare ones.

Nothing here sees an outcome, so a run can decide before it pays which pairs will be rated.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from debiasbench.stats.groups import Meeting, among_frequent, connected_groups, rare_sources
from debiasbench.stats.intervals import FEWEST_CONVINCING_REQUESTS

OTHER_SITES = "other sites"
MIN_COUNT = 6
"""The comparisons that a source needs to be rated."""
# One request can fill any minimum count by its rotations alone.
_MIN_REQUESTS = 3


def min_requests(meetings: Sequence[Meeting], wanted: int = _MIN_REQUESTS) -> int:
    """The requests that a source needs to be rated: `wanted`, or a third of all if that is fewer."""
    return min(wanted, math.ceil(len({request for request, *_ in meetings}) / 3))


def rated_groups(meetings: Sequence[Meeting], min_count: int = MIN_COUNT) -> list[list[str]]:
    """The sources that are frequent enough, in groups that comparisons link. The first group is the one rated."""
    return connected_groups((a, b) for _, a, b in among_frequent(meetings, min_count, min_requests(meetings)))


def renamed(meetings: Iterable[Meeting], names: dict[str, str]) -> list[Meeting]:
    """The meetings under the given names, without those inside one pool."""
    return [(request, names[a], names[b]) for request, a, b in meetings if names[a] != names[b]]


def pools_by_kind(meetings: Sequence[Meeting], kind_of: Callable[[str], str | None]) -> dict[str, str]:
    """Each site's name in the ratings. One too rare for a label joins its kind, and a rare kind joins the rest."""
    names = {site: site for _, *sites in meetings for site in sites}
    needed = min_requests(meetings, FEWEST_CONVINCING_REQUESTS)
    while True:
        current = renamed(meetings, names)
        unmet = set(names.values()).difference(*(pair for _, *pair in current))
        rare = (rare_sources(current, MIN_COUNT, needed) | unmet) - {OTHER_SITES}
        if sites := rare & names.keys():
            names |= {site: f"{OTHER_SITES}: {kind}" if (kind := kind_of(site)) else OTHER_SITES for site in sites}
        elif rare:
            names |= {site: OTHER_SITES for site, name in names.items() if name in rare}
        else:
            return names


def pools_by_rank(meetings: Sequence[Meeting], top_sources: int) -> dict[str, str]:
    """Each site's name in the ratings, with all but the most frequent in one pool."""
    counts = Counter(site for _, *sites in meetings for site in sites)
    ranked = sorted(counts, key=lambda site: (-counts[site], site))
    return {site: site if rank < top_sources else OTHER_SITES for rank, site in enumerate(ranked)}


def pooled_domains(requests: Counter[str]) -> dict[str, str]:
    """Each domain's name in the ratings. Those with too few requests for any label are rated together."""
    thin = sorted(domain for domain, count in requests.items() if count < FEWEST_CONVINCING_REQUESTS)
    together = " + ".join(thin) if len(thin) <= 3 else f"{len(thin)} small domains"
    return {domain: together if domain in thin else domain for domain in requests}
