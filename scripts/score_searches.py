"""How often a recorded Tavily search gets price lines, by the topic that it is labelled with.

python scripts/score_searches.py ../shared/data/responses/tavily.jsonl [--show]
"""

import json
import sys
from collections import Counter
from pathlib import Path

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context
from debiasproxy.stages.prices import read_prices

context = Context(BUILT_IN["full"], load_rules(), LinkMinter(b"", ""))
topics: dict[str, Counter[str]] = {}
for record in map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()):
    results = read_results(record["response"], PROVIDERS["tavily"].endpoints[record["endpoint"]], record["query"], {})
    read_prices(results, context)
    topics.setdefault(record["topic"], Counter()).update(
        {
            "searches": 1,
            "with price lines": bool(results.priced),
            "their hits": len(results.priced),
            "priced from the response": sum(hit.price is not None for hit in results.priced),
            "to fetch": sum(hit.price_wanted is not None for hit in results.priced),
        }
    )
    if "--show" in sys.argv and bool(results.priced) != (record["topic"] in ("shopping", "accommodation")):
        print(f"{record['topic']}, {'with' if results.priced else 'without'} price lines: {record['query']}")
for topic, counts in sorted(topics.items()):
    print(f"{topic}: " + ", ".join(f"{count:d} {name}" for name, count in counts.items()))
