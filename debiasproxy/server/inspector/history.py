"""The latest searches, which all workers share, within a fixed number and size."""

import secrets
import sqlite3
import threading
from pathlib import Path
from typing import Any

from debiasproxy.text import jsonio

MAX_SEARCHES = 100
MAX_BYTES = 32 * 2**20
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = TRUNCATE;
    CREATE TABLE IF NOT EXISTS searches (place INTEGER PRIMARY KEY, id TEXT, size INTEGER, summary BLOB, details BLOB);
"""
_FORGET_OLDEST = """
    DELETE FROM searches WHERE place IN (
        SELECT place FROM (
            SELECT place, count(*) OVER newer AS number, sum(size) OVER newer AS bytes
            FROM searches WINDOW newer AS (ORDER BY place DESC)
        ) WHERE number > ? OR bytes > ?
    )
"""


class History:
    """Holds searches in memory, or in the workers' temporary folder. Any thread may call its methods, which block."""

    def __init__(self, shared_folder: Path | None) -> None:
        location = shared_folder / "inspector.sqlite" if shared_folder else ":memory:"
        self._database = sqlite3.connect(location, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._lock = threading.Lock()

    def add(self, summary: dict[str, Any], details: bytes) -> None:
        # A random id, since a page that stays open over a restart would take a new search for one that it has.
        summary = summary | {"id": secrets.token_hex(8)}
        row = summary["id"], len(details), jsonio.dumps(summary), details
        with self._lock, self._database:
            self._database.execute("INSERT INTO searches VALUES (NULL, ?, ?, ?, ?)", row)
            self._database.execute(_FORGET_OLDEST, (MAX_SEARCHES, MAX_BYTES))

    def summaries(self) -> list[dict[str, Any]]:
        """Returns a few facts of each search, the newest first."""
        return [jsonio.loads(row[0]) for row in self._rows("SELECT summary FROM searches ORDER BY place DESC")]

    def search(self, search_id: str) -> dict[str, Any] | None:
        rows = self._rows("SELECT summary, details FROM searches WHERE id = ?", search_id)
        return next((jsonio.loads(summary) | jsonio.loads(details) for summary, details in rows), None)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _rows(self, statement: str, *values: str) -> list[Any]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()
