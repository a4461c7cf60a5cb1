"""Copying links between a store and an export file, a batch at a time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from debiasproxy.errors import InputError
from debiasproxy.store.base import BulkStore, Link
from debiasproxy.store.export_file import header_line, last_line, link_line

_BATCH_LINKS = 50_000
_BATCH_BYTES = 16 * 2**20
_CONFLICTS_NAMED = 5


@dataclass(slots=True)
class ImportCounts:
    """What an import has done with the links that it has read so far."""

    read: int = 0
    added: int = 0
    expired: int = 0
    conflicts: int = 0
    first_conflicts: list[str] = field(default_factory=list)

    @property
    def present(self) -> int:
        return self.read - self.added - self.expired - self.conflicts


async def has_links(store: BulkStore) -> bool:
    async for batch in store.links():
        if batch:
            return True
    return False


async def write_export(store: BulkStore, secret: str | None, output: BinaryIO) -> int:
    """Writes the store's live links as an export, and returns their number."""
    count = 0
    output.write(header_line(secret))
    async for batch in store.links():
        now = time.time()
        lines = [link_line(*link) for link in batch if link[2] > now]
        output.write(b"".join(lines))
        count += len(lines)
    output.write(last_line(count))
    output.flush()
    return count


async def load_links(store: BulkStore, links: Iterator[Link], counts: ImportCounts) -> None:
    """Adds the links that have not expired to a store, and counts them.

    Whatever precedes a fault in the file is loaded before the fault is raised.
    """
    for batch in _batches(links):
        now = time.time()
        live = [link for link in batch if link[2] > now]
        loaded = await store.load(live)
        counts.read += len(batch)
        counts.added += loaded.added
        counts.expired += len(batch) - len(live)
        counts.conflicts += len(loaded.conflicts)
        counts.first_conflicts = (counts.first_conflicts + loaded.conflicts)[:_CONFLICTS_NAMED]


def _batches(links: Iterator[Link]) -> Iterator[list[Link]]:
    batch: list[Link] = []
    size = 0
    try:
        for link in links:
            batch.append(link)
            size += len(link[1])
            if len(batch) == _BATCH_LINKS or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except InputError:
        yield batch
        raise
    yield batch
