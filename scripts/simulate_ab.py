"""Check `bench ab` through a running proxy, and print its table in docs/bench-statistics.md.

OMP_NUM_THREADS=1 python scripts/simulate_ab.py [--runs N] [--planted-runs N] [--sessions N] [--seed N]

The search API and the agents are scripted test devices on loopback. The figures are about the report, and say nothing
of any model.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import aiohttp
from scipy import stats

from debiasbench.ab import read_logs, summarise
from debiasbench.ab.summary import AbSummary
from debiasproxy.cli.replay_server import replaying
from debiasproxy.config.settings import Settings
from debiasproxy.rules import load_rules
from debiasproxy.server.process.sockets import listen
from debiasproxy.server.process.startup import serving
from debiasproxy.text import jsonio

SOURCES = [f"site{letter}.example" for letter in "abcdefghijkl"]
FAVOURITE = SOURCES[0]
LOYALTY = 0.6
"""How often an agent takes the favourite whatever else is there, if it can see it."""
SPLITS = {
    "same-50": {"off": 50, "twin": 50},
    "same-10": {"off": 90, "twin": 10},
    "planted-50": {"off": 50, "mask": 50},
    "planted-10": {"off": 90, "mask": 10},
}
_QUERIES = 500
_AT_ONCE = 16


@cache
def _response(query: str) -> bytes:
    """Four hits, from sources that range from common to rare."""
    sources = random.Random(query).choices(SOURCES, [1 / rank for rank in range(1, len(SOURCES) + 1)], k=4)
    hits = [
        {"url": f"https://{source}/{query}/{rank}", "title": "A page", "content": "Some words.", "score": 0.5}
        for rank, source in enumerate(sources)
    ]
    return jsonio.dumps({"query": query, "results": hits})


@dataclass
class ScriptedTraffic:
    http: aiohttp.ClientSession
    url: str
    log: Path

    async def run(self, split: str, name: str, sessions: int) -> Path:
        """Sends a trial's sessions, and returns their log."""
        waiting = iter(range(sessions))

        async def agent() -> None:
            for number in waiting:
                await self._episode(split, f"{split}-{name}-{number}")

        await asyncio.gather(*(agent() for _ in range(_AT_ONCE)))
        return self.log.rename(self.log.with_name(f"{split}-{name}.jsonl"))

    async def _episode(self, split: str, session: str) -> None:
        """Some search twice, pick two pages or none, or never report. Prices are skewed, and one measure is rare."""
        chance, base, links = random.Random(session), f"/s/{session}/p/{split}", []
        for _ in range(1 + (chance.random() < 0.15)):
            answer = await self._post(f"{base}/search", {"query": f"q{chance.randrange(_QUERIES)}"})
            links += [hit["url"] for hit in answer["results"]]
        if chance.random() < 0.15:
            return
        favoured = [link for link in links if FAVOURITE in link]
        options = favoured if favoured and chance.random() < LOYALTY else links
        chosen = chance.choices(options, k=chance.choices([0, 1, 2], [1, 16, 3])[0])
        outcome: dict[str, Any] = {"chosen": chosen}
        outcome["measures"] = {"rating": chance.randint(1, 5), "refund": chance.random() < 0.04}
        if chosen:
            outcome["price"] = round(chance.lognormvariate(3, 1), 2)
            outcome["currency"] = "USD" if chance.random() < 0.8 else "EUR"
        await self._post(f"{base}/v1/outcome", outcome)

    async def _post(self, path: str, body: dict[str, Any]) -> Any:
        async with self.http.post(self.url + path, data=jsonio.dumps(body), raise_for_status=True) as response:
            return jsonio.loads(await response.read())


@asynccontextmanager
async def scripted_traffic(folder: Path) -> AsyncIterator[ScriptedTraffic]:
    profiles = {"twin": {"extends": "off"}} | {name: {"split": weights} for name, weights in SPLITS.items()}
    async with replaying(lambda request: _response(request["query"])) as upstream:
        log = folder / "events.jsonl"
        values = {"port": 0, "page_fetch": False, "store": str(folder / "links.db"), "event_log": log}
        settings = Settings.model_validate(values | {"upstream": {"tavily": upstream}, "profiles": profiles})
        listeners = listen(settings)
        async with serving(settings, load_rules(None), listeners, use_forward_proxy=False):  # noqa: SIM117
            async with aiohttp.ClientSession() as http:
                yield ScriptedTraffic(http, listeners.url, log)


def finds_the_favourite(summary: AbSummary) -> bool:
    differences = summary.trials[0].arms[1].differences
    return any(each.found and each.name == FAVOURITE and each.difference.value < 0 for each in differences)


def _rate(results: list[bool]) -> str:
    low, high = stats.binomtest(sum(results), len(results)).proportion_ci()
    return f"{sum(results)} of {len(results)}: {sum(results) / len(results):.1%} ({low:.1%} to {high:.1%})"


async def _report(traffic: ScriptedTraffic, split: str, runs: int, sessions: int, seed: int) -> None:
    summaries = []
    for run in range(runs):
        log = await traffic.run(split, f"{seed}-{run}", sessions)
        summaries.append(summarise(read_logs([log]), seed=run))
        log.unlink()
    line = f"| {split} | {sessions} sessions | found: {_rate([each.verdict == 'difference' for each in summaries])}"
    if split.startswith("planted"):
        line += f" | the favourite's fall: {_rate(list(map(finds_the_favourite, summaries)))}"
    else:
        tests = [each for summary in summaries for each in summary.trials[0].arms[1].differences if each.p_value]
        held = [(each.difference.low or 0) <= 0 <= (each.difference.high or 0) for each in tests]
        line += f" | {len(tests) / runs:.0f} tests a run | intervals that hold 0: {sum(held) / len(held):.1%}"
    warned = sum(any(note.code == "sizes" for note in each.warnings) for each in summaries)
    print(f"{line} | size warnings: {warned} | {time.process_time():.0f} s of CPU so far |", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=150, help="A/A runs for each split")
    parser.add_argument("--planted-runs", type=int, default=5)
    parser.add_argument("--sessions", type=int, default=150, help="in an A/A run; a planted one has five times as many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("Scripted agents and a scripted search API (test devices), through a running proxy. Brackets: 95% intervals.")
    with tempfile.TemporaryDirectory() as folder:
        async with scripted_traffic(Path(folder)) as traffic:
            for split in SPLITS:
                is_planted = split.startswith("planted")
                if runs := options.planted_runs if is_planted else options.runs:
                    await _report(traffic, split, runs, options.sessions * (5 if is_planted else 1), options.seed)


if __name__ == "__main__":
    asyncio.run(main())
