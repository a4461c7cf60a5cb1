"""The routes. Handlers only read the request and choose; the work is done elsewhere."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from urllib.parse import urlsplit

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from debiasproxy.errors import RequestError, StoreError
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.tokens import PAGE_FOLDER, tokens_in
from debiasproxy.model.base_url import BaseUrlOptions, parse_base_url
from debiasproxy.providers import PROVIDERS
from debiasproxy.search.profile_choice import profile_headers
from debiasproxy.search.service import Relay
from debiasproxy.search.stats import RequestStats, log_request
from debiasproxy.search.threads import executor_for_size
from debiasproxy.server.bodies import json_response, parse_object, read_body, require_method
from debiasproxy.server.process.garbage import drop_tracebacks
from debiasproxy.server.process.limits import OverloadError, RequestSlot
from debiasproxy.server.routes.redirect import plain_page, redirect
from debiasproxy.server.routes.search import Searches
from debiasproxy.server.routes.views import answer_views
from debiasproxy.server.telemetry.metrics import Metrics
from debiasproxy.server.witness import Witness

Handler = Callable[[web.BaseRequest, BaseUrlOptions, RequestStats], Awaitable[web.StreamResponse]]
_CALLER_LEFT = 499
"""As nginx logs it."""
_ALWAYS_ANSWERED = ("/healthz", "/readyz", "/metrics")
_log = logging.getLogger(__name__)


class Routes:
    def __init__(
        self,
        relay: Relay,
        metrics: Metrics,
        posts: Mapping[str, Handler],
        witnesses: Sequence[Witness],
        pages: Handler | None = None,
    ) -> None:
        """`posts` are further routes, which also answer under a search's base URL. `pages` serves /page/r/TOKEN."""
        self._searches = Searches(relay, witnesses)
        self._pages = pages
        self._session_routes = set(posts)
        self._relay = relay
        self._settings = relay.settings
        self._metrics = metrics
        # A reverse proxy that publishes the links may or may not strip the public URL's own path.
        roots = "", urlsplit(relay.public_url).path.lower()
        self._link_folders = {f"{root}/r" for root in roots}
        self._folders = self._link_folders | {f"{root}{PAGE_FOLDER}/r" for root in roots if pages}
        self._own_routes: dict[str, tuple[str, Handler]] = {
            "/healthz": ("GET", self._healthz),
            "/readyz": ("GET", self._readyz),
            "/metrics": ("GET", self._show_metrics),
            "/v1/reveal": ("POST", self._reveal),
            "/v1/views": ("POST", self._views),
            **{path: ("POST", handler) for path, handler in posts.items()},
        }

    def answer(self, request: web.BaseRequest, slot: RequestSlot) -> Awaitable[web.StreamResponse]:
        return self._answer(self._route, request, slot)

    def answer_links(self, request: web.BaseRequest, slot: RequestSlot) -> Awaitable[web.StreamResponse]:
        """Serves masked links alone (/r, and /page/r for page links), and so is safe to publish."""
        return self._answer(self._route_links, request, slot)

    async def _answer(self, route: Handler, request: web.BaseRequest, slot: RequestSlot) -> web.StreamResponse:
        started, stats = time.perf_counter(), RequestStats(request.method, slot=slot)
        try:
            response = await route(request, parse_base_url(request.rel_url.raw_path), stats)
        except asyncio.CancelledError:
            self._note(stats, _CALLER_LEFT, started)
            raise
        except Exception as error:
            response = _error_response(error, stats)
            drop_tracebacks(error)
        response.headers.update(profile_headers(stats))
        self._note(stats, response.status, started)
        return response

    def _note(self, stats: RequestStats, status: int, started: float) -> None:
        stats.status, stats.seconds = status, time.perf_counter() - started
        self._metrics.count(stats)
        log_request(stats)

    def _route(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> Awaitable[web.StreamResponse]:
        if self._is_link(address):
            return self._route_links(request, address, stats)
        stats.session = address.session or request.headers.get("X-Session-Id", "")
        if address.path not in self._own_routes or (
            address.has_search_choices and address.path not in self._session_routes
        ):
            return self._searches.answer(request, address, stats)
        method, handler = self._own_routes[address.path]
        stats.route = address.path
        require_method(request, method)
        if stats.slot and address.path not in _ALWAYS_ANSWERED:
            stats.slot.take_slot()
        return handler(request, address, stats)

    def _is_link(self, address: BaseUrlOptions) -> bool:
        return not address.has_search_choices and _folder(address) in self._folders

    async def _route_links(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> web.StreamResponse:
        if not self._is_link(address):
            return plain_page(404, "Only links of the form /r/TOKEN are served here.")
        stats.route = "/r"
        require_method(request, "GET")
        if self._pages and _folder(address) not in self._link_folders:
            stats.route = PAGE_FOLDER
            return await self._pages(request, address, stats)
        return await redirect(address.path.rpartition("/")[2], self._relay.store, stats)

    async def _healthz(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        return json_response({"status": "ok"})

    async def _readyz(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        try:
            await self._relay.check_store()
        except StoreError as error:  # this route needs no key, so the cause goes to the log alone
            stats.note_store_error(error)
            return json_response({"status": "the link store cannot be used"}, 503)
        return json_response({"status": "ok"})

    async def _show_metrics(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> web.Response:
        self._relay.gate.admit(request.headers, address.key)
        return web.Response(body=self._metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _reveal(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        self._relay.gate.admit(request.headers, address.key)
        text = parse_object(await read_body(request, self._settings)).get("text")
        if not isinstance(text, str):
            raise RequestError(400, 'the body must be {"text": "..."}, with a string')
        run = executor_for_size(len(text))
        urls = await self._relay.store.lookup(await run(tokens_in, text))
        revealed = await run(reveal_text, text, urls, self._relay.public_url)
        stats.unresolved = len(revealed.unresolved)
        return json_response(revealed.model_dump())

    async def _views(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        self._relay.gate.admit(request.headers, address.key)
        body = await read_body(request, self._settings)
        answer = await answer_views(dict(request.query) | parse_object(body), self._relay)
        return web.Response(body=answer, content_type="application/json")


def _error_response(error: Exception, stats: RequestStats) -> web.Response:
    if isinstance(error, RequestError):
        failure, stats.refused = error, int(isinstance(error, OverloadError))
    elif isinstance(error, StoreError):
        stats.note_store_error(error)
        failure = RequestError(503, str(error), {"Retry-After": "5"})
    else:
        _log.error("a request failed unexpectedly", exc_info=error)
        failure = RequestError(500, "debiasproxy failed on this request; its log has the cause")
    if failure.status >= 500:  # the message of a 4xx may quote the caller
        stats.error = str(failure)
    provider = PROVIDERS[stats.provider or "tavily"]
    return json_response(provider.error_body(str(failure), failure.status), failure.status, failure.headers)


def _folder(address: BaseUrlOptions) -> str:
    return address.path.lower().rpartition("/")[0]
