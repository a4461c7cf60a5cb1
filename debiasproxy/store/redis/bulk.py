"""Reading and adding all of a Redis store's links, in steps that are short enough for proxies to go on."""

import math
import time
from collections.abc import AsyncIterator

from debiasproxy.store.base import Link, Loaded
from debiasproxy.store.redis.connection import command, failure
from debiasproxy.store.redis.schema import (
    LINK_PREFIX,
    NO_EXPIRY,
    SECRET_KEY,
    add_links,
    agree_on_secret,
    extend_link,
    for_each,
    stored_secret,
)
from debiasproxy.store.redis.servers import Servers

_STEP = 1000


class RedisBulkStore:
    def __init__(self, url: str) -> None:
        self._servers = Servers(url)

    async def stored_secret(self) -> str | None:
        secret = await stored_secret(self._servers)
        return secret.decode() if secret else None

    async def offer_secret(self, secret: str, *, replace: bool) -> bool:
        is_taken = await agree_on_secret(self._servers, secret.encode()) == secret.encode()
        if replace and not is_taken:
            await self._servers.run([SECRET_KEY], [command("SET", SECRET_KEY, secret)])
        return is_taken or replace

    async def links(self) -> AsyncIterator[list[Link]]:
        for server in await self._servers.primaries():
            cursor = None
            while cursor != b"0":
                reply = await self._servers.ask(server, "SCAN", cursor or 0, "MATCH", LINK_PREFIX + "*", "COUNT", _STEP)
                if isinstance(reply, Exception):
                    raise failure(reply)
                cursor, keys = reply[0], [key.decode() for key in reply[1]]
                yield [
                    (key.removeprefix(LINK_PREFIX), url.decode(), expires)
                    for key, (url, expires) in zip(keys, await self._read(keys), strict=True)
                    if url is not None
                ]

    async def load(self, links: list[Link]) -> Loaded:
        await stored_secret(self._servers)  # which refuses a newer format
        loaded = Loaded()
        for start in range(0, len(links), _STEP):
            step = links[start : start + _STEP]
            keys = [LINK_PREFIX + token for token, _, _ in step]
            commands = [add_links([key], [link[1]], _left(link[2]))[0] for key, link in zip(keys, step, strict=True)]
            present = [place for place, reply in enumerate(await self._servers.run(keys, commands)) if reply is None]
            loaded.added += len(step) - len(present)
            stored = await self._read([keys[place] for place in present])
            later: dict[str, float] = {}
            for place, (stored_url, stored_expiry) in zip(present, stored, strict=True):
                token, url, expires = step[place]
                if stored_url not in (None, url.encode()):
                    loaded.conflicts.append(token)
                elif expires > stored_expiry + 1:
                    later[keys[place]] = max(expires, later.get(keys[place], 0))
            await self._servers.run(list(later), [extend_link(key, _left(expires)) for key, expires in later.items()])
        return loaded

    async def close(self) -> None:
        self._servers.close()

    async def _read(self, keys: list[str]) -> list[tuple[bytes | None, float]]:
        replies = await self._servers.run(keys * 2, for_each("GET", keys) + for_each("PTTL", keys))
        now = time.time()
        expiries = [math.inf if left == NO_EXPIRY else now + left / 1000 for left in replies[len(keys) :]]
        return list(zip(replies, expiries, strict=False))


def _left(expires: float) -> float | None:
    return None if expires == math.inf else expires - time.time()
