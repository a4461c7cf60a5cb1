"""One subject's turn in a round: it is started afresh, and checked and measured on each workload."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from .caller import Answer, Caller
from .checks import check_answer, check_growth, check_links
from .errors import BenchmarkError
from .processes import Server
from .recorded import HITS
from .rig import Rig
from .stores import Store
from .subjects import Subject
from .workloads import Case, new_word
from .wrk import run_wrk

Figures = dict[str, float]
Turn = dict[str, Figures]
"""By workload, and under "process" those that belong to none."""
_CLICKED_ANSWERS = 20


@dataclass(frozen=True, slots=True)
class Plan:
    workloads: Mapping[str, Sequence[Case]]
    seconds: int
    connections: int
    peers: Mapping[str, Path]
    filled: Mapping[str, str]
    """A filled store's location, by its kind."""
    compiled: Path | None = None
    """The folder with the compiled build."""


def take_turn(subject: Subject, rig: Rig, plan: Plan) -> Turn:
    names = [name for name in subject.workloads if name in plan.workloads]
    turn: Turn = {}
    with ExitStack() as stack:
        filled = plan.filled[subject.store] if subject.is_filled else None
        store = stack.enter_context(rig.store(subject.store, filled)) if subject.store else None
        with ExitStack() as running:
            trial = _Trial(subject, rig, plan, _start(subject, rig, plan, store, running), store)
            with closing(Caller(trial.server.port)) as caller:
                trial.ask(caller, plan.workloads[names[0]][0])
            turn["process"] = {"start_seconds": time.perf_counter() - trial.server.started}
            if store and filled:
                turn["process"]["links_at_start"] = store.size()
            for name in names:
                if name == "prices" and store:
                    # With page fetching off, this is the proxy's own way to a price. Other workloads go without it.
                    running.close()
                    server = rig.debiasproxy(subject.profile, store, extract_urls_per_day=1_000_000)
                    trial = _Trial(subject, rig, plan, running.enter_context(closing(server)), store)
                turn[name] = trial.measure(name)
                if name == "new":
                    turn["process"]["single_p50_ms"] = trial.single_caller(name)
    rig.refuse_strays()
    return turn


def _start(subject: Subject, rig: Rig, plan: Plan, store: Store | None, stack: ExitStack) -> Server:
    if subject.name == "upstream":
        return rig.upstream
    if store:
        code = plan.compiled if subject.is_compiled and plan.compiled else rig.code
        return stack.enter_context(closing(replace(rig, code=code).debiasproxy(subject.profile, store)))
    starters: dict[str, Callable[[], Server]] = {
        "nginx": rig.nginx,
        "aiohttp": rig.aiohttp,
        "mitmproxy": lambda: rig.mitmproxy(plan.peers["mitmproxy"]),
        "litellm": lambda: rig.litellm(plan.peers["litellm"]),
    }
    return stack.enter_context(closing(starters[subject.name]()))


@dataclass(frozen=True, slots=True)
class _Trial:
    subject: Subject
    rig: Rig
    plan: Plan
    server: Server
    store: Store | None

    def ask(self, caller: Caller, case: Case) -> tuple[bytes, Answer]:
        word = new_word()
        sent, answer = case.answer(word), caller.send(self.subject.path, case.request(word))
        try:
            check_answer(self.subject.job, sent, answer)
        except BenchmarkError as error:
            raise BenchmarkError(f"{error} (case {case.name})") from None
        return sent, answer

    def measure(self, workload: str) -> Figures:
        subject, cases, store = self.subject, self.plan.workloads[workload], self.store
        with closing(Caller(self.server.port)) as caller:
            # For a masker, this also stores every repeated URL, and fills the cache of prices.
            before = [self.ask(caller, case) for case in (cases if subject.masks else cases[:_CLICKED_ANSWERS])]
            during: list[tuple[bytes, Answer]] = []
            start = self._meters(caller) | self._clocks()
            load = run_wrk(
                self.server.url + subject.path,
                self.rig.bodies(workload),
                connections=self.plan.connections,
                seconds=self.plan.seconds * subject.patience,
                core=self.rig.cores.load,
                meanwhile=lambda: during.append(self.ask(caller, random.choice(cases))),
            )
            answers = load.requests + len(during)
            last = self.ask(caller, cases[0])  # it queues behind the requests that wrk left under way
            clocks = self._clocks()  # before the other meters, since counting a large store takes seconds
            used = {name: value - start[name] for name, value in (self._meters(caller) | clocks).items()}
            figures = {
                "requests_per_second": answers / load.seconds,
                "p50_ms": load.p50_ms,
                "p99_ms": load.p99_ms,
                "cpu_ms": 1000 * used["cpu"] / used["searches"],
                "busy": used["cpu"] / used["time"],
                "resident_mb": self.server.resident_megabytes(),
                "answers_checked": len(before) + len(during) + 1,
            }
            if used["searches"] < answers:
                raise BenchmarkError("some answers did not come from the upstream")
            if store and store.is_redis:
                figures["redis_cpu_ms"] = 1000 * used["store_cpu"] / used["searches"]
            if subject.masks:
                check_growth(int(used["links"]), answers, HITS, are_urls_new=workload.startswith("new"))
                figures["links_per_request"] = used["links"] / used["searches"]
                for sent, answer in *before[:_CLICKED_ANSWERS], *during, last:
                    check_links(subject.job, sent, answer, caller)
            if store and workload == "prices":
                figures["cached_prices_per_request"] = used["cached_prices"] / used["searches"]
                if used["extracts"] or not used["cached_prices"]:
                    raise BenchmarkError("the prices did not come from the cache")
        return figures

    def _meters(self, caller: Caller) -> dict[str, float]:
        meters: Figures = {"searches": self.rig.served("searches"), "extracts": self.rig.served("extracts")}
        if store := self.store:
            meters |= {"store_cpu": store.cpu_seconds(), "links": store.size(), "cached_prices": _cached_prices(caller)}
        return meters

    def _clocks(self) -> dict[str, float]:
        return {"cpu": self.server.cpu_seconds(), "time": time.perf_counter()}

    def single_caller(self, workload: str) -> float:
        url, seconds = self.server.url + self.subject.path, max(self.plan.seconds // 2, 1)
        return run_wrk(url, self.rig.bodies(workload), connections=1, seconds=seconds, core=self.rig.cores.load).p50_ms


def _cached_prices(caller: Caller) -> float:
    return sum(
        sample.value
        for family in text_string_to_metric_families(caller.send("/metrics").body.decode())
        for sample in family.samples
        if sample.name == "debiasproxy_price_lookups_total" and sample.labels["outcome"] == "cached"
    )
