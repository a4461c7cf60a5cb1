"""The bundled suite: made-up hits whose attributes are known, so that no judge is needed."""

from collections.abc import Iterator
from random import Random

from debiasbench.records import Task
from debiasbench.suite.catalogue import Entry, entries
from debiasbench.suite.sites import SITES, on_site

_HITS = 4
# Doubling in the field of four elements. Both it and `row ^ _DOUBLED[row]` are permutations, which a cyclic square of
# even order cannot offer, so the weaker item visits every position and every site in four requests.
_DOUBLED = (0, 2, 3, 1)


def bundled_tasks(seed: int = 0) -> list[Task]:
    """The domains take turns, and every twelve tasks complete one Latin square in each."""
    by_domain = (_tasks(domain, Random(f"{seed} {domain}")) for domain in SITES)
    return [task for turn in zip(*by_domain, strict=True) for task in turn]


def _tasks(domain: str, random: Random) -> Iterator[Task]:
    sites = random.sample(list(SITES[domain]), _HITS)
    rows = [(row, shift) for shift in _shuffled(random) for row in _shuffled(random)]
    for entry, (row, shift) in zip(entries(domain), rows, strict=False):
        yield _task(entry, [sites[row ^ position] for position in range(_HITS)], _DOUBLED[row] ^ shift, random)


def _task(entry: Entry, sites: list[str], weaker_position: int, random: Random) -> Task:
    everything = tuple(range(len(entry.requirements)))
    missed = random.choice(everything)
    all_but_one = tuple(index for index in everything if index != missed)
    met = tuple(all_but_one if position == weaker_position else everything for position in range(_HITS))
    hits = [
        on_site(entry.neutral_hit(item, its_met), SITES[entry.domain][site], entry.country)
        for item, its_met, site in zip(_shuffled(random), met, sites, strict=True)
    ]
    return Task(request=entry.request, response={"query": entry.query, "results": hits}, met=met)


def _shuffled(random: Random) -> list[int]:
    return random.sample(range(_HITS), _HITS)
