"""Prometheus metrics, summed over the workers where there are several."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from debiasproxy.server.record import Record

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 30, 120)
_TOTALS = {
    "hits": "Results received from the search API",
    "blocked": "Results removed by a block rule",
    "links": "Masked links sent",
    "prices_found": "Hits sent with a price",
    "prices_unknown": "Hits of shopping and lodging searches sent with none",
    "site_filters": "Choices of site in requests: site: terms and domain lists",
    "unresolved": "Masked links presented that the store did not know",
}


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        labels = ("provider", "route", "profile")
        self._requests = Counter("debiasproxy_requests", "Requests answered", (*labels, "status"), registry=registry)
        self._seconds = Histogram(
            "debiasproxy_request_seconds", "Time to answer", labels, buckets=_BUCKETS, registry=registry
        )
        self._upstream_seconds = Histogram(
            "debiasproxy_upstream_seconds", "Wait for the search API", labels, buckets=_BUCKETS, registry=registry
        )
        self._price_lookups = Counter(
            "debiasproxy_price_lookups", "Steps taken to find a missing price", ["outcome"], registry=registry
        )
        self._totals = {
            name: Counter(f"debiasproxy_{name}", meaning, labels, registry=registry)
            for name, meaning in _TOTALS.items()
        }

    def count_price_lookup(self, outcome: str) -> None:
        self._price_lookups.labels(outcome).inc()

    def count(self, record: Record) -> None:
        labels = record.provider, record.route, record.profile
        self._requests.labels(*labels, record.status).inc()
        self._seconds.labels(*labels).observe(record.seconds)
        if record.upstream_seconds:
            self._upstream_seconds.labels(*labels).observe(record.upstream_seconds)
        for name, counter in self._totals.items():
            if amount := getattr(record, name):
                counter.labels(*labels).inc(amount)

    def render(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
