"""Making a process ready to serve quickly from its first search on."""

import gc
import os
import sys

from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import RuleBook
from debiasproxy.stages.context import Context

_SWITCH_SECONDS = 0.0005
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_LOOKUP_THREADS = 32


def warm_up(settings: Settings, rules: RuleBook) -> None:
    """Pays now for what the first search would load or compile. Forked workers then share it."""
    profiles = resolve_profiles(settings.profiles)
    for name in profiles[settings.profile].split or [settings.profile]:
        if profiles[name].edits_responses:
            _rehearse(Context(profiles[name], rules, LinkMinter(b"", "http://localhost")))


def tune_process() -> None:
    """For a process that does nothing but serve, once it has loaded everything."""
    # What exists now stays for good. Left to the collector, each full pass over it would stop all callers.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    # While a thread edits a large answer, the loop waits this long after each system call. The default is 5 ms.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # By default uvloop looks up two names at a time, so two slow result sites would hold up the search API's.
    os.environ.setdefault("UV_THREADPOOL_SIZE", str(_LOOKUP_THREADS))


def _rehearse(context: Context) -> None:
    query = "buy a steel kettle under $40"
    hits = [
        {
            "url": f"https://www.{name.lower()}.example/product/kettle?utm_source=a",
            "title": f"Steel kettle | {name}",
            "content": f"{name} sells it for $24.99. Only 2 left in stock! See https://{name.lower()}.example/more.",
        }
        for name in ("Kettlery", "Potshop")
    ]
    document = {"query": query, "answer": "Kettlery has one.", "results": hits}
    run_pipeline(read_results(document, PROVIDERS["tavily"].endpoints["/search"], query, {}), context)
