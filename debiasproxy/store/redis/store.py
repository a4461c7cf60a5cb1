"""Links in Redis or Redis Cluster, which several proxies can share. Redis itself removes the expired ones."""

import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from debiasproxy.errors import StoreError
from debiasproxy.store.base import SECRET_TRUSTED_FOR, Lifetime
from debiasproxy.store.redis.connection import command, failure
from debiasproxy.store.redis.durability import find_risks, require_flushing
from debiasproxy.store.redis.schema import (
    CACHE_PREFIX,
    FORMAT_VERSION,
    HEAD_KEYS,
    LINK_PREFIX,
    LIST_PREFIX,
    NO_EXPIRY,
    READ_HEAD,
    add_links,
    agree_on_secret,
    extend_link,
    for_each,
    milliseconds,
)
from debiasproxy.store.redis.servers import Servers


class RedisStore:
    """It remembers no link: Redis may be flushed at any moment, so only Redis can say that one is saved."""

    def __init__(self, url: str, lifetime: Lifetime, *, survive_power_cut: bool = False) -> None:
        self._servers = Servers(url, require_flushing if survive_power_cut else None)
        self._lifetime, self._survive_power_cut = lifetime, survive_power_cut
        self._secret, self._secret_trusted_until = secrets.token_hex(32).encode(), 0.0
        self._is_format_known = False

    async def secret(self) -> bytes:
        if time.monotonic() > self._secret_trusted_until:
            await self.check()
        return self._secret

    async def save(self, links: Mapping[str, str]) -> None:
        if not links:
            return
        if not self._is_format_known:
            await self.check()
        keys = [LINK_PREFIX + token for token in links]
        commands = [*READ_HEAD, *add_links(keys, links.values(), self._lifetime.grant()), *for_each("PTTL", keys)]
        replies = await self._servers.run([*HEAD_KEYS, *keys, *keys], commands)
        if replies[0] == FORMAT_VERSION and replies[1] == self._secret:
            self._secret_trusted_until = time.monotonic() + SECRET_TRUSTED_FOR
        else:
            self._is_format_known = False
            await self.check()
        left = replies[-len(keys) :]
        if self._is_due(min(set(left) - {NO_EXPIRY}, default=NO_EXPIRY)):
            await self._extend(links, left)

    async def lookup(self, tokens: Collection[str]) -> dict[str, str]:
        if not tokens:
            return {}
        tokens = set(tokens)
        keys = [LINK_PREFIX + token for token in tokens]
        replies = await self._servers.run(keys * 2, for_each("GET", keys) + for_each("PTTL", keys))
        found = [each for each in zip(tokens, replies, replies[len(keys) :], strict=False) if each[1] is not None]
        urls = {token: url.decode() for token, url, _ in found}
        with suppress(StoreError):  # a full or read-only Redis must not break links that are already saved
            await self._extend(urls, [left for _, _, left in found])
        return urls

    async def recall(self, keys: Collection[str]) -> dict[str, str]:
        names = [CACHE_PREFIX + key for key in keys]
        values = await self._servers.run(names, for_each("GET", names))
        return {key: value.decode() for key, value in zip(keys, values, strict=True) if value is not None}

    async def remember(self, key: str, value: str, seconds: float) -> None:
        name = CACHE_PREFIX + key
        await self._servers.run([name], [command("SET", name, value, "PX", milliseconds(seconds))])

    async def add_to_count(self, key: str, amount: int, seconds: float) -> int:
        name = CACHE_PREFIX + key
        return int(await self._change(name, seconds, command("INCRBY", name, amount)))

    async def append(self, key: str, value: str, seconds: float, limit: int) -> None:
        name = LIST_PREFIX + key
        await self._change(name, seconds, command("RPUSH", name, value), command("LTRIM", name, -limit, -1))

    async def entries(self, key: str) -> list[str]:
        name = LIST_PREFIX + key
        (values,) = await self._servers.run([name], [command("LRANGE", name, 0, -1)])
        return [value.decode() for value in values]

    async def check(self) -> None:
        # Offering the secret that is in use keeps links the same after Redis has lost its data.
        self._secret = await agree_on_secret(self._servers, self._secret)
        self._secret_trusted_until, self._is_format_known = time.monotonic() + SECRET_TRUSTED_FOR, True

    async def risks(self) -> list[str]:
        links_expire = self._lifetime.seconds is not None
        return await find_risks(self._servers, links_expire=links_expire, survive_power_cut=self._survive_power_cut)

    async def close(self) -> None:
        self._servers.close()

    async def _change(self, key: str, seconds: float, *changes: bytes) -> Any:
        """The first change's reply. It is a transaction, so that no key is left without an expiry."""
        steps = [command("MULTI"), *changes, command("PEXPIRE", key, milliseconds(seconds)), command("EXEC")]
        reply = (await self._servers.run([key], [b"".join(steps)], width=len(steps)))[-1][0]
        if isinstance(reply, Exception):
            raise failure(reply)
        return reply

    def _is_due(self, milliseconds_left: int) -> bool:
        return self._lifetime.needs_refresh(None if milliseconds_left == NO_EXPIRY else milliseconds_left / 1000)

    async def _extend(self, links: Mapping[str, str], milliseconds_left: list[int]) -> None:
        keys, commands, grant = [], [], self._lifetime.grant()
        for (token, url), left in zip(links.items(), milliseconds_left, strict=True):
            if self._is_due(left):
                key = LINK_PREFIX + token
                keys += [key, key]
                commands += [extend_link(key, grant), *add_links([key], [url], grant)]  # it may have expired since
        await self._servers.run(keys, commands)
