"""The Redis store's format: the names of its keys, its version, and how processes agree on its secret."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from debiasproxy.errors import StoreError
from debiasproxy.store.redis.client import Command, RedisClient
from debiasproxy.store.targets import adds_name

FORMAT_VERSION = b"2"
_WITHOUT_NAMES = b"1"
"""Its links are valid as they are, so an upgrade only sets the version, which keeps older releases out."""
FORMAT_KEY = "debiasproxy:format"
SECRET_KEY = "debiasproxy:secret"
LINK_PREFIX = "debiasproxy:link:"
CACHE_PREFIX = "debiasproxy:cache:"
LIST_PREFIX = "debiasproxy:list:"
NO_EXPIRY = -1
"""What PTTL answers for a key that is kept for ever."""
READ_HEADER: list[Command] = [("GET", FORMAT_KEY), ("GET", SECRET_KEY)]


async def stored_secret(redis: RedisClient) -> bytes | None:
    """Reads the store's secret, if it has one, and refuses a newer format."""
    version, secret = await redis.run(READ_HEADER)
    _require_readable(version or FORMAT_VERSION)
    return bytes(secret) if secret else None


async def agree_on_secret(redis: RedisClient, offer: bytes) -> bytes:
    """Returns the store's secret, which is `offer` only if no other process set one first."""
    version, secret = await redis.run(READ_HEADER)
    if version == _WITHOUT_NAMES:
        with suppress(StoreError):  # whoever may only read can still reveal, and each save tries again
            await upgrade_format(redis)
    elif version != FORMAT_VERSION:
        await upgrade_format(redis)
    return bytes(secret or await _set_if_absent(redis, SECRET_KEY, offer))


async def upgrade_format(redis: RedisClient) -> None:
    """Gives an empty store or an older one this release's format, and refuses a newer format."""
    (version,) = await redis.run([("GET", FORMAT_KEY)])
    _require_readable(version := version or await _set_if_absent(redis, FORMAT_KEY, FORMAT_VERSION))
    if version != FORMAT_VERSION:
        await redis.run([("SET", FORMAT_KEY, FORMAT_VERSION)])


async def read_links(redis: RedisClient, keys: Sequence[str]) -> list[tuple[bytes | None, int]]:
    """Reads each key's URL, and the milliseconds that it has left."""
    replies = await redis.run([(name, key) for key in keys for name in ("GET", "PTTL")])
    return list(zip(replies[::2], replies[1::2], strict=True))


async def add_names(redis: RedisClient, targets: Mapping[str, str]) -> None:
    """Gives names to those of the links, by key, that were saved without. Their expiry stays."""
    found = await read_links(redis, list(targets))
    await redis.run(
        [
            ("SET", key, target, "XX", *(() if left == NO_EXPIRY else ("PX", max(left, 1))))
            for (key, target), (known, left) in zip(targets.items(), found, strict=True)
            if known and adds_name(known.decode(), target)
        ]
    )


def add_link(key: str, url: str, seconds: float | None) -> Command:
    """Makes the command that adds a link, and leaves one that is there already as it is."""
    return "SET", key, url, *add_options(seconds)


def add_options(seconds: float | None) -> tuple[str | int, ...]:
    return ("NX",) if seconds is None else ("NX", "PX", milliseconds(seconds))


def set_expiry(key: str, seconds: float | None) -> Command:
    return ("PERSIST", key) if seconds is None else ("PEXPIRE", key, milliseconds(seconds))


def milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)


async def _set_if_absent(redis: RedisClient, key: str, offer: bytes) -> bytes:
    _, value = await redis.run([("SET", key, offer, "NX"), ("GET", key)])
    return bytes(value or offer)


def _require_readable(version: bytes) -> None:
    if version not in (_WITHOUT_NAMES, FORMAT_VERSION):
        found, known = version.decode(errors="replace"), FORMAT_VERSION.decode()
        raise StoreError(f"Redis has format {found}, and this release reads up to {known}. Upgrade it.")
