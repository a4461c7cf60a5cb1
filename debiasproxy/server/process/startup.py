"""Starting the proxy's parts, and stopping them in order."""

import asyncio
import logging
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from functools import partial

from debiasproxy.config.settings import Settings
from debiasproxy.rules import RuleBook
from debiasproxy.search.page_reader import PageReader
from debiasproxy.search.services import open_services
from debiasproxy.search.sessions import Sessions
from debiasproxy.server.app import App
from debiasproxy.server.incoming import Server
from debiasproxy.server.inspector.history import History
from debiasproxy.server.inspector.view import details_of, summary_of
from debiasproxy.server.process.connections import Connections
from debiasproxy.server.process.limits import Capacity
from debiasproxy.server.process.sockets import Listeners
from debiasproxy.server.process.tuning import collect_regularly, tune_process
from debiasproxy.server.telemetry.event_log import EventLog
from debiasproxy.server.telemetry.metrics import Metrics, shared_folder
from debiasproxy.server.telemetry.raw_searches import RawSearch, RawSearches
from debiasproxy.server.telemetry.recording import Recorder

_log = logging.getLogger(__name__)


@asynccontextmanager
async def serving(
    settings: Settings, rules: RuleBook, listeners: Listeners, *, use_forward_proxy: bool = True, is_first: bool = True
) -> AsyncIterator[None]:
    """Serves on the listeners until the block ends. Of several workers, only the one that `is_first` gives warnings."""
    async with AsyncExitStack() as stack:
        capacity = Capacity(settings.max_in_flight)
        metrics = Metrics(capacity)
        services = await stack.enter_async_context(
            open_services(
                settings,
                rules,
                listeners.public_url,
                use_forward_proxy=use_forward_proxy,
                warn_of_risks=is_first,
                count_price_lookup=metrics.count_price_lookup,
            )
        )
        if services.profiles.for_page_links and not services.fetcher:
            _log.warning("warning: a profile has page_links, but page_fetch is off, so its links will show no pages")
        page_reader = stack.enter_context(closing(PageReader(services)))
        event_log, keeping = EventLog(settings, rules), _open_keepers(settings, rules, stack)
        app = App(Server(services, Sessions(services), page_reader, event_log, metrics, *keeping))
        connections = Connections(settings, capacity, metrics.sample)
        stack.push_async_callback(connections.close)
        if listeners.links:
            await connections.serve(listeners.links, partial(app.answer, links_only=True))
        await connections.serve(listeners.main, app.answer)
        yield


def _open_keepers(
    settings: Settings, rules: RuleBook, stack: AsyncExitStack
) -> tuple[RawSearches | None, History | None]:
    """Opens the recording and the inspector's history, where the settings ask for them."""
    keepers: list[Callable[[RawSearch], None]] = [Recorder(settings, rules).keep] if settings.record else []
    history = None
    if settings.inspect:
        history = stack.enter_context(closing(History(shared_folder() if settings.workers > 1 else None)))
        keepers.append(lambda search: history.add(summary_of(search), details_of(search)))
    return stack.enter_context(closing(RawSearches(settings, keepers))) if keepers else None, history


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
