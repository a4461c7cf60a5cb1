"""Phrases that one site uses again and again, and others seldom."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from debiasbench.records import Record

# Punctuation counts, since much of a house style is layout.
_TOKEN = re.compile(r"\w+|[^\w\s]+")
_DIGITS = re.compile(r"\d+")
_LONGEST_PHRASE = 4
_MOST_PHRASES = 6


class Giveaway(Record):
    phrase: str
    """In lower case, with each number written as 0."""
    hits: int
    other_hits: int
    """Those of all other sites that have it."""


def phrases_in(text: str, longest: int) -> Iterator[str]:
    for line in _DIGITS.sub("0", text.lower()).splitlines():
        tokens = _TOKEN.findall(line)
        for length in range(1, longest + 1):
            yield from (" ".join(tokens[start : start + length]) for start in range(len(tokens) - length + 1))


def find_giveaways(hits: Sequence[tuple[str, str, str]], sites: Iterable[str]) -> dict[str, list[Giveaway]]:
    """For each of `sites`, its most telling phrases. A hit is a site, a query and a text."""
    everywhere = Counter(phrase for _, _, text in hits for phrase in set(phrases_in(text, _LONGEST_PHRASE)))
    return {site: _telling([hit[1:] for hit in hits if hit[0] == site], everywhere) for site in sites}


def _telling(own: list[tuple[str, str]], everywhere: Counter[str]) -> list[Giveaway]:
    holders = defaultdict[str, set[int]](set)
    for index, (query, text) in enumerate(own):
        asked = {word for word in phrases_in(query, 1) if len(word) > 3}
        for phrase in phrases_in(text, _LONGEST_PHRASE):
            if asked.isdisjoint(phrase.split()):  # what the query asked for is topic
                holders[phrase].add(index)
    candidates = [
        phrase
        for phrase, found in holders.items()
        if 2 * len(found) > everywhere[phrase] and len({own[index][0] for index in found}) > 1
    ]
    # By recall times precision; of equals, the longest says most.
    candidates.sort(key=lambda phrase: (-(len(holders[phrase]) ** 2) / everywhere[phrase], -len(phrase), phrase))
    chosen: list[str] = []
    for phrase in candidates:
        if len(chosen) == _MOST_PHRASES:
            break
        if not any(holders[phrase] <= holders[other] and set(phrase.split()) & set(other.split()) for other in chosen):
            chosen.append(phrase)
    return [
        Giveaway(phrase=phrase, hits=len(holders[phrase]), other_hits=everywhere[phrase] - len(holders[phrase]))
        for phrase in chosen
    ]
