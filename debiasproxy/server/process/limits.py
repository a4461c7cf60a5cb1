"""How much one worker takes on at once, and what each request holds of it."""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from debiasproxy.errors import InputError, RequestError

MAX_LARGE_ANSWERS = 4
MAX_IDLE_CONNECTIONS = 8192
MAX_UNAUTHENTICATED = 256
_MIN_IDLE_CONNECTIONS = 32
_OTHER_FILES = 160
"""The page fetcher's 100 connections, the store, the event loop and the metrics."""
_MACOS_MOST_FILES = 10_240
_log = logging.getLogger(__name__)


class Capacity:
    """One worker's limits on requests, connections and large answers, and how much of each is in use."""

    def __init__(self, max_in_flight: int) -> None:
        self.max_in_flight = max_in_flight
        self.in_flight = 0
        self.large_answers = asyncio.Semaphore(MAX_LARGE_ANSWERS)
        # Each request in flight has a connection to the search API too.
        spare = _open_files() - _OTHER_FILES - 2 * max_in_flight
        further = max(_MIN_IDLE_CONNECTIONS, min(spare, MAX_IDLE_CONNECTIONS))
        self.max_connections = max_in_flight + further
        self.room_for_unauthenticated = min(MAX_UNAUTHENTICATED, further // 2)


class RequestSlot:
    """One request's share, which it keeps until its answer is sent."""

    __slots__ = ("_capacity", "_has_slot", "_is_large", "give_up")

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._has_slot = self._is_large = False
        self.give_up: Callable[[], object] | None = None
        """Ends the wait for the search API, while there is one. Nothing else is cut short for a caller that left."""

    def take_slot(self) -> None:
        capacity = self._capacity
        if capacity.in_flight >= capacity.max_in_flight:
            raise OverloadError(f"its limit of {capacity.max_in_flight} requests in flight (max_in_flight)")
        capacity.in_flight += 1
        self._has_slot = True

    @contextmanager
    def unauthenticated_read(self) -> Iterator[None]:
        """Limits the requests whose key may still come in the body.

        They take no normal slot, so that callers without a key cannot use the slots up.
        """
        capacity = self._capacity
        if not capacity.room_for_unauthenticated:
            raise OverloadError("too many requests that have shown no key yet (a key in a header avoids this)")
        capacity.room_for_unauthenticated -= 1
        try:
            yield
        finally:
            capacity.room_for_unauthenticated += 1

    async def reserve_large_response(self) -> None:
        """Waits for a turn to hold a large answer. Until then the rest of it stays with the search API."""
        if not self._is_large:
            self._is_large = await self._capacity.large_answers.acquire()

    def release(self) -> None:
        if self._has_slot:
            self._capacity.in_flight -= 1
        if self._is_large:
            self._capacity.large_answers.release()
        self.give_up = None


class OverloadError(RequestError):
    def __init__(self, reached: str) -> None:
        super().__init__(503, f"debiasproxy has {reached}; this one was not sent on", {"Retry-After": "1"})


def fit_open_files(max_in_flight: int) -> int:
    """Raises this process's limit on open files, and returns how many requests in flight it then has room for."""
    wanted = 2 * max_in_flight + MAX_IDLE_CONNECTIONS + _OTHER_FILES
    if sys.platform != "win32":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        for files in wanted, min(wanted, _MACOS_MOST_FILES):
            files = files if hard == resource.RLIM_INFINITY else min(files, hard)
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, _open_files()), hard))
    files, kept = _open_files(), _OTHER_FILES + _MIN_IDLE_CONNECTIONS
    if (room := (files - kept) // 2) >= max_in_flight:
        return max_in_flight
    remedy = f"raise it (ulimit -n) to {2 * max_in_flight + kept}"
    if room < 1:
        raise InputError(f"a limit of {files} open files is too low to serve; {remedy}")
    _log.warning("warning: with a limit of %s open files, max_in_flight is %s; %s", files, room, remedy)
    return room


def _open_files() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft
