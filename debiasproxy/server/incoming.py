"""What a route is given: the request, and the parts of the running server."""

import time
from dataclasses import dataclass, field, replace

from aiohttp import web

from debiasproxy.errors import DebiasProxyError, RequestError
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.model.hits import Results
from debiasproxy.search.page_reader import PageReader
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.services import Services
from debiasproxy.search.sessions import Sessions
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.inspector.history import History
from debiasproxy.server.process.limits import RequestSlot
from debiasproxy.server.telemetry.event_log import EventLog
from debiasproxy.server.telemetry.metrics import Metrics
from debiasproxy.server.telemetry.raw_searches import RawSearches


@dataclass(slots=True)
class Incoming:
    """One HTTP request to the proxy."""

    http: web.BaseRequest
    options: BaseUrlOptions
    stats: RequestStats
    slot: RequestSlot
    started: float = field(default_factory=time.perf_counter)


@dataclass(frozen=True, slots=True)
class Server:
    """The parts that all requests share."""

    services: Services
    sessions: Sessions
    page_reader: PageReader
    event_log: EventLog
    metrics: Metrics
    raw_searches: RawSearches | None = None
    """Set if there is a recording or an inspector."""
    history: History | None = None
    """Set if there is an inspector."""

    def prepare_to_record(self, incoming: Incoming, request: ProviderRequest) -> None:
        """Has a search keep what `record_search` will need, if anything records it."""
        request.originals = [] if self.raw_searches else None
        request.is_recorded = (
            bool(self.raw_searches) or self.event_log.is_on or self.sessions.keeps(incoming.stats.session)
        )

    async def record_search(
        self, incoming: Incoming, request: ProviderRequest, found: list[Results], error: BaseException | None = None
    ) -> None:
        """Notes what a search showed, before its answer is sent. A failed search is noted too, with no hits."""
        if request.is_recorded:
            stats = incoming.stats
            stats.seconds = time.perf_counter() - incoming.started
            searches = [results for results in found if results.is_search and stats.status == 200]
            self.event_log.record_search(searches, stats)
            await self.sessions.record_search(request, searches, stats)
            if self.raw_searches:
                status = error.status if isinstance(error, RequestError) else stats.status
                reason = str(error) if isinstance(error, DebiasProxyError) else stats.error
                await self.raw_searches.keep(request, searches, replace(stats, status=status, error=reason))
