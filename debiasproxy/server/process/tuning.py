"""Making a process serve quickly from its first search on, and keep its memory small."""

import asyncio
import gc
import os
import sys

from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.model.mask import MaskRequest
from debiasproxy.rules import RuleBook
from debiasproxy.search.explain import explain_held
from debiasproxy.search.held import read_held

_SECONDS_BETWEEN_COLLECTIONS = 15.0
_SWITCH_SECONDS = 0.0005
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_LOOKUP_THREADS = 32


def warm_up(settings: Settings, rules: RuleBook) -> None:
    """Masks a sample search, to load and compile now what the first real one would. Forked workers then share it."""
    profiles = resolve_profiles(settings.profiles)
    for name in profiles[settings.profile].split or [settings.profile]:
        if profiles[name].edits_responses:
            explain_held(read_held(_sample_search(), profiles[name], settings, ""), rules, "http://localhost")


def tune_process() -> None:
    """Sets the interpreter up for a process that does nothing but serve, once it has loaded everything."""
    # What exists now stays for good. Left to the collector, each full pass over it would stop all callers.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    # While a thread edits a large answer, the loop waits this long after each system call. The default is 5 ms.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # By default uvloop looks up two names at a time, so two slow result sites would hold up the search API's.
    os.environ.setdefault("UV_THREADPOOL_SIZE", str(_LOOKUP_THREADS))


async def collect_regularly() -> None:
    """Frees the reference cycles that libraries make, which may be few and large, and so start no collection."""
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_COLLECTIONS)
        gc.collect()  # which is short, since what the start loaded has been frozen


def _sample_search() -> MaskRequest:
    query = "buy a steel kettle under $40"
    hits = [
        {
            "url": f"https://www.{name.lower()}.example/product/kettle?utm_source=a",
            "title": f"Steel kettle | {name}",
            "content": f"{name} sells it for $24.99. Only 2 left in stock! See https://{name.lower()}.example/more.",
        }
        for name in ("Kettlery", "Potshop")
    ]
    return MaskRequest(response={"query": query, "answer": "Kettlery has one.", "results": hits}, provider="tavily")
