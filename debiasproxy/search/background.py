"""Runs the services on an event loop in a thread of their own, for callers that have no loop, or several."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, TypeVar

from debiasproxy.errors import InputError
from debiasproxy.search.services import Services

_Result = TypeVar("_Result")


class BackgroundServices:
    """Takes work from any thread or event loop. The services open with the first piece of it."""

    def __init__(self, open_services: Callable[[], AbstractAsyncContextManager[Services]]) -> None:
        self._open_services = open_services
        self._services: Services | None = None
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()
        self._under_way = set[Future[Any]]()
        self._closing = asyncio.Event()
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="debiasproxy", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Services], Awaitable[_Result]]) -> Future[_Result]:
        if os.getpid() != self._process:  # neither the thread nor an SQLite connection survives a fork
            raise InputError("this Debiaser was in use before the process forked; make a new one in each process")
        future = asyncio.run_coroutine_threadsafe(self._do(work), self._loop)
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future

    def close(self) -> None:
        """Finishes the work that was submitted, then closes the services and ends the thread."""
        if os.getpid() == self._process:
            self._loop.call_soon_threadsafe(self._closing.set)
            if threading.current_thread() is not self._thread:  # the garbage collector may call this anywhere
                self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        async with self._stack:
            await self._closing.wait()
            await asyncio.gather(*map(asyncio.wrap_future, self._under_way.copy()), return_exceptions=True)

    async def _do(self, work: Callable[[Services], Awaitable[_Result]]) -> _Result:
        async with self._opening:
            self._services = self._services or await self._stack.enter_async_context(self._open_services())
        return await work(self._services)
