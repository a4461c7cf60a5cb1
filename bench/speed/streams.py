"""Shows that a stream takes time in proportion to its length, whatever makes it wait."""

import asyncio
import sys
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any

from debiasproxy import Debiaser
from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import built_in_rules
from debiasproxy.search.stream import masked_events
from debiasproxy.stages.context import Context
from debiasproxy.text.sse import json_event

from .figures import number, table

PIECES = 4000, 40_000
MOST_GROWTH = 20
"""At ten times the length. Quadratic time would give 100."""
_HIT = {"url": "https://www.kettlery.com/steel", "title": "Steel kettle | Kettlery"}
_LINE = "total = price + shipping\n"


def mask_stream(start: str, piece: str, count: int, *, sources_last: bool = False) -> None:
    context = Context(BUILT_IN["mask"], built_in_rules(), LinkMinter(b"streams", "http://127.0.0.1"))
    first, other = (json_event({"choices": [{"delta": {"content": text}}]}) for text in (start, piece))
    events = [first, *[other] * count]
    events.insert(len(events) * sources_last, json_event({"choices": [{"delta": {"sources": [_HIT]}}]}))

    async def edit(document: dict[str, Any], learnt: Any) -> bool:
        results = read_results(document, PROVIDERS["tavily"].endpoints["/research"], "kettle", {})
        results.earlier = learnt
        run_pipeline(results, context)
        return any(hit.is_result for hit in results.hits)

    async def arriving() -> AsyncIterator[bytes]:
        for event in events:
            yield event

    async def consume() -> None:
        async for _ in masked_events(arriving(), edit):
            pass

    asyncio.run(consume())


def cases(debiaser: Debiaser) -> Iterator[tuple[str, Callable[[int], None]]]:
    link = debiaser.mask([_HIT]).results[0]["url"]

    def reveal_stream(start: str, piece: str, count: int) -> None:
        deque(debiaser.reveal_stream([start, *[piece] * count], names=True), 0)

    yield "masking, an open code fence", partial(mask_stream, "```\n", _LINE)
    yield "masking, no break", partial(mask_stream, "A", " kettle,")
    yield "masking, sources last", partial(mask_stream, "A\n", _LINE, sources_last=True)
    yield "masking, open JSON", partial(mask_stream, '{"lines": [', '"a kettle",\n')
    yield "revealing names, an open code fence", partial(reveal_stream, f"{link} on this site\n```\n", _LINE)
    yield "revealing names, no placeholder has a link", partial(reveal_stream, "", "this site, ")


def _cpu_seconds(work: Callable[[int], None], count: int) -> float:
    start = time.process_time()
    work(count)
    return time.process_time() - start


def main() -> int:
    rows = [["stream", *(f"CPU s at {count:,} pieces" for count in PIECES), "growth", "verdict"]]
    with tempfile.TemporaryDirectory() as folder, Debiaser(store=f"{folder}/links.db", page_fetch=False) as debiaser:
        for name, work in cases(debiaser):
            work(10)  # compiles what it needs
            small, large = (_cpu_seconds(work, count) for count in PIECES)
            verdict = "met" if large <= MOST_GROWTH * small else "missed"
            rows.append([name, number(small), number(large), number(large / small), verdict])
    print(f"# Long streams\n\n{table(rows)}")
    return any(row[-1] == "missed" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
