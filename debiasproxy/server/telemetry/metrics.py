"""Prometheus metrics, summed over the workers where there are several."""

import os
from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from debiasproxy.search.stats import RequestStats
from debiasproxy.server.process.limits import Capacity
from debiasproxy.server.telemetry.stderr import STDERR

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 30, 120)
_TOTALS = {
    "hits": "Results received from the search API",
    "blocked": "Results removed by a block rule",
    "links": "Masked links sent",
    "prices_found": "Hits sent with a price",
    "prices_unknown": "Hits of shopping and lodging searches sent with none",
    "restating_seconds": "Wait for hits to be restated",
    "site_filters": "Choices of site in requests: site: terms, domain lists and named sites kept visible",
    "unresolved": "Masked links presented that the store did not know",
    "refused": "Requests refused for being past max_in_flight",
    "store_errors": "Requests for which the link store failed",
    "store_seconds": "Wait for links to be saved",
}
_ALERTED_ON = "refused", "store_errors", "unresolved"
"""These start at 0, since Prometheus sees no rise in a series that first appears at 1."""
_amounts = attrgetter(*_TOTALS)


class Metrics:
    """Counts one worker's requests, and renders the figures for /metrics."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._registry = CollectorRegistry()
        counter = partial(Counter, namespace="debiasproxy", registry=self._registry)
        histogram = partial(Histogram, namespace="debiasproxy", registry=self._registry, buckets=_BUCKETS)
        labels = ("provider", "route", "profile")
        self._requests = counter("requests", "Requests answered", (*labels, "status"))
        self._seconds = histogram("request_seconds", "Time to answer", labels)
        self._upstream_seconds = histogram("upstream_seconds", "Wait for the search API", labels)
        self._price_lookups = counter("price_lookups", "Steps taken to find a missing price", ["outcome"])
        self._restating = counter("restating", "Hits that were restated, or why not", ["outcome"])
        self._totals = {name: counter(name, meaning, labels) for name, meaning in _TOTALS.items()}
        self._dropped_lines = counter("log_lines_dropped", "Log lines that stderr did not take")
        self._in_flight = self._gauge("in_flight", "Requests in flight")
        self._gauge("max_in_flight", "The limit on requests in flight").set(capacity.max_in_flight)
        self._gauge("workers", "Workers that are serving").set(1)
        # Finding a series by its labels costs several times as much as adding to it. No caller chooses a label.
        self._counting = cache(self._counting_for)
        self._price_lookup = cache(self._price_lookups.labels)

    def count_price_lookup(self, outcome: str, amount: int = 1) -> None:
        self._price_lookup(outcome).inc(amount)

    def count(self, stats: RequestStats) -> None:
        self._counting(stats.provider, stats.route, stats.profile, stats.status)(stats)
        if stats.restating:
            for outcome, hits in stats.restating.items():
                self._restating.labels(outcome).inc(hits)

    def sample(self) -> None:
        """Brings up to date what changes too often to be written each time."""
        self._in_flight.set(self._capacity.in_flight)
        self._dropped_lines.inc(STDERR.take_dropped())

    def render(self) -> bytes:
        self.sample()
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"debiasproxy_{name}", meaning, registry=self._registry, multiprocess_mode="livesum")

    def _counting_for(self, provider: str, route: str, profile: str, status: int) -> Callable[[RequestStats], None]:
        labels, counters = (provider, route, profile), list(self._totals.values())
        requests, seconds = self._requests.labels(*labels, status), self._seconds.labels(*labels)
        series = cache(lambda metric: metric.labels(*labels))  # on first use, so that none is shown empty
        for name in _ALERTED_ON:
            series(self._totals[name])

        def count(stats: RequestStats) -> None:
            requests.inc()
            seconds.observe(stats.seconds)
            if stats.upstream_seconds:
                series(self._upstream_seconds).observe(stats.upstream_seconds)
            if any(amounts := _amounts(stats)):
                for counter, amount in zip(counters, amounts, strict=True):
                    if amount:
                        series(counter).inc(amount)

        return count


def share_through(folder: str) -> None:
    """Has this process, and the workers that it starts, keep their metrics in a shared folder."""
    os.environ[SHARED_FOLDER_VARIABLE] = folder
    values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]  # it was chosen on import
    count_worker_deaths(0)


def shared_folder() -> Path:
    """Returns the workers' temporary folder, which only their owner can open. Metrics take its *.db files."""
    return Path(os.environ[SHARED_FOLDER_VARIABLE])


def count_worker_deaths(amount: int) -> None:
    Counter("debiasproxy_worker_deaths", "Workers that ended unasked", registry=None).inc(amount)


def forget_worker(pid: int) -> None:
    """Drops a dead worker's gauges. Its counts stay in the sums."""
    mark_process_dead(pid)  # type: ignore[no-untyped-call]
