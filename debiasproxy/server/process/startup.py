"""Starting the proxy's parts, and stopping them in order."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from debiasproxy.config.settings import Settings
from debiasproxy.net.address_guard import AddressGuard
from debiasproxy.net.page_fetcher import PageFetcher
from debiasproxy.net.search_api import SearchApiClient
from debiasproxy.rules import RuleBook
from debiasproxy.search.price_lookup import PriceLookup
from debiasproxy.search.service import Relay
from debiasproxy.server.app import Routes
from debiasproxy.server.auth import KeyAuth
from debiasproxy.server.process.connections import Connections
from debiasproxy.server.process.garbage import collect_regularly
from debiasproxy.server.process.limits import Capacity
from debiasproxy.server.process.sockets import Listeners
from debiasproxy.server.process.tuning import tune_process
from debiasproxy.server.routes.check import Sessions
from debiasproxy.server.routes.read_page import PageReader
from debiasproxy.server.telemetry.event_log import EventLog
from debiasproxy.server.telemetry.metrics import Metrics
from debiasproxy.store.opening import checked_store


@asynccontextmanager
async def serving(
    settings: Settings, rules: RuleBook, listeners: Listeners, *, use_forward_proxy: bool = True, is_first: bool = True
) -> AsyncIterator[None]:
    """Of several workers, the one that `is_first` says what needs saying only once."""
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(checked_store(settings, warn_of_risks=is_first))
        upstream = SearchApiClient(settings.max_response_bytes, use_forward_proxy=use_forward_proxy)
        stack.push_async_callback(upstream.close)
        fetcher = PageFetcher(AddressGuard(settings.fetch_allow)) if settings.page_fetch else None
        if fetcher:
            stack.push_async_callback(fetcher.close)
        capacity = Capacity(settings.max_in_flight)
        metrics = Metrics(capacity)
        lookup = PriceLookup(settings, rules, store, fetcher, metrics.count_price_lookup)
        stack.push_async_callback(lookup.close)
        relay = Relay(settings, listeners.public_url, rules, store, upstream, KeyAuth(settings), lookup)
        events = EventLog(relay)
        sessions = Sessions(relay)
        pages = PageReader(relay, fetcher, sessions)
        stack.callback(pages.close)
        posts = {
            "/v1/outcome": events.answer_outcome,
            "/v1/check": sessions.answer_check,
            "/v1/read": pages.answer_read,
        }
        routes = Routes(relay, metrics, posts, [events, sessions], pages.answer_get)
        connections = Connections(settings, capacity, metrics.sample)
        stack.push_async_callback(connections.close)
        if listeners.links:
            await connections.serve(listeners.links, routes.answer_links)
        await connections.serve(listeners.main, routes.answer)
        yield


def serve_until_stopped(
    settings: Settings, rules: RuleBook, listeners: Listeners, on_ready: Callable[[], None], *, is_first: bool = True
) -> None:
    async def serve() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # Windows, where Ctrl-C arrives as KeyboardInterrupt
            for number in signal.SIGINT, signal.SIGTERM:
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(settings, rules, listeners, is_first=is_first):
            collecting = asyncio.create_task(collect_regularly())
            on_ready()
            await stop.wait()
            collecting.cancel()

    tune_process()
    with suppress(KeyboardInterrupt):
        if sys.platform == "win32":
            asyncio.run(serve())
        else:
            import uvloop

            uvloop.run(serve())
