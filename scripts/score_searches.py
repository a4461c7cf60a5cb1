"""Score the price stage on recorded searches, with no page fetched.

    python scripts/score_searches.py ../shared/data [--show]

It counts the Tavily searches that are taken for shopping or lodging, by their labelled topic. Then it scores the prices
and lines of the hits that bench/results/prices labels. `--show` lists the misses, but never those of held-out sites.
"""

import argparse
import csv
import json
from collections import Counter
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Results
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import built_in_rules
from debiasproxy.stages.context import Context

LABELS = Path(__file__).parents[1] / "bench" / "results" / "prices"


@cache
def records(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


@cache
def served(file: Path, line: int) -> Results:
    """A recorded response after the `full` profile."""
    record = records(file)[line - 1]
    endpoint = PROVIDERS[record["provider"]].endpoints[record["endpoint"].partition("?")[0]]
    results = read_results(record["response"], endpoint, record["query"], {})
    run_pipeline(results, Context(BUILT_IN["full"], built_in_rules(), LinkMinter(b"", "")))
    return results


def score_hits(data: Path, labels: Path, show_misses: bool) -> Counter[str]:
    counts = Counter[str]()
    for row in csv.DictReader(labels.read_text(encoding="utf-8").splitlines()):
        hit = [hit for hit in served(data / row["file"], int(row["line"])).hits if hit.is_result][int(row["hit"]) - 1]
        expected, found = Decimal(row["price"]) if row["price"] else None, hit.price.amount if hit.price else None
        is_unknown = bool(hit.body and hit.body.text.startswith("Price: unknown."))
        counts.update(
            {
                "hits": 1,
                "state a price": expected is not None,
                "answered": found is not None,
                "right": found is not None and found == expected,
                "say unknown": is_unknown,
                "of those sell nothing": is_unknown and row["sells"] == "nothing",
            }
        )
        if show_misses and found != expected:
            print(f"{row['file']}, line {row['line']}, hit {row['hit']}: expected {expected}, got {found}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="list the misses on the tuning sites")
    options = parser.parse_args()
    tavily = options.data / "responses" / "tavily.jsonl"
    rows: dict[str, Counter[str]] = {}
    for line, record in enumerate(records(tavily), 1):
        is_taken = bool(served(tavily, line).priced)
        rows.setdefault(record["topic"], Counter()).update({"searches": 1, "taken for shopping or lodging": is_taken})
    for part in "tuning", "held-out":
        rows[f"{part} sites"] = score_hits(options.data, LABELS / f"{part}.csv", options.show and part == "tuning")
    for name, counts in rows.items():
        print(f"{name}: " + ", ".join(f"{count:d} {what}" for what, count in counts.items()))


if __name__ == "__main__":
    main()
