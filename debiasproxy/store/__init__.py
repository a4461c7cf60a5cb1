"""The link store: from a token back to its URL. It also holds a small cache, for prices and sessions."""

from pathlib import Path

from debiasproxy.config.settings import REDIS_SCHEMES
from debiasproxy.store.base import DAY, BulkStore, Lifetime, LinkStore

__all__ = ["BulkStore", "LinkStore", "is_redis", "open_bulk_store", "open_store"]


def is_redis(location: str) -> bool:
    return location.startswith(tuple(f"{scheme}://" for scheme in REDIS_SCHEMES))


def open_store(location: str, link_days: float | None, *, survive_power_cut: bool = False) -> LinkStore:
    """Open an SQLite file, creating it if need be, or prepare to reach a Redis. Needs a running event loop."""
    lifetime = Lifetime(None if link_days is None else link_days * DAY)
    # Imported late, so that a start does not pay for the store it does not use.
    if is_redis(location):
        from debiasproxy.store.redis.store import RedisStore

        return RedisStore(location, lifetime, survive_power_cut=survive_power_cut)
    from debiasproxy.store.sqlite.store import SqliteStore

    return SqliteStore(Path(location), lifetime, survive_power_cut=survive_power_cut)


def open_bulk_store(location: str, *, writes: bool) -> BulkStore:
    """Open a store for an export or an import. Without `writes`, none is created or upgraded."""
    if is_redis(location):
        from debiasproxy.store.redis.bulk import RedisBulkStore

        return RedisBulkStore(location)
    from debiasproxy.store.sqlite.bulk import SqliteBulkStore

    return SqliteBulkStore(Path(location), writes=writes)
