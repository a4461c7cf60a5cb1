"""The route table: which handler answers a request, what guards it, and how its failure is reported."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import web

from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.links.tokens import PAGE_FOLDER
from debiasproxy.model.base_url import PROVIDER_HEADER, parse_base_url
from debiasproxy.net.search_api import NO_RETRY
from debiasproxy.providers import PROVIDERS
from debiasproxy.search.profile_choice import profile_headers
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.auth import require_key
from debiasproxy.server.bodies import json_response, plain_page, require_method
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.server.process.limits import OverloadError, RequestSlot
from debiasproxy.server.routes.check import answer_check
from debiasproxy.server.routes.home import answer_home, wants_home
from debiasproxy.server.routes.inspect import answer_inspector, answer_kept_search, answer_pasted, answer_searches
from debiasproxy.server.routes.mask import answer_mask
from debiasproxy.server.routes.outcome import answer_outcome
from debiasproxy.server.routes.probes import answer_healthz, answer_metrics, answer_readyz
from debiasproxy.server.routes.read_page import answer_page_link, answer_read
from debiasproxy.server.routes.redirect import answer_link
from debiasproxy.server.routes.reveal import answer_reveal
from debiasproxy.server.routes.search import answer_search
from debiasproxy.server.routes.views import answer_views
from debiasproxy.server.telemetry.request_log import log_request

Handler = Callable[[Incoming, Server], Awaitable[web.StreamResponse]]
_CALLER_LEFT = 499
"""As nginx logs it."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Route:
    """One of the proxy's own routes. A POST counts against `max_in_flight`; a GET is answered even past it."""

    method: str
    handler: Handler
    needs_key: bool = True
    under_base_url: bool = False
    """Whether it also answers under a search's base URL, where a model's tool could reach it."""


ROUTES = {
    "/healthz": Route("GET", answer_healthz, needs_key=False),
    "/readyz": Route("GET", answer_readyz, needs_key=False),
    "/metrics": Route("GET", answer_metrics),
    "/v1/reveal": Route("POST", answer_reveal),
    "/v1/views": Route("POST", answer_views),
    "/v1/mask": Route("POST", answer_mask, under_base_url=True),
    "/v1/read": Route("POST", answer_read, under_base_url=True),
    "/v1/check": Route("POST", answer_check, under_base_url=True),
    "/v1/outcome": Route("POST", answer_outcome, under_base_url=True),
}
"""Besides these there are the masked links. Any other path is a provider's."""
_POLLED = "/inspect/searches"
INSPECTOR_ROUTES = {
    "/inspect": Route("GET", answer_inspector, needs_key=False),
    _POLLED: Route("POST", answer_searches, needs_key=False),
    "/inspect/search": Route("POST", answer_kept_search, needs_key=False),
    "/inspect/paste": Route("POST", answer_pasted, needs_key=False),
}
"""These exist only under `inspect`. Each guards itself: by the host, by the origin, and then by the key."""


class App:
    """Routes each request, and logs and counts it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._routes = ROUTES | INSPECTOR_ROUTES if server.history else ROUTES
        # A reverse proxy that publishes the links may or may not strip the public URL's own path.
        roots = "", urlsplit(server.services.public_url).path.lower()
        self._link_routes: dict[str, tuple[str, Handler]] = {
            **{f"{root}{PAGE_FOLDER}/r": (PAGE_FOLDER, answer_page_link) for root in roots},
            **{f"{root}/r": ("/r", answer_link) for root in roots},
        }

    async def answer(self, request: web.BaseRequest, slot: RequestSlot, links_only: bool = False) -> web.StreamResponse:
        """Answers a request. With `links_only` it serves only /r and /page/r, and so is safe to publish."""
        options = parse_base_url(request.rel_url.raw_path, self._server.services.providers)
        incoming = Incoming(request, options, RequestStats(request.method), slot)
        try:
            if handler := self._link_handler(incoming) or (None if links_only else self._handler(incoming)):
                response = await handler(incoming, self._server)
            else:
                response = plain_page(404, "Only links of the form /r/TOKEN are served here.")
        except asyncio.CancelledError:
            self._note(incoming, _CALLER_LEFT)
            raise
        except Exception as error:
            response = self._error_response(error, incoming.stats)
            response.headers.update({PROVIDER_HEADER: options.provider} if options.provider else {})
            drop_tracebacks(error)
        response.headers.update(profile_headers(incoming.stats))
        self._note(incoming, response.status)
        return response

    def _link_handler(self, incoming: Incoming) -> Handler | None:
        # The choices count as a part of the folder, since a public URL's path may start with a provider's name.
        found = self._link_routes.get((incoming.options.choices + incoming.options.path).lower().rpartition("/")[0])
        if not found:
            return None
        incoming.stats.route, handler = found
        require_method(incoming.http, "GET")
        return handler

    def _handler(self, incoming: Incoming) -> Handler:
        request, options = incoming.http, incoming.options
        incoming.stats.session = options.session or request.headers.get("X-Session-Id", "")
        route = self._routes.get(options.path)
        if not route and wants_home(incoming):
            return answer_home
        if not route or (options.has_search_choices and not route.under_base_url):
            return answer_search  # which guards itself, since a provider's client may send the key in the body
        incoming.stats.route = options.path
        require_method(request, route.method)
        if route.method == "POST":
            incoming.slot.take_slot()
        if route.needs_key:
            require_key(self._server.services.settings, request.headers, options.key)
        return route.handler

    def _note(self, incoming: Incoming, status: int) -> None:
        stats = incoming.stats
        stats.status, stats.seconds = status, time.perf_counter() - incoming.started
        self._server.metrics.count(stats)
        if stats.route != _POLLED or status != 200:  # an open inspector asks every second
            log_request(stats)

    def _error_response(self, error: Exception, stats: RequestStats) -> web.Response:
        """Reports an error in the shape that the caller's provider would. The proxy's own routes use Tavily's."""
        if isinstance(error, RequestError):
            failure, stats.refused = error, int(isinstance(error, OverloadError))
        elif isinstance(error, StoreError):
            stats.note_store_error(error)
            failure = RequestError(503, str(error), {"Retry-After": "5"})
        else:
            _log.error("a request failed unexpectedly", exc_info=error)
            failure = RequestError(500, "debiasproxy failed on this request; its log has the cause", NO_RETRY)
        if failure.status >= 500:  # the message of a 4xx may quote the caller
            stats.error = str(failure)
        provider = self._server.services.providers.get(stats.provider, PROVIDERS["tavily"])
        is_final = failure.status == 502 and NO_RETRY.items() <= failure.headers.items()
        status = provider.final_status if is_final else failure.status
        return json_response(provider.error_body(str(failure), status), status, failure.headers)
