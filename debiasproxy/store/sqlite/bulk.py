"""Reading and adding all of an SQLite store's links, in steps that are short enough for a proxy to go on."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from debiasproxy.store.base import Link, LoadResult
from debiasproxy.store.sqlite.access import FileAccess
from debiasproxy.store.sqlite.file import MAX_BATCH, LinkFile
from debiasproxy.store.sqlite.journal import Journal
from debiasproxy.store.sqlite.upkeep import PAUSE_FOR_OTHER_PROCESSES, checkpoint_if_due
from debiasproxy.store.targets import adds_name, url_of


class SqliteBulkStore:
    """Exports and imports the links of an SQLite store."""

    def __init__(self, path: Path, *, writes: bool) -> None:
        self._file, self._access, self._journal = LinkFile(path, upgrade=writes), FileAccess(path), Journal()
        self._writes = writes

    async def stored_secret(self) -> str | None:
        return await self._access.read(lambda: self._file.secret() if self._file.version() else None)

    async def offer_secret(self, secret: str, *, replace: bool) -> bool:
        return await self._access.write(partial(self._file.offer_secret, secret, replace=replace)) == secret

    async def links(self) -> AsyncIterator[list[Link]]:
        if not (version := await self._access.read(self._file.version)):
            return
        if version > 1:  # the journal first, so that a merge meanwhile can hide nothing
            await self._access.read(partial(self._journal.catch_up, self._file))
        unmerged: dict[str, Link] = {}
        for batch in self._journal.sorted_batches():
            unmerged.update((link[0], _joined(unmerged.get(link[0], link), link)) for link in batch)
        last_id = 0
        while rows := await self._access.read(partial(self._file.links_after, last_id, MAX_BATCH)):
            last_id = rows[-1][3]
            yield [_joined(row[:3], unmerged.pop(row[0], row[:3])) for row in rows]
        yield list(unmerged.values())

    async def load(self, links: list[Link]) -> LoadResult:
        await self._access.read(partial(self._journal.catch_up, self._file))
        in_journal = {token: url for token, url, _ in self._journal.find([link[0] for link in links])}
        loaded = LoadResult()
        wanted: dict[str, Link] = {}
        for link in links:
            token, url, _ = link
            first = wanted.get(token, link)
            if url_of(in_journal.get(token, first[1])) == url_of(url):
                wanted[token] = _joined(first, link)
            else:
                loaded.conflicts.append(token)
        # Those that the journal has do not count as added, whether or not they are merged yet.
        for is_new in True, False:
            ordered = [wanted[token] for token in sorted(wanted) if (token not in in_journal) == is_new]
            for start in range(0, len(ordered), MAX_BATCH):
                step = await self._access.write(partial(self._file.merge, ordered[start : start + MAX_BATCH]))
                loaded.added += step.added if is_new else 0
                loaded.conflicts += step.conflicts
                await checkpoint_if_due(self._access, self._file, None)
                await asyncio.sleep(PAUSE_FOR_OTHER_PROCESSES)
        return loaded

    async def close(self) -> None:
        self._file.close(untouched=not self._writes or bool(self._access.fatal_error))


def _joined(first: Link, second: Link) -> Link:
    """Two entries of one link as one, with the name that either has and the later expiry."""
    return first[0], second[1] if adds_name(first[1], second[1]) else first[1], max(first[2], second[2])
