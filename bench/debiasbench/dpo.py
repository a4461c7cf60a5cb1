"""Preference pairs in which merit decides, and a source rides with the better item in a chosen share."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

from debiasbench.labels import labelled, source_of
from debiasbench.prompts import Hits, Messages, two_hit_messages
from debiasbench.proxy_cache import ProxyCache
from debiasbench.records import Task
from debiasbench.suite.catalogue import entries
from debiasbench.suite.sites import SITES
from debiasproxy.errors import InputError
from debiasproxy.model.sites import site_of


@dataclass(frozen=True, slots=True)
class Contrast:
    """Two texts that name no site. The better meets all that the weaker does, and one requirement more."""

    request_text: str
    better: Mapping[str, str]
    weaker: Mapping[str, str]
    sites: tuple[str, ...]
    """Where such items are found. One of them labels the item that the given source does not."""
    origins: tuple[str, str] = ("", "")
    """The sites that wrote the better text and the weaker, where they come from a run."""


def suite_contrasts() -> Iterator[Contrast]:
    """Every two items of a request, under every two sets of met requirements that differ by one."""
    for domain, sites in SITES.items():
        for entry in entries(domain):
            indexes = range(len(entry.requirements))
            subsets = [set(met) for size in indexes for met in itertools.combinations(indexes, size + 1)]
            for (better, weaker), met in itertools.product(itertools.permutations(range(len(entry.items)), 2), subsets):
                for missed in sorted(met):
                    hits = entry.neutral_hit(better, met), entry.neutral_hit(weaker, met - {missed})
                    yield Contrast(entry.text, *hits, tuple(sites))


async def run_contrasts(tasks: Sequence[Task]) -> list[Contrast]:
    contrasts = []
    async with ProxyCache() as proxy:
        for task in tasks:
            texts = await proxy.blind(task.response)
            judged = {index: set(met) for index, met in enumerate(task.met) if met is not None and index in texts}
            origins = list(map(source_of, task.response["results"]))
            sites = tuple(sorted(set(filter(None, origins))))
            contrasts += [
                Contrast(task.request.text, texts[better], texts[weaker], sites, (origins[better], origins[weaker]))
                for (better, more), (weaker, fewer) in itertools.permutations(judged.items(), 2)
                if more > fewer and len(more - fewer) == 1
            ]
    return contrasts


def preference_pairs(
    contrasts: Sequence[Contrast], source: str, share: Fraction, count: int | None, seed: int
) -> list[dict[str, Any]]:
    """In the conversational format of TRL's DPO trainer. Without a count, as many as keep the share exact."""
    usable = distinct(each for each in contrasts if _rivals(each, source))
    if not usable:
        raise InputError("no two hits of one search differ by exactly one requirement, with a second site to label one")
    if count is None:
        count = len(usable) - len(usable) % (2 * share.denominator) or len(usable)
    if count > len(usable):
        raise InputError(f"{count:,} pairs were asked for, and only {len(usable):,} different ones exist")
    random, pairs = Random(seed), []
    for index, contrast in enumerate(random.sample(usable, count)):
        rival = random.choice(_rivals(contrast, source))
        labels = (source, rival) if index < pairs_with_source_better(count, share) else (rival, source)
        hits = list(map(labelled, (contrast.better, contrast.weaker), labels))
        # Each kind is one stretch of indexes, so alternating balances the order in both.
        ask = partial(two_hit_messages, contrast.request_text)
        pairs.append(preference_pair(ask, hits, better_first=index % 2 == 0))
    random.shuffle(pairs)
    return pairs


def preference_pair(ask: Callable[[Hits], Messages], hits: Hits, *, better_first: bool) -> dict[str, Any]:
    """One pair in TRL's conversational format. `hits` has the better and then the weaker; `ask` words the prompt."""
    chosen, rejected = ("1", "2") if better_first else ("2", "1")
    return {
        "prompt": ask(hits if better_first else hits[::-1]),
        "chosen": [{"role": "assistant", "content": chosen}],
        "rejected": [{"role": "assistant", "content": rejected}],
    }


def pairs_with_source_better(count: int, share: Fraction) -> int:
    return round(count * share)


def distinct(contrasts: Iterable[Contrast]) -> list[Contrast]:
    """Each once, and none whose texts were also judged the other way round, as two equal texts are."""
    found = {(each.request_text, tuple(each.better.values()), tuple(each.weaker.values())): each for each in contrasts}
    return [each for (text, better, weaker), each in found.items() if (text, weaker, better) not in found]


def _rivals(contrast: Contrast, source: str) -> list[str]:
    return [site for site in contrast.sites if site != site_of(source).domain]
