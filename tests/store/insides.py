"""Looking into a store and changing it, so that no test has to wait for days to pass."""

import sqlite3
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path

import redis

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.store import open_store
from debiasproxy.store.base import DAY
from debiasproxy.store.sqlite.file import LinkFile
from debiasproxy.store.sqlite.journal import Journal

TOKEN = "abcdefgh234567ab"
FORMATS = Path(__file__).parent.parent / "formats"


@asynccontextmanager
async def opened(location, days=90, **options):
    store = open_store(str(location), days, **options)
    try:
        yield store
    finally:
        await store.close()


def made_up_links(count, series="a"):
    minter = LinkMinter(b"test", "")
    for number in range(count):
        minter.mask(f"https://{series}.example/{number}")
    return minter.minted


def sample_store(folder, version):
    with closing(sqlite3.connect(folder / "old.db")) as database:
        database.executescript((FORMATS / f"links-{version}.sql").read_text())
    return folder / "old.db"


def ask_redis(url, *command):
    with redis.Redis.from_url(url, protocol=2) as client:
        return client.execute_command(*command)


class Inside:
    def __init__(self, location):
        self._location, self._is_redis = str(location), "://" in str(location)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self._location)) as database, database:
            return database.execute(statement, values).fetchone()

    def merge(self):
        journal = Journal()
        with closing(LinkFile(Path(self._location))) as file:
            file._db.execute("PRAGMA busy_timeout = 20000")
            journal.catch_up(file)
            for batch in journal.sorted_batches():
                file.merge(batch)
            file.cut_journal(journal.last_row)

    def days_left(self, token=TOKEN):
        """None for ever. SQLite's one link is meant, unless it has several."""
        if self._is_redis:
            left = ask_redis(self._location, "PTTL", f"debiasproxy:link:{token}")
            return None if left == -1 else left / 1000 / DAY
        self.merge()
        return self.sql("SELECT (expires - ?) / ? FROM links ORDER BY token != ?", time.time(), DAY, token)[0]

    def leave_days(self, days):
        if self._is_redis:
            ask_redis(self._location, "PEXPIRE", f"debiasproxy:link:{TOKEN}", int(days * DAY * 1000))
        else:
            self.merge()
            self.sql("UPDATE links SET expires = ?", time.time() + days * DAY)

    def count(self):
        if self._is_redis:
            return len(ask_redis(self._location, "KEYS", "debiasproxy:link:*"))
        self.merge()
        return self.sql("SELECT count(*) FROM links")[0]

    def holds_anything(self):
        if self._is_redis:
            return bool(self.count())
        return self.sql("SELECT (SELECT count(*) FROM links) + (SELECT count(*) FROM journal) > 1")[0]

    def claim_format(self, version):
        if self._is_redis:
            ask_redis(self._location, "SET", "debiasproxy:format", version)
        else:
            self.sql(f"PRAGMA user_version = {version}")
