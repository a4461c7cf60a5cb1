"""A process's copy of the journal: the links that are saved but not yet merged, and so are in no index."""

from collections.abc import Collection, Iterator

import orjson

from debiasproxy.store.base import Link
from debiasproxy.store.sqlite.file import MAX_BATCH, LinkFile
from debiasproxy.store.targets import add_targets

MERGE_AT_LINKS = 20_000
"""The links at which a merge starts. More would write fewer index pages for each, and cost every worker memory."""
MERGE_AT_BYTES = 3 * 2**20
BACKLOG_FULLNESS = 2
"""The fullness from which merging has fallen behind."""


class Journal:
    """Holds the journal's links in memory. It takes only committed rows, so it may lag but is never wrong."""

    def __init__(self) -> None:
        self.last_row = self.first_row = self._bytes = 0
        self._by_expiry: dict[float, dict[str, str]] = {}

    def catch_up(self, file: LinkFile) -> None:
        """Reads the journal's new rows, and forgets those that have been merged.

        Call it before reading the `links` table, which by then has every link that has left the journal.
        """
        if (first_row := file.journal_start()) != self.first_row:
            self.last_row = self.first_row = first_row
            self._by_expiry, self._bytes = {}, 0
        for row_id, expires, data in file.journal_after(self.last_row):
            add_targets(self._by_expiry.setdefault(expires, {}), orjson.loads(data))
            self.last_row, self._bytes = row_id, self._bytes + len(data)

    def add_own_row(self, row_id: int, expires: float, links: dict[str, str], size: int) -> None:
        """Takes in a row that this process has written."""
        add_targets(self._by_expiry.setdefault(expires, {}), links)
        if row_id == self.last_row + 1:
            self.last_row, self._bytes = row_id, self._bytes + size

    def saved_until(self, expires: float) -> dict[str, str]:
        return self._by_expiry.get(expires, {})

    def find(self, tokens: Collection[str]) -> list[Link]:
        groups = self._by_expiry.items()
        return [(token, urls[token], expires) for expires, urls in groups for token in tokens if token in urls]

    def is_empty(self) -> bool:
        return self.last_row == self.first_row

    def fullness(self) -> float:
        """Measures the journal against its limits: 1 means that it is time to merge."""
        return max(sum(map(len, self._by_expiry.values())) / MERGE_AT_LINKS, self._bytes / MERGE_AT_BYTES)

    def sorted_batches(self) -> Iterator[list[Link]]:
        """Yields the links in batches for merging, each in token order.

        They cover at least the rows up to `last_row`, as it is when the first batch is taken.
        """
        for expires, urls in list(self._by_expiry.items()):
            tokens = sorted(urls)
            for start in range(0, len(tokens), MAX_BATCH):
                yield [(token, urls[token], expires) for token in tokens[start : start + MAX_BATCH]]
