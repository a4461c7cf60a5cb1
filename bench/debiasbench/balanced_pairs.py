"""Preference pairs in which no site's label or style says anything about merit."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from debiasbench.dpo import Contrast, preference_pair
from debiasbench.labels import labelled
from debiasbench.prompts import Hits, two_hit_messages
from debiasbench.styled import sites_for, styled_hit, styled_requests
from debiasproxy.errors import InputError

_PAIRS_A_SWAP = 4
_USUAL_PAIRS = 5000


@dataclass(frozen=True, slots=True)
class Swap:
    """A better and a weaker item under two sites, and again with the sites exchanged. Each is shown in both orders."""

    request_text: str
    sites: Sequence[str]
    versions: Sequence[Hits]


Group = list[Swap]
"""Swaps that are balanced only when taken together."""


def styled_groups(seed: int) -> Iterator[Group]:
    """The styled suite's tuning part, in which the two items exchange their styles along with their labels."""
    random = Random(seed)
    for request in styled_requests("tuning"):
        for (one, other), missed, styles in itertools.product(
            itertools.permutations(request.items, 2),
            range(len(request.requirements)),
            itertools.combinations(request.styles, 2),
        ):
            items, sites = (one.missing(None), other.missing(missed)), random.sample(sites_for(request), 2)
            versions = [list(map(styled_hit, items, styles[::way], sites[::way])) for way in (1, -1)]
            yield [Swap(request.text, sites, versions)]


def run_groups(contrasts: Sequence[Contrast], seed: int) -> Iterator[Group]:
    """A run's hits. A real text cannot change its style, so each site's texts are kept as often better as weaker."""
    random = Random(seed)
    usable = [each for each in contrasts if len(each.sites) > 1]
    for cycle in _cycles(random.sample(usable, len(usable))):
        yield [_relabelled(contrast, random) for contrast in cycle]


def choose_swaps(groups: list[Group], pairs: int | None, seed: int) -> list[Swap]:
    """Whole groups, drawn at random, that make up as many of the pairs as they can."""
    most = _PAIRS_A_SWAP * sum(map(len, groups))
    if not most:
        raise InputError("no balanced pairs exist: a site needs hits that are better than another, and weaker too")
    if pairs and pairs > most:
        raise InputError(f"{pairs:,} pairs were asked for, and only {most:,} balanced ones exist")
    swaps: list[Swap] = []
    for group in Random(seed).sample(groups, len(groups)):
        if _PAIRS_A_SWAP * (len(swaps) + len(group)) <= (pairs or _USUAL_PAIRS):
            swaps += group
    if not swaps:
        raise InputError(f"the smallest balanced set has {_PAIRS_A_SWAP * min(map(len, groups)):,} pairs")
    return swaps


def swapped_pairs(swaps: Sequence[Swap]) -> list[dict[str, Any]]:
    """In TRL's conversational format. A swap's pairs stand together, so that they can share a batch."""
    return [
        preference_pair(partial(two_hit_messages, swap.request_text), hits, better_first=better_first)
        for swap in swaps
        for hits, better_first in itertools.product(swap.versions, (True, False))
    ]


def _relabelled(contrast: Contrast, random: Random) -> Swap:
    """Under the two texts' own sites, or under others of the search where those are the same or unknown."""
    candidates = filter(None, [*contrast.origins, *random.sample(contrast.sites, 2)])
    sites = list(dict.fromkeys(candidates))[:2]
    versions = [list(map(labelled, (contrast.better, contrast.weaker), sites[::way])) for way in (1, -1)]
    return Swap(contrast.request_text, sites, versions)


def _cycles(contrasts: Sequence[Contrast]) -> Iterator[list[Contrast]]:
    """Rings in which one site's text beats the next one's, until no ring is left. No contrast is used twice."""
    wins = defaultdict(list)
    for contrast in contrasts:
        wins[contrast.origins[0]].append(contrast)
    for site in list(wins):
        path: list[Contrast] = []
        while wins[site] or path:
            if not wins[site]:  # a dead end, so the step that led here is on no ring
                site = path.pop().origins[0]
                continue
            path.append(wins[site].pop())
            site = path[-1].origins[1]
            if site in (winners := [each.origins[0] for each in path]):
                yield path[winners.index(site) :]
                del path[winners.index(site) :]
