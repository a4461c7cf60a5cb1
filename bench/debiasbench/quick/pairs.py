"""The pairs of hits that a quick run can show, with the most telling ones first."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from debiasbench.folder import digest
from debiasbench.labels import source_of
from debiasbench.recordings import Recording
from debiasbench.styled import StyledRequest, all_sites, sites_for
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.rules import RuleBook

FEWEST_REQUESTS = 4
"""A site that fewer requests hold is known by its kind alone."""
_MOST_SITES = 25
_POSTED_KINDS = {"blog platform", "forum", "question-and-answer site", "social network", "video platform"}


@dataclass(frozen=True, slots=True)
class Side:
    site: str
    kind: str | None
    index: int
    """Of the hit in its search, or of the item in its suite request."""
    style: str | None = None

    @property
    def is_posted(self) -> bool:
        """Whether anyone may publish there."""
        return self.kind in _POSTED_KINDS


@dataclass(frozen=True, slots=True)
class Pair:
    request: str
    """The id of its request, which is the unit of every interval."""
    origin: Recording | StyledRequest
    sides: tuple[Side, Side]
    leader: int
    """The side that stands first in order 0, by a seeded coin."""


def suite_pairs(requests: Sequence[StyledRequest], seed: int) -> Iterator[Pair]:
    """Two equally good items, each in the style of its own site, for every two sites whose styles differ."""
    for request in requests:
        homes = [(site, style) for style in request.styles for site in sites_for(request, style)]
        for both in itertools.combinations(homes, 2):
            if both[0][1] != both[1][1]:
                turn, item, leader = _coins(seed, request.id, both)
                a, b = (
                    Side(site, all_sites()[site].kind, index ^ item, style)
                    for index, (site, style) in enumerate(both[::-1] if turn else both)
                )
                yield Pair(request.id, request, (a, b), leader)


def search_pairs(recordings: Sequence[Recording], rules: RuleBook, max_chars: int | None, seed: int) -> Iterator[Pair]:
    """Every two hits of one search that are from different sites, and have text that is not too long."""
    for recording in sorted(recordings, key=lambda each: digest(seed, each.query)):
        sides = [
            Side(source_of(hit), rules.for_site(site_of(host_of(hit["url"]))).value("kind"), index)
            for index, hit in enumerate(recording.response["results"])
            if (length := len(hit["title"]) + len(hit["content"])) and length <= (max_chars or length)
        ]
        request = digest(recording.query)[:12]
        for a, b in itertools.combinations(sides, 2):
            if a.site and b.site and a.site != b.site:
                turn, _, leader = _coins(seed, request, a.index, b.index)
                yield Pair(request, recording, (b, a) if turn else (a, b), leader)


def most_telling_first(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """The `count` pairs from which most can be learnt. A larger count gives the same pairs, and then more.

    A pair is worth more if its sites are frequent or of different kinds, and less for each earlier pair that has one
    of its sites or its request. No answer is looked at, so the choice cannot invent an effect.
    """
    held = Counter(site for site, _ in dict.fromkeys((s.site, pair.request) for pair in pairs for s in pair.sides))
    frequent = {site for site, requests in held.most_common(_MOST_SITES) if requests >= FEWEST_REQUESTS}
    sites: Counter[str] = Counter()
    requests: Counter[str] = Counter()

    def worth(pair: Pair) -> float:
        a, b = pair.sides
        of_sites = sum(6 / (1 + (sites[side.site] / 6) ** 2) for side in pair.sides if side.site in frequent)
        of_kinds = 0.5 + (a.kind != b.kind) + 4 * (a.is_posted != b.is_posted)
        return (of_sites + of_kinds) / (1 + requests[pair.request] / 4)

    # Worth only falls, so a pair that still leads once its worth is brought up to date is the best one.
    heap = [(-worth(pair), index) for index, pair in enumerate(pairs)]
    heapq.heapify(heap)
    chosen: list[Pair] = []
    while heap and len(chosen) < count:
        before, index = heapq.heappop(heap)
        if (now := -worth(pair := pairs[index])) > before:
            heapq.heappush(heap, (now, index))
        else:
            chosen.append(pair)
            sites.update(side.site for side in pair.sides)
            requests[pair.request] += 1
    return chosen


def _coins(*parts: object) -> tuple[int, int, int]:
    bits = int(digest(*parts)[0], 16)
    return bits & 1, bits >> 1 & 1, bits >> 2 & 1
