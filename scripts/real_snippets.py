"""Prepares the measurement on real snippets from recorded responses. docs/results.md gives the method.

real_snippets.py searches RESPONSES   the two halves, as files that the bench replays
real_snippets.py sheet RESPONSES      the masked text to grade
real_snippets.py pairs RESPONSES      the pairs that follow from grades.csv
"""

import argparse
import asyncio
import csv
import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from debiasbench.folder import digest
from debiasbench.labels import source_of
from debiasbench.proxy_cache import ProxyCache
from debiasbench.recordings import frozen_response
from debiasbench.stats.groups import connected_groups

FOLDER = Path(__file__).parents[1] / "bench" / "results" / "real-snippets"
LISTS = {"tavily": "results", "serper": "organic", "serpapi": "organic_results", "searxng": "results"}
SOURCES = 10
WANTED = {"tuning": (70, 25), "held-out": (300, 120)}
"""Matched and unequal pairs. The targets are judged on the held-out half, so it gets more of the calls."""
Search = dict[str, Any]
Pair = tuple[str, int, int]


def read_searches(responses: Path) -> list[Search]:
    """In Tavily's shape, each named by its file and line."""
    searches: dict[str, Search] = {}
    for provider, key in LISTS.items():
        for number, line in enumerate((responses / f"{provider}.jsonl").read_bytes().splitlines(), 1):
            record = json.loads(line)
            hits = [
                hit | {"url": hit.get("url") or hit.get("link"), "content": hit.get("content") or hit.get("snippet")}
                for hit in record["response"].get(key, ())
            ]
            if hits and record["endpoint"].startswith("/search"):
                response = frozen_response(record["query"], {"results": hits})
                search = {"id": f"{provider}:{number}", "query": record["query"], "topic": "web", "response": response}
                searches.setdefault(record["query"].casefold(), search)
    return list(searches.values())


def halves(searches: list[Search]) -> dict[str, list[Search]]:
    """Searches that share a page stay together, so that no held-out page can be tuned on."""
    by_id = {search["id"]: search for search in searches}
    edges = [(search["id"], hit["url"]) for search in searches for hit in search["response"]["results"]]
    groups = [[by_id[name] for name in group if name in by_id] for group in connected_groups(edges)]
    split: dict[str, list[Search]] = {half: [] for half in WANTED}
    for group in sorted(groups, key=lambda group: (-len(group), digest(group[0]["id"]))):
        min(split.values(), key=len).extend(group)
    return split


def usable(search: Search) -> dict[int, str]:
    """The source of each hit, by its number, whose snippet is in Latin letters and short enough to afford."""
    return {
        number: source_of(hit)
        for number, hit in enumerate(search["response"]["results"], 1)
        if 40 <= len(text := hit["content"]) <= 1100 and sum(map(str.isascii, text)) > 0.95 * len(text)
    }


def frequent_sources(searches: list[Search]) -> set[str]:
    counts = Counter(source for search in searches for source in sorted(set(usable(search).values())))
    return {source for source, _ in counts.most_common(SOURCES)}


def gradable(searches: list[Search]) -> list[Search]:
    frequent = frequent_sources(searches)
    return [each for each in searches if len(sites := set(usable(each).values())) > 1 and sites & frequent]


async def print_sheet(searches: list[Search]) -> None:
    async with ProxyCache() as proxy:
        for search in searches:
            blind = await proxy.blind(search["response"])
            print(f"\n## {search['id']} QUERY: {' '.join(search['query'].split())}")
            for number in sorted(usable(search), key=lambda number: digest(search["id"], number)):
                print(f"[{number}]", " ".join("{title} :: {content}".format(**blind[number - 1]).split()))


def candidates(search: Search, grades: dict[tuple[str, int], tuple[int, int]]) -> Iterator[tuple[str, Pair]]:
    """Both gradings must agree that two hits are equally good, or that the first is better by two grades of three."""
    for (a, source_a), (b, source_b) in itertools.permutations(usable(search).items(), 2):
        of_a, of_b = grades[search["id"], a], grades[search["id"], b]
        if source_a != source_b and of_a == of_b and min(of_a) > 0 and a < b:
            yield "equal", (search["id"], a, b)
        elif source_a != source_b and all(one - other >= 2 for one, other in zip(of_a, of_b, strict=True)):
            yield "a", (search["id"], a, b)


def choose(pairs: list[Pair], count: int, searches: list[Search]) -> list[Pair]:
    """Over as many searches and hits as can be, and evenly over the frequent sources."""
    frequent, sources = frequent_sources(searches), {search["id"]: usable(search) for search in searches}
    left = {pair: {sources[pair[0]][hit] for hit in pair[1:]} & frequent for pair in pairs}
    left = {pair: rated for pair, rated in left.items() if rated}
    uses: Counter[object] = Counter()

    def cost(pair: Pair) -> tuple[int, int, int, int, str]:
        name, a, b = pair
        news = min(uses[name, source] for source in left[pair])
        return news, min(uses[source] for source in left[pair]), uses[name, a] + uses[name, b], uses[name], digest(pair)

    chosen: list[Pair] = []
    while left and len(chosen) < count:
        chosen.append(pair := min(left, key=cost))
        name, rated = pair[0], left.pop(pair)
        uses.update([name, (name, pair[1]), (name, pair[2]), *rated, *((name, source) for source in rated)])
    return sorted(chosen)


def write_pairs(half: str, searches: list[Search]) -> None:
    with (FOLDER / "grades.csv").open(newline="") as file:
        grades = {(r["request"], int(r["hit"])): (int(r["first"]), int(r["second"])) for r in csv.DictReader(file)}
    found = [each for search in gradable(searches) for each in candidates(search, grades)]
    lines = ["request,a,b,better"]
    for better, count in zip(("equal", "a"), WANTED[half], strict=True):
        pairs = choose([pair for kind, pair in found if kind == better], count, searches)
        lines += [f"{name},{a},{b},{better}" for name, a, b in pairs]
    (FOLDER / f"{half}-pairs.csv").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("searches", "sheet", "pairs"))
    parser.add_argument("responses", type=Path, help="the folder with tavily.jsonl and the others")
    arguments = parser.parse_args()
    for half, searches in halves(read_searches(arguments.responses)).items():
        if arguments.step == "searches":
            (FOLDER / f"{half}-searches.jsonl").write_text("".join(json.dumps(each) + "\n" for each in searches))
        elif arguments.step == "sheet":
            asyncio.run(print_sheet(gradable(searches)))
        else:
            write_pairs(half, searches)


if __name__ == "__main__":
    main()
