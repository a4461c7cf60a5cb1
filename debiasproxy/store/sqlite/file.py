"""The blocking operations on the SQLite store's file."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from debiasproxy.store.base import Link, LoadResult
from debiasproxy.store.sqlite.schema import close_untouched, connect, readable_version
from debiasproxy.store.targets import adds_name, url_of

MAX_BATCH = 1024
_MERGER_KEY = "journal-merger"
CLAIM_SECONDS = 2.0


class LinkFile:
    """One connection to the file. It may be used by one thread at a time, and never waits for a lock."""

    def __init__(self, path: Path, *, upgrade: bool = True, inspect: bool = True, flush: bool = False) -> None:
        self._path = path
        self._db = connect(path, upgrade=upgrade, inspect=inspect, flush=flush)

    def version(self) -> int:
        return readable_version(self._db, self._path)

    def secret(self) -> str | None:
        return next((str(value) for (value,) in self._all("SELECT value FROM meta WHERE name = 'secret'")), None)

    def offer_secret(self, secret: str, *, replace: bool = False) -> str:
        self._db.execute(f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO meta VALUES ('secret', ?)", (secret,))
        return self.secret() or secret

    def add_to_journal(self, expires: float, links: bytes) -> int:
        row = _nullable(expires), links
        return self._db.execute("INSERT INTO journal (expires, links) VALUES (?, ?)", row).lastrowid or 0

    def journal_start(self) -> int:
        return int(self._all("SELECT min(id) FROM journal")[0][0])

    def journal_after(self, row_id: int) -> list[tuple[int, float, bytes]]:
        return self._all("SELECT id, ifnull(expires, 1e999), links FROM journal WHERE id > ? ORDER BY id", (row_id,))

    def cut_journal(self, last_merged: int) -> None:
        """Removes the journal's merged rows, and gives up the claim on the merge."""
        with self._transaction():
            self._db.execute("DELETE FROM journal WHERE id < ?", (last_merged,))
            self._db.execute("UPDATE journal SET links = '{}' WHERE id = ?", (last_merged,))
            self._db.execute("DELETE FROM cache WHERE key = ?", (_MERGER_KEY,))

    def claim_merge(self, name: str) -> bool:
        """Claims the next merge for this worker, unless another has it. Merging twice is harmless but slow."""
        with self._transaction():
            if self.recall([_MERGER_KEY]).get(_MERGER_KEY, name) != name:
                return False
            self.remember(_MERGER_KEY, name, CLAIM_SECONDS)
        return True

    def find(self, tokens: Collection[str]) -> list[tuple[str, str, float, int]]:
        """Reads the merged links of up to MAX_BATCH tokens, expired or not, each followed by its id."""
        marks, slots = _padded([_slot(token) for token in tokens])
        rows = self._all(f"SELECT token, url, ifnull(expires, 1e999), id FROM links WHERE slot IN ({marks})", slots)
        return [row for row in rows if row[0] in tokens]

    def merge(self, links: Sequence[Link]) -> LoadResult:
        """Adds, names or extends up to MAX_BATCH links. Neighbours in token order share pages of the index."""
        loaded, new, extended = LoadResult(), [], []
        with self._transaction():
            known = {row[0]: row for row in self.find({link[0] for link in links})}
            for token, url, expires in links:
                if not (row := known.get(token)):
                    new.append((_slot(token), token, url, _nullable(expires)))
                elif row[1] != url and url_of(row[1]) != url_of(url):
                    loaded.conflicts.append(token)
                else:
                    if adds_name(row[1], url):
                        self._db.execute("UPDATE links SET url = ? WHERE id = ?", (url, row[3]))
                    if row[2] < expires:
                        extended.append((_nullable(expires), row[3]))
            # Whole statements rather than executemany, which hands the GIL over at every row. With OR FAIL,
            # SQLite keeps no second copy of each page for undoing one statement.
            for marks, values in _as_values(new):
                self._db.execute(f"INSERT OR FAIL INTO links (slot, token, url, expires) VALUES {marks}", values)
            for later in {expiry for expiry, _ in extended}:
                marks, ids = _padded([row_id for expiry, row_id in extended if expiry == later])
                self._db.execute(f"UPDATE links SET expires = ? WHERE id IN ({marks})", (later, *ids))
        loaded.added = len(new)
        return loaded

    def links_after(self, row_id: int, limit: int) -> list[tuple[str, str, float, int]]:
        query = "SELECT token, url, ifnull(expires, 1e999), id FROM links WHERE id > ? ORDER BY id LIMIT ?"
        return self._all(query, (row_id, limit))

    def recall(self, keys: Collection[str]) -> dict[str, str]:
        marks, values = _padded(list(keys))
        query = f"SELECT key, value FROM cache WHERE +expires > ? AND key IN ({marks})"
        return dict(self._all(query, (time.time(), *values)))

    def remember(self, key: str, value: str, seconds: float) -> None:
        self._db.execute("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", (key, value, time.time() + seconds))

    def add_to_count(self, key: str, amount: int, seconds: float) -> int:
        with self._transaction():
            total = int(self.recall([key]).get(key, 0)) + amount
            self.remember(key, str(total), seconds)
        return total

    def append(self, key: str, value: str, seconds: float, limit: int) -> None:
        """Adds a value to a list, and drops the oldest beyond `limit`.

        A list lies in the cache: a row for each value, and its length under its own key, which decides when it expires.
        """
        with self._transaction():
            length = int(self.recall([key]).get(key, 0)) + 1
            self.remember(key, str(length), seconds)
            self.remember(_entry_key(key, length), value, 2 * seconds)
            self._db.execute("DELETE FROM cache WHERE key = ?", (_entry_key(key, length - limit),))
            # Values are large, so they get a surplus of time, and are rewritten only when that has run out.
            now, entries = time.time(), (_entry_key(key, 1), _entry_key(key, length))
            statement = "UPDATE cache SET expires = ? WHERE key BETWEEN ? AND ? AND expires < ?"
            self._db.execute(statement, (now + 2 * seconds, *entries, now + seconds))

    def entries(self, key: str) -> list[str]:
        last = _entry_key(key, int(self.recall([key]).get(key, 0)))
        query = "SELECT value FROM cache WHERE key BETWEEN ? AND ? ORDER BY key"
        return [value for (value,) in self._db.execute(query, (_entry_key(key, 1), last))]

    def remove_expired(self, limit: int) -> int:
        """Removes up to `limit` rows from each table, and returns the larger number."""
        statement = "DELETE FROM {0} WHERE rowid IN (SELECT rowid FROM {0} WHERE expires <= ? LIMIT ?)"
        tables = "links", "cache"
        return max(self._db.execute(statement.format(table), (time.time(), limit)).rowcount for table in tables)

    def checkpoint(self) -> bool:
        """Copies the write-ahead log into the file while others go on writing. False if a reader held some back."""
        ((busy, written, copied),) = self._all("PRAGMA wal_checkpoint(PASSIVE)")
        return bool(not busy and written == copied)

    def restart_log(self) -> None:
        """Empties the write-ahead log with the writers locked out. A busy store's log would otherwise grow for ever."""
        self._db.execute("PRAGMA busy_timeout = 50")
        try:
            self._all("PRAGMA wal_checkpoint(RESTART)")
        finally:
            self._db.execute("PRAGMA busy_timeout = 0")
        self.remember("log-restarted", "", 0)  # the first write to a new log is flushed, so spare a search that

    def close(self, *, untouched: bool = False) -> None:
        if untouched:
            close_untouched(self._db, self._path)
        else:
            self._db.close()

    def _all(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield


def _padded(values: Sequence[object]) -> tuple[str, list[object]]:
    """Makes the marks and values for IN, padded to a power of two, since each length is a statement to compile."""
    length = 1 << (len(values) - 1).bit_length()
    return "?," * (length - 1) + "?", [*values, *[None] * (length - len(values))]


def _as_values(rows: Sequence[tuple[object, ...]]) -> Iterator[tuple[str, list[object]]]:
    """Makes the marks and values for VALUES, in runs whose lengths are powers of two, so that few statements serve."""
    while rows:
        length = 1 << (len(rows).bit_length() - 1)
        yield ",".join([f"({','.join('?' * len(rows[0]))})"] * length), list(chain.from_iterable(rows[:length]))
        rows = rows[length:]


def _nullable(expires: float) -> float | None:
    return None if expires == math.inf else expires


def _entry_key(key: str, number: int) -> str:
    return f"{key}#{number:012}"


def _slot(token: str) -> int:
    """Turns a token's start into the 4-byte number that the index holds. Tokens may share one."""
    return int(token[:6], 36) - 2**31
