"""The Redis store's format: the names of its keys, its version, and how processes agree on its secret."""

from collections.abc import Iterable

from debiasproxy.errors import StoreError
from debiasproxy.store.redis.connection import command, pack
from debiasproxy.store.redis.servers import Servers

FORMAT_VERSION = b"1"
FORMAT_KEY = "debiasproxy:format"
SECRET_KEY = "debiasproxy:secret"
LINK_PREFIX = "debiasproxy:link:"
CACHE_PREFIX = "debiasproxy:cache:"
LIST_PREFIX = "debiasproxy:list:"
NO_EXPIRY = -1
"""What PTTL answers for a key that is kept for ever."""
HEAD_KEYS = FORMAT_KEY, SECRET_KEY
READ_HEAD = command("GET", FORMAT_KEY), command("GET", SECRET_KEY)


async def stored_secret(servers: Servers) -> bytes | None:
    version, secret = await servers.run(HEAD_KEYS, READ_HEAD)
    _require_readable(version or FORMAT_VERSION)
    return bytes(secret) if secret else None


async def agree_on_secret(servers: Servers, offer: bytes) -> bytes:
    """The store's secret, which is `offer` only if no other process set one first."""
    version, secret = await servers.run(HEAD_KEYS, READ_HEAD)
    _require_readable(version or await _first_value(servers, FORMAT_KEY, FORMAT_VERSION))
    return bytes(secret or await _first_value(servers, SECRET_KEY, offer))


def add_links(keys: Iterable[str], urls: Iterable[str], seconds: float | None) -> list[bytes]:
    """Commands that leave a link which is there already as it is."""
    options = (b"NX",) if seconds is None else (b"NX", b"PX", b"%d" % milliseconds(seconds))
    return [pack((b"SET", key, url, *options)) for key, url in zip(keys, urls, strict=True)]


def for_each(name: str, keys: Iterable[str]) -> list[bytes]:
    return [pack((name, key)) for key in keys]


def extend_link(key: str, seconds: float | None) -> bytes:
    return command("PERSIST", key) if seconds is None else command("PEXPIRE", key, milliseconds(seconds))


def milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)


async def _first_value(servers: Servers, key: str, offer: bytes) -> bytes:
    _, value = await servers.run([key, key], [command("SET", key, offer, "NX"), command("GET", key)])
    return bytes(value or offer)


def _require_readable(version: bytes) -> None:
    if version != FORMAT_VERSION:
        found, known = version.decode(errors="replace"), FORMAT_VERSION.decode()
        raise StoreError(f"Redis has format {found}, and this release reads {known}. Upgrade it.")
