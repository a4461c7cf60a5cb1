"""A process's copy of the journal: the links that are saved but not yet merged, and so are in no index."""

from collections.abc import Collection, Iterator

import orjson

from debiasproxy.store.base import Link
from debiasproxy.store.sqlite.file import MOST_PER_STATEMENT, LinkFile

MERGE_AT_LINKS = 20_000
"""More links a merge means fewer pages of the index written a link, and more memory in every worker."""
MERGE_AT_BYTES = 3 * 2**20
BEHIND = 2
"""The fullness from which merging has fallen behind."""


class Journal:
    """It holds only what the file has committed, so it may lag but is never wrong."""

    def __init__(self) -> None:
        self.last_row = self.first_row = self._bytes = 0
        self._by_expiry: dict[float, dict[str, str]] = {}

    def catch_up(self, file: LinkFile) -> None:
        """Call this before reading `links`: a link that has left the journal by now is there."""
        if (first_row := file.journal_start()) != self.first_row:
            self.last_row = self.first_row = first_row
            self._by_expiry, self._bytes = {}, 0
        for row_id, expires, data in file.journal_after(self.last_row):
            self._by_expiry.setdefault(expires, {}).update(orjson.loads(data))
            self.last_row, self._bytes = row_id, self._bytes + len(data)

    def note(self, row_id: int, expires: float, links: dict[str, str], size: int) -> None:
        """Take in a row that this process has written."""
        self._by_expiry.setdefault(expires, {}).update(links)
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
        """1 when it is time to merge."""
        return max(sum(map(len, self._by_expiry.values())) / MERGE_AT_LINKS, self._bytes / MERGE_AT_BYTES)

    def sorted_batches(self) -> Iterator[list[Link]]:
        """At least the links of the rows up to `last_row`, as it is when the first batch is taken."""
        for expires, urls in list(self._by_expiry.items()):
            tokens = sorted(urls)
            for start in range(0, len(tokens), MOST_PER_STATEMENT):
                yield [(token, urls[token], expires) for token in tokens[start : start + MOST_PER_STATEMENT]]
