"""The SQLite store's background work: merging the journal, removing what has expired, and checkpoints."""

import asyncio
import logging
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from debiasproxy.errors import StoreError
from debiasproxy.store.sqlite.access import FileAccess
from debiasproxy.store.sqlite.file import CLAIM_SECONDS, LinkFile
from debiasproxy.store.sqlite.journal import BACKLOG_FULLNESS, Journal
from debiasproxy.store.sqlite.schema import LOG_BYTES, log_size

SWEEP_INTERVAL = 600.0
_TICK = 0.2
_PAUSE_AFTER_FAILURE = 5.0
_SWEEP_BATCH = 1000
PAUSE_FOR_OTHER_PROCESSES = 0.003
_log = logging.getLogger(__name__)


class Upkeep:
    """Runs the background work as a task of its own.

    Each step is a short transaction that may be repeated, so a process may be killed anywhere.
    """

    def __init__(self, access: FileAccess, journal: Journal, reader: LinkFile, lifetime: float | None) -> None:
        self._access, self._journal = access, journal
        self._catch_up = partial(journal.catch_up, reader)
        self._file, self._thread = LinkFile(access.path, inspect=False), ThreadPoolExecutor(1)
        self._name = secrets.token_hex(8)
        self._task = asyncio.create_task(self._run(min(SWEEP_INTERVAL, lifetime or SWEEP_INTERVAL)))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await asyncio.get_running_loop().run_in_executor(self._thread, self._file.close)
        self._thread.shutdown()

    async def _run(self, sweep_interval: float) -> None:
        next_sweep = 0.0
        while not self._access.fatal_error:
            if self._journal.fullness() < BACKLOG_FULLNESS:
                await asyncio.sleep(_TICK)
            try:
                self._access.require_in_place()
                await self._access.read(self._catch_up)
                await checkpoint_if_due(self._access, self._file, self._thread)
                is_sweep_due = time.monotonic() >= next_sweep
                if self._journal.fullness() >= 1 or (is_sweep_due and not self._journal.is_empty()):
                    await self._merge()
                if is_sweep_due:
                    await self._remove_expired()
                    next_sweep = time.monotonic() + sweep_interval
            except StoreError as error:
                _log.warning("warning: %s", error)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE)

    async def _merge(self) -> None:
        claim, first_row = partial(self._file.claim_merge, self._name), self._journal.first_row
        if not await self._access.write(claim, self._thread):
            await asyncio.sleep(_TICK)
            return
        await self._access.read(self._catch_up)
        claimed_at, last_row = time.monotonic(), self._journal.last_row
        if self._journal.first_row != first_row:  # another process has only just done it
            return
        for batch in self._journal.sorted_batches():
            await self._access.write(partial(self._file.merge, batch), self._thread)
            await self._between_steps()
            if time.monotonic() > claimed_at + CLAIM_SECONDS / 4:
                if not await self._access.write(claim, self._thread):
                    return
                claimed_at = time.monotonic()
        await self._access.write(partial(self._file.cut_journal, last_row), self._thread)
        await self._access.read(self._catch_up)

    async def _remove_expired(self) -> None:
        remove = partial(self._file.remove_expired, _SWEEP_BATCH)
        while await self._access.write(remove, self._thread) == _SWEEP_BATCH:
            await self._between_steps()
            await self._access.read(self._catch_up)
            if self._journal.fullness() >= 1:  # a day's links expire together, which can take minutes
                await self._merge()

    async def _between_steps(self) -> None:
        await checkpoint_if_due(self._access, self._file, self._thread)
        await asyncio.sleep(PAUSE_FOR_OTHER_PROCESSES)


async def checkpoint_if_due(access: FileAccess, file: LinkFile, thread: ThreadPoolExecutor | None) -> None:
    access.require_usable()
    if log_size(access.path) > LOG_BYTES and await access.read(file.checkpoint, thread):
        await access.write(file.restart_log, thread)
