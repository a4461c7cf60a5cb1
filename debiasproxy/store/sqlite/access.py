"""Running operations on the SQLite file from an event loop: whose turn it is, for how long, and what a failure means.

An operation on a search's path takes tens of microseconds, which is less than handing it to a thread would. So it
runs on the loop, and waits for a lock by sleeping. Only work that flushes the disk or runs long gets a thread.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import TypeVar

import orjson

from debiasproxy.errors import StoreError, StoreUnreachableError
from debiasproxy.store.base import DEADLINE
from debiasproxy.store.sqlite.schema import damaged, error_code, is_damage

_Result = TypeVar("_Result")


class _LockedError(Exception):
    pass


class FileAccess:
    """Runs reads and writes on the file within the deadline, and turns SQLite's errors into StoreError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fatal_error: str | None = None
        """Why the file is out of use for good: it is damaged, newer or gone. Nothing is written after that."""
        self._turn = asyncio.Lock()
        self._inode = path.stat().st_ino

    def require_in_place(self) -> None:
        """Raises if the file was removed or replaced.

        SQLite would go on writing to it, and those links would end with this process.
        """
        try:
            is_gone = self.path.stat().st_ino != self._inode
        except OSError as error:
            is_gone = isinstance(error, FileNotFoundError | NotADirectoryError)
        if is_gone and not self.fatal_error:
            self.fatal_error = f"the link store {self.path} was removed or replaced while in use. Restart the proxy."
        self.require_usable()

    def require_usable(self) -> None:
        if self.fatal_error:
            raise StoreError(self.fatal_error)

    async def read(self, work: Callable[[], _Result], thread: Executor | None = None) -> _Result:
        return await self._retry_while_locked(work, thread, time.monotonic() + DEADLINE)

    async def write(
        self, work: Callable[[], _Result], thread: Executor | None = None, on_turn: Callable[[], None] = lambda: None
    ) -> _Result:
        """Runs a write when its turn comes, after calling `on_turn`. The wait counts toward the deadline."""
        self.require_usable()
        deadline = time.monotonic() + DEADLINE
        try:
            async with asyncio.timeout(DEADLINE), self._turn:
                on_turn()
                self.require_usable()
                return await self._retry_while_locked(work, thread, deadline)
        except TimeoutError:
            raise self._too_slow() from None

    async def _retry_while_locked(
        self, work: Callable[[], _Result], thread: Executor | None, deadline: float
    ) -> _Result:
        while True:
            try:
                if thread is None:
                    return self._attempt(work)
                return await asyncio.get_running_loop().run_in_executor(thread, self._attempt, work)
            except _LockedError:
                if (left := deadline - time.monotonic()) <= 0:
                    raise self._too_slow() from None
            await asyncio.sleep(0.001 if left > DEADLINE - 1 else 0.01)

    def _attempt(self, work: Callable[[], _Result]) -> _Result:
        try:
            return work()
        except StoreError as error:
            self.fatal_error = str(error)
            raise
        except orjson.JSONDecodeError:
            self.fatal_error = str(damaged(self.path, "its journal is garbled"))
        except sqlite3.Error as error:
            if error_code(error) == sqlite3.SQLITE_BUSY:
                raise _LockedError from None
            if not is_damage(error):
                raise StoreUnreachableError(f"the link store {self.path} failed: {error}") from error
            self.fatal_error = str(damaged(self.path, error))
        raise StoreError(self.fatal_error)

    def _too_slow(self) -> StoreError:
        return StoreUnreachableError(f"the link store {self.path} was locked or busy for {DEADLINE:g} s")
