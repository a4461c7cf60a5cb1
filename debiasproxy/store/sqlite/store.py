"""Links in an SQLite file. A save appends one row to a journal, which is merged into the index in the background."""

import asyncio
import math
import secrets
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import orjson

from debiasproxy.errors import StoreError
from debiasproxy.store.base import SECRET_TRUSTED_FOR, Lifetime, Link
from debiasproxy.store.sqlite.access import FileAccess
from debiasproxy.store.sqlite.file import LinkFile
from debiasproxy.store.sqlite.journal import BACKLOG_FULLNESS, Journal
from debiasproxy.store.sqlite.upkeep import Upkeep
from debiasproxy.store.targets import add_targets, adds_name, has_name

_KEYS_PER_READ = 256
_WAIT_FOR_EXTENSION = 0.25
_BACKLOG_DELAY, _MAX_BACKLOG_DELAY = 0.05, 0.25


@dataclass(slots=True)
class _SaveGroup:
    """Saves that share a commit."""

    expires: float
    links: dict[str, str] = field(default_factory=dict)
    waiters: list[asyncio.Future[None]] = field(default_factory=list)


class SqliteStore:
    """Keeps links and the cache in an SQLite file, which the workers of one machine can share."""

    def __init__(self, path: Path, lifetime: Lifetime, *, survive_power_cut: bool = False) -> None:
        self._file = LinkFile(path)
        self._lifetime, self._access, self._journal = lifetime, FileAccess(path), Journal()
        self._save_file = LinkFile(path, inspect=False, flush=True) if survive_power_cut else self._file
        self._save_thread = ThreadPoolExecutor(1) if survive_power_cut else None
        self._upkeep = Upkeep(self._access, self._journal, self._file, lifetime.seconds)
        self._secret, self._secret_trusted_until = b"", 0.0
        self._open_group: _SaveGroup | None = None
        self._commits: set[asyncio.Task[None]] = set()

    async def secret(self) -> bytes:
        if time.monotonic() > self._secret_trusted_until:
            await self.check()
        return self._secret

    async def save(self, links: Mapping[str, str]) -> None:
        if not links:
            return
        self._access.require_usable()
        expires = self._lifetime.expiry(time.time())
        saved = self._journal.saved_until(expires)
        new = {token: link for token, link in links.items() if token not in saved or adds_name(saved[token], link)}
        if not new:
            return
        group = self._open_group
        if group is None or group.expires != expires:
            group = self._open_group = _SaveGroup(expires)
            commit = asyncio.create_task(self._commit(group))
            self._commits.add(commit)
            commit.add_done_callback(self._commits.discard)
        add_targets(group.links, new)
        group.waiters.append(waiter := asyncio.get_running_loop().create_future())
        await waiter

    async def lookup(self, tokens: Collection[str]) -> dict[str, str]:
        if not tokens:
            return {}
        urls: dict[str, str] = {}
        due: dict[str, bool] = {}
        now = time.time()
        for number, part in enumerate(_key_batches(tokens)):
            if number:
                await asyncio.sleep(0)
            # A link may have several entries, oldest first. The first name and the latest expiry decide.
            for token, url, expires in await self._access.read(partial(self._find, part)):
                if expires > now:
                    urls[token] = urls[token] if has_name(urls.get(token, "")) else url
                    is_due = self._lifetime.needs_refresh(None if expires == math.inf else expires - now)
                    due[token] = is_due and due.get(token, True)
        if any(due.values()):
            with suppress(StoreError, TimeoutError):  # a full or locked store must not break the links that it has
                async with asyncio.timeout(_WAIT_FOR_EXTENSION):
                    await self.save({token: url for token, url in urls.items() if due[token]})
        return urls

    async def recall(self, keys: Collection[str]) -> dict[str, str]:
        values: dict[str, str] = {}
        for part in _key_batches(keys):
            values |= await self._access.read(partial(self._file.recall, part))
        return values

    async def remember(self, key: str, value: str, seconds: float) -> None:
        await self._access.write(partial(self._file.remember, key, value, seconds))

    async def add_to_count(self, key: str, amount: int, seconds: float) -> int:
        return await self._access.write(partial(self._file.add_to_count, key, amount, seconds))

    async def append(self, key: str, value: str, seconds: float, limit: int) -> None:
        await self._access.write(partial(self._file.append, key, value, seconds, limit))

    async def entries(self, key: str) -> list[str]:
        return await self._access.read(partial(self._file.entries, key))

    async def check(self) -> None:
        self._access.require_in_place()
        await self._access.read(self._file.version)
        secret = await self._access.read(self._file.secret)
        secret = secret or await self._access.write(partial(self._file.offer_secret, secrets.token_hex(32)))
        self._secret, self._secret_trusted_until = secret.encode(), time.monotonic() + SECRET_TRUSTED_FOR

    async def risks(self) -> list[str]:
        return []

    async def close(self) -> None:
        await asyncio.gather(*self._commits)
        await self._upkeep.close()
        if self._save_thread:
            await asyncio.get_running_loop().run_in_executor(self._save_thread, self._save_file.close)
            self._save_thread.shutdown()
        self._file.close(untouched=bool(self._access.fatal_error))

    def _find(self, tokens: set[str]) -> list[Link]:
        self._journal.catch_up(self._file)
        return [*(row[:3] for row in self._file.find(tokens)), *self._journal.find(tokens)]

    async def _commit(self, group: _SaveGroup) -> None:
        """Writes a group as one journal row, and wakes its callers. Further saves join it until its turn comes."""

        def close_group() -> None:
            if self._open_group is group:
                self._open_group = None

        def write() -> tuple[int, int]:
            data = orjson.dumps(group.links)
            return self._save_file.add_to_journal(group.expires, data), len(data)

        # Saves slow down while merging lags, or the journal could outgrow the workers' memory.
        if (backlog := self._journal.fullness() - BACKLOG_FULLNESS) > 0:
            await asyncio.sleep(min(backlog * _BACKLOG_DELAY, _MAX_BACKLOG_DELAY))
        try:
            row_id, size = await self._access.write(write, self._save_thread, close_group)
            self._journal.add_own_row(row_id, group.expires, group.links, size)
            failure = None
        except Exception as error:
            close_group()
            failure = error
        for waiter in group.waiters:
            if waiter.cancelled():
                continue
            if failure:
                waiter.set_exception(failure)
            else:
                waiter.set_result(None)


def _key_batches(keys: Collection[str]) -> Iterator[set[str]]:
    listed = list(keys)
    return (set(listed[start : start + _KEYS_PER_READ]) for start in range(0, len(listed), _KEYS_PER_READ))
