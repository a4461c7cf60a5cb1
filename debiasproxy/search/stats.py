"""The figures of one request, for its log line and the metrics."""

from dataclasses import dataclass

from debiasproxy.model.hits import Hit, Results


@dataclass(slots=True)
class RequestStats:
    """The figures of one request.

    `route`, `provider` and `profile` only ever hold names that the proxy knows, since a raw path may carry a key.
    """

    method: str = ""
    route: str = "other"
    provider: str = ""
    profile: str = ""
    split: str = ""
    """The split profile that the caller asked for, of which `profile` is an arm."""
    status: int = 0
    seconds: float = 0
    upstream_seconds: float = 0
    store_seconds: float = 0
    """The wait for links to be saved."""
    session: str = ""
    query: str = ""
    """Empty unless `log_queries` is set."""
    hits: int = 0
    blocked: int = 0
    links: int = 0
    prices_found: int = 0
    prices_unknown: int = 0
    restating: dict[str, int] | None = None
    """How many hits were restated (`accepted`), and how many were not, by the reason."""
    restating_seconds: float = 0
    site_filters: int = 0
    unresolved: int = 0
    refused: int = 0
    store_errors: int = 0
    error: str = ""

    def count_hits(self, found: list[Results], priced: list[Hit]) -> None:
        hits = [hit for results in found for hit in results.hits if hit.is_result]
        self.hits += len(hits)
        self.blocked += len([hit for hit in hits if hit.is_removed])
        self.site_filters += len({hit.site.domain for hit in hits if hit.is_named})
        with_price = len([hit for hit in priced if hit.price is not None])
        self.prices_found += with_price
        self.prices_unknown += len(priced) - with_price

    def note_store_error(self, error: Exception) -> None:
        self.error, self.store_errors = str(error), 1
