"""Manages callers' connections: none is held for ever, there is room for a new one, and a stop waits for answers."""

import asyncio
import socket
import sys
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web

from debiasproxy.config.settings import Settings
from debiasproxy.server.process.limits import Capacity, RequestSlot
from debiasproxy.server.process.sockets import BACKLOG

Answer = Callable[[web.BaseRequest, RequestSlot], Awaitable[web.StreamResponse]]

SHUTDOWN_GRACE = 25.0
"""Seconds for requests in flight, within the 30 that Kubernetes allows by default."""
_ROUND_SECONDS = 0.5


class Connections:
    """Serves HTTP connections, and closes those that are idle or do not read their answer.

    It checks them all twice a second, which costs less than timers for each request would.
    """

    def __init__(self, settings: Settings, capacity: Capacity, each_round: Callable[[], None]) -> None:
        self._settings = settings
        self._capacity = capacity
        self._each_round = each_round
        self._servers: list[tuple[web.Server, asyncio.Server]] = []
        self._open: dict[web.RequestHandler, asyncio.Transport] = {}
        self._busy: dict[web.RequestHandler, RequestSlot] = {}
        self._idle_since: OrderedDict[web.RequestHandler, float] = OrderedDict()
        """Those with no request whose headers are complete, oldest first."""
        self._unread: dict[asyncio.Transport, tuple[int, float]] = {}
        """How many bytes wait for a caller to take them, and since when that has not changed."""
        self._is_stopping = False
        self._rounds = asyncio.create_task(self._do_rounds())

    async def serve(self, listener: socket.socket, answer: Answer) -> None:
        async def handle(request: web.BaseRequest) -> web.StreamResponse:
            connection = request.protocol
            self._idle_since.pop(connection, None)
            slot = self._busy[connection] = RequestSlot(self._capacity)
            try:
                response = await answer(request, slot)
                if self._is_stopping:
                    response.force_close()
                # aiohttp would send it, but an answer that nobody reads must go on counting against the limits.
                with suppress(ConnectionError):  # the caller has gone, as aiohttp then finds for itself
                    await response.prepare(request)
                    await response.write_eof()
                return response
            finally:
                slot.release()
                del self._busy[connection]
                if connection in self._open:
                    self._idle_since[connection] = time.monotonic()

        server = _Server(handle, self, access_log=None)
        accepting = await asyncio.get_running_loop().create_server(server, sock=listener, backlog=BACKLOG)
        self._servers.append((server, accepting))

    async def close(self) -> None:
        """Stops accepting, gives the requests in flight time to finish, and then drops every connection.

        aiohttp's own shutdown stops reading at once, which would strand a request whose body is on its way.
        """
        self._is_stopping = True
        for _, accepting in self._servers:
            accepting.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_GRACE):
                await asyncio.sleep(0.01)  # for requests that have arrived and are not read yet
                while self._busy or any(each.get_write_buffer_size() for each in self._open.values()):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
        self._rounds.cancel()
        for slot in self._busy.values():
            if slot.give_up:
                slot.give_up()
        for transport in list(self._open.values()):
            transport.abort()
        for server, _ in self._servers:
            server.pre_shutdown()
            await server.shutdown(_ROUND_SECONDS)

    def opened(self, connection: web.RequestHandler, transport: asyncio.Transport) -> None:
        self._open[connection] = transport
        self._idle_since[connection] = time.monotonic()
        if len(self._open) > self._capacity.max_connections:
            self._close_longest_idle()

    def lost(self, connection: web.RequestHandler) -> None:
        self._open.pop(connection, None)
        self._idle_since.pop(connection, None)

    def _close_longest_idle(self) -> None:
        self._open[self._idle_since.popitem(last=False)[0]].close()

    async def _do_rounds(self) -> None:
        while True:
            await asyncio.sleep(_ROUND_SECONDS)
            now = time.monotonic()
            while now - next(iter(self._idle_since.values()), now) > self._settings.idle_timeout:
                self._close_longest_idle()
            self._drop_those_not_reading(now)
            for connection, slot in self._busy.items():
                if slot.give_up and connection not in self._open:
                    slot.give_up()
            self._each_round()

    def _drop_those_not_reading(self, now: float) -> None:
        before, self._unread = self._unread, {}
        for transport in list(self._open.values()):
            if size := transport.get_write_buffer_size():
                size += _queued_in_kernel(transport)
                earlier, since = before.get(transport, (0, now))
                self._unread[transport] = size, since if size == earlier else now
                if size == earlier and now - since > self._settings.caller_timeout:
                    transport.abort()


def _queued_in_kernel(transport: asyncio.Transport) -> int:
    """How many bytes the kernel still holds for a caller.

    Linux holds megabytes for a caller, and takes no more from us until a third of them are read.
    """
    if sys.platform == "linux":
        import fcntl
        import termios

        with suppress(OSError, ValueError):
            queued = fcntl.ioctl(transport.get_extra_info("socket").fileno(), termios.TIOCOUTQ, bytes(4))
            return int.from_bytes(queued, sys.byteorder)
    return 0


class _Server(web.Server):
    def __init__(self, handle: Callable[..., Any], connections: Connections, **options: Any) -> None:
        super().__init__(handle, **options)
        self._all = connections

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._all.opened(handler, transport)

    def connection_lost(self, handler: web.RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._all.lost(handler)
