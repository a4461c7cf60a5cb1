"""Reading and adding all of a Redis store's links, in steps that are short enough for proxies to go on."""

import math
import time
from collections.abc import AsyncIterator

from debiasproxy.errors import StoreError
from debiasproxy.store.base import Link, LoadResult
from debiasproxy.store.redis.client import STEP, RedisClient
from debiasproxy.store.redis.schema import (
    LINK_PREFIX,
    NO_EXPIRY,
    SECRET_KEY,
    add_link,
    add_names,
    agree_on_secret,
    read_links,
    set_expiry,
    stored_secret,
    upgrade_format,
)
from debiasproxy.store.targets import adds_name, url_of


class RedisBulkStore:
    """Exports and imports the links of a Redis store."""

    def __init__(self, url: str) -> None:
        self._redis = RedisClient(url)

    async def stored_secret(self) -> str | None:
        secret = await stored_secret(self._redis)
        return secret.decode() if secret else None

    async def offer_secret(self, secret: str, *, replace: bool) -> bool:
        is_taken = await agree_on_secret(self._redis, secret.encode()) == secret.encode()
        if replace and not is_taken:
            await self._redis.run([("SET", SECRET_KEY, secret)])
        return is_taken or replace

    async def links(self) -> AsyncIterator[list[Link]]:
        for server in await self._redis.primaries():
            cursor = None
            while cursor != 0:
                reply = await self._redis.ask(server, "SCAN", cursor or 0, "MATCH", LINK_PREFIX + "*", "COUNT", STEP)
                if reply is None:
                    raise StoreError("Redis refuses SCAN, which an export needs")
                cursor, keys = reply[0], [key.decode() for key in reply[1]]
                yield [
                    (key.removeprefix(LINK_PREFIX), url.decode(), expires)
                    for key, (url, expires) in zip(keys, await self._read(keys), strict=True)
                    if url is not None
                ]

    async def load(self, links: list[Link]) -> LoadResult:
        await upgrade_format(self._redis)
        loaded = LoadResult()
        for start in range(0, len(links), STEP):
            step = links[start : start + STEP]
            keys = [LINK_PREFIX + token for token, _, _ in step]
            commands = [add_link(key, link[1], _seconds_left(link[2])) for key, link in zip(keys, step, strict=True)]
            present = [place for place, reply in enumerate(await self._redis.run(commands)) if reply is None]
            loaded.added += len(step) - len(present)
            stored = await self._read([keys[place] for place in present])
            later: dict[str, float] = {}
            named: dict[str, str] = {}
            for place, (stored_url, stored_expiry) in zip(present, stored, strict=True):
                token, url, expires = step[place]
                if stored_url is not None and url_of(stored_url.decode()) != url_of(url):
                    loaded.conflicts.append(token)
                    continue
                if stored_url is not None and adds_name(stored_url.decode(), url):
                    named.setdefault(keys[place], url)
                if expires > stored_expiry + 1:
                    later[keys[place]] = max(expires, later.get(keys[place], 0))
            await add_names(self._redis, named)
            await self._redis.run([set_expiry(key, _seconds_left(expires)) for key, expires in later.items()])
        return loaded

    async def close(self) -> None:
        await self._redis.close()

    async def _read(self, keys: list[str]) -> list[tuple[bytes | None, float]]:
        """Reads each key's URL and time of expiry."""
        found, now = await read_links(self._redis, keys), time.time()
        return [(url, math.inf if left == NO_EXPIRY else now + left / 1000) for url, left in found]


def _seconds_left(expires: float) -> float | None:
    return None if expires == math.inf else expires - time.time()
