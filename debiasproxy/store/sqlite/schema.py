"""The SQLite store's format: making a file, upgrading one, and refusing one without changing it."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from debiasproxy.errors import StoreError

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"dbpx")
LOG_BYTES = 16 * 2**20
"""The write-ahead log is cut back to this size when it starts over, so a longer one is due for a checkpoint."""
_OPENING_LOCK_TIMEOUT = 5.0
_FULLY_CHECKED_BYTES = 32 * 2**20
"""The largest file of which every page is checked. For a larger one, that would hold up the start."""
_SMALLEST_PAGE = 512

# The statements that lead to each version from the one before.
_MIGRATIONS = {
    # Rows are appended and found through a 4-byte slot. With the random token as the key, each write
    # would land on a page of its own, and writes slow down badly at millions of links.
    1: (
        "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE links (id INTEGER PRIMARY KEY, slot INTEGER NOT NULL, token TEXT NOT NULL, url TEXT NOT NULL,"
        " expires REAL)",
        "CREATE INDEX links_by_slot ON links (slot)",
        "CREATE INDEX links_by_expiry ON links (expires) WHERE expires IS NOT NULL",
        "CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL)",
        "CREATE INDEX cache_by_expiry ON cache (expires)",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    # A save is one row here, a JSON object of URLs by token. The first row is always an empty one, which marks
    # how far the journal has been merged into `links` and keeps ids from being used twice.
    2: (
        "CREATE TABLE journal (id INTEGER PRIMARY KEY, expires REAL, links BLOB NOT NULL)",
        "INSERT INTO journal VALUES (1, NULL, '{}')",
    ),
    # A link's URL may have its name in front, as store/targets.py says, which an older release would take for the URL.
    3: (),
}


def connect(path: Path, *, upgrade: bool = True, inspect: bool = True, flush: bool = False) -> sqlite3.Connection:
    """Opens a connection that never waits for a lock. `upgrade` also creates the file; `inspect` looks for damage."""
    try:
        if upgrade and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):  # it holds the secret, and every address that a search returned
                path.touch(mode=0o600, exist_ok=False)
        _refuse_cut_file(path)
        if not os.access(path, os.R_OK | os.W_OK if upgrade else os.R_OK):
            raise PermissionError("it is not writable" if upgrade else "it is not readable")
        db = sqlite3.connect(
            _uri(path, "rw"), _OPENING_LOCK_TIMEOUT, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            version = readable_version(db, path)
            if inspect and version:
                _refuse_damage(db, path)
            if upgrade:
                if version < FORMAT_VERSION:
                    _upgrade(db, path)
                _enter_wal_mode(db)
            _configure(db, flush)
        except BaseException:
            close_untouched(db, path)
            raise
    except (OSError, sqlite3.Error) as error:
        if is_damage(error):
            raise damaged(path, error) from None
        reason = getattr(error, "strerror", None) or error
        raise StoreError(f"cannot open the link store {path}: {reason}. Name another with --store.") from None
    return db


def readable_version(db: sqlite3.Connection, path: Path) -> int:
    """Returns the file's format, or 0 for a blank file. Refuses a newer format, and another program's database."""
    # One statement, since another process may be making the file.
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ((application, version, tables),) = db.execute(query).fetchall()
    if not (application or version or tables):
        return 0
    if application != APPLICATION_ID:
        raise StoreError(f"{path} is some other program's database. Name another file with --store.")
    if version not in _MIGRATIONS:
        raise StoreError(f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade it.")
    return int(version)


def close_untouched(db: sqlite3.Connection, path: Path) -> None:
    """Closes a connection without changing the file.

    The last connection to close copies the write-ahead log into the file, unless it is a read-only one.
    """
    if not log_size(path) or not path.exists():
        db.close()
        return
    with closing(db), closing(sqlite3.connect(_uri(path, "ro"), 0, uri=True)) as last:
        with suppress(sqlite3.Error):
            last.execute("PRAGMA user_version").fetchall()
        db.close()


def log_size(path: Path) -> int:
    try:
        return Path(f"{path.resolve()}-wal").stat().st_size
    except OSError:
        return 0


def error_code(error: Exception) -> int | None:
    """Returns SQLite's primary result code for an error, if it has one."""
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return code and code & 0xFF


def is_damage(error: Exception) -> bool:
    return error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or _is_garbled_text(error)


def damaged(path: Path, reason: object) -> StoreError:
    reason = "it holds garbled text" if _is_garbled_text(reason) else reason  # that message quotes a real URL
    return StoreError(
        f"the link store {path} is damaged, or is no link store ({reason}), and is left as it is."
        " Move it aside with its -wal and -shm files and restore a backup, or name another file with --store."
    )


def _is_garbled_text(error: object) -> bool:
    return str(error).startswith("Could not decode")


def _uri(path: Path, mode: str) -> str:
    return f"{path.absolute().as_uri()}?mode={mode}"


def _refuse_cut_file(path: Path) -> None:
    """Refuses a file shorter than a page. SQLite would take it for a new one, or delete its log."""
    has_log = log_size(path) > 0
    size = path.stat().st_size
    if path.is_file() and size < _SMALLEST_PAGE and (size or has_log):
        raise damaged(path, "it is too short")


def _refuse_damage(db: sqlite3.Connection, path: Path) -> None:
    size, (page_size,) = path.stat().st_size, db.execute("PRAGMA page_size").fetchone()
    if size % page_size and not log_size(path):  # a log may hold the rest of a page that met a full disk
        raise damaged(path, "it ends in the middle of a page")
    if size <= _FULLY_CHECKED_BYTES:
        if db.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise damaged(path, "some pages are malformed")
        return
    for column, table in ("id", "links"), ("slot", "links"), ("key", "cache"), ("value", "meta"):
        for end in "min", "max":
            db.execute(f"SELECT {end}({column}) FROM {table}").fetchall()


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    db.execute("BEGIN IMMEDIATE")
    with db:
        # Read again under the lock, as another process may have got there first.
        for version in range(readable_version(db, path) + 1, FORMAT_VERSION + 1):
            for statement in *_MIGRATIONS[version], f"PRAGMA user_version = {version}":
                db.execute(statement)


def _configure(db: sqlite3.Connection, flush: bool) -> None:
    for setting in (
        # Under NORMAL a commit reaches the operating system unflushed: safe from kill -9, not from a power cut.
        f"synchronous = {'FULL' if flush else 'NORMAL'}",
        f"fullfsync = {flush}",
        "checkpoint_fullfsync = ON",
        "wal_autocheckpoint = 0",
        f"journal_size_limit = {LOG_BYTES}",
        "secure_delete = FAST",
        "temp_store = MEMORY",
        "cache_size = -4096",  # KiB: room for the pages that one step of a merge changes
        "busy_timeout = 0",
    ):
        db.execute(f"PRAGMA {setting}")


def _enter_wal_mode(db: sqlite3.Connection) -> None:
    # This one statement ignores the lock timeout, and processes that start together do collide on it.
    deadline = time.monotonic() + _OPENING_LOCK_TIMEOUT
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
