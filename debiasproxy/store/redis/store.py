"""Links in Redis, which several proxies can share. Redis itself removes the expired ones."""

import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from debiasproxy.errors import StoreError
from debiasproxy.store.base import SECRET_TRUSTED_FOR, Lifetime
from debiasproxy.store.redis.client import STEP, Command, RedisClient
from debiasproxy.store.redis.durability import find_risks, greet_and_require_flushing
from debiasproxy.store.redis.rights import check_rights
from debiasproxy.store.redis.schema import (
    CACHE_PREFIX,
    FORMAT_KEY,
    FORMAT_VERSION,
    LINK_PREFIX,
    LIST_PREFIX,
    NO_EXPIRY,
    READ_HEADER,
    SECRET_KEY,
    add_link,
    add_names,
    add_options,
    agree_on_secret,
    milliseconds,
    read_links,
    set_expiry,
)
from debiasproxy.store.targets import NAME_MARK, has_name

# KEYS are the format, the secret and the links. ARGV are the links' targets, and then the options of SET.
_ADD_LINKS = """
local replies = {redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2]), {}}
for i = 3, #KEYS do
    local is_new = redis.call('SET', KEYS[i], ARGV[i - 2], unpack(ARGV, #KEYS - 1))
    if not is_new and ARGV[i - 2]:byte() == MARK and redis.call('GET', KEYS[i]):byte() ~= MARK then
        table.insert(replies[3], KEYS[i])
    end
    replies[i + 1] = redis.call('PTTL', KEYS[i])
end
return replies
""".replace("MARK", str(ord(NAME_MARK)))
_APPEND = """
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('LTRIM', KEYS[1], ARGV[2], -1)
return redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""


class RedisStore:
    """Keeps links and the cache in Redis.

    It remembers no link itself: Redis may be flushed at any moment, so only Redis can say that one is saved.
    """

    def __init__(self, url: str, lifetime: Lifetime, *, survive_power_cut: bool = False) -> None:
        self._redis = RedisClient(url, greet_and_require_flushing if survive_power_cut else None)
        self._lifetime, self._survive_power_cut = lifetime, survive_power_cut
        self._secret, self._secret_trusted_until = secrets.token_hex(32).encode(), 0.0
        self._is_format_known = False
        self._takes_scripts = True

    async def secret(self) -> bytes:
        if time.monotonic() > self._secret_trusted_until:
            await self.check()
        return self._secret

    async def save(self, links: Mapping[str, str]) -> None:
        waiting = iter(links.items())
        while step := {LINK_PREFIX + token: url for token, url in islice(waiting, STEP)}:
            await self._save_step(step)

    async def _save_step(self, by_key: dict[str, str]) -> None:
        if not self._is_format_known:
            await self.check()
        version, secret, unnamed, *left = await self._add(by_key)
        if version == FORMAT_VERSION and secret == self._secret:
            self._secret_trusted_until = time.monotonic() + SECRET_TRUSTED_FOR
        else:
            self._is_format_known = False
            await self.check()
        if unnamed:
            await add_names(self._redis, {key.decode(): by_key[key.decode()] for key in unnamed})
        await self._extend({key: url for (key, url), ms in zip(by_key.items(), left, strict=True) if self._is_due(ms)})

    async def lookup(self, tokens: Collection[str]) -> dict[str, str]:
        urls, due, unique = {}, {}, set(tokens)
        found = await read_links(self._redis, [LINK_PREFIX + token for token in unique])
        for token, (url, left) in zip(unique, found, strict=True):
            if url is not None:
                urls[token] = url.decode()
                if self._is_due(left):
                    due[LINK_PREFIX + token] = urls[token]
        with suppress(StoreError):  # a full or read-only Redis must not break links that are already saved
            await self._extend(due)
        return urls

    async def recall(self, keys: Collection[str]) -> dict[str, str]:
        values = await self._redis.run([("GET", CACHE_PREFIX + key) for key in keys])
        return {key: value.decode() for key, value in zip(keys, values, strict=True) if value is not None}

    async def remember(self, key: str, value: str, seconds: float) -> None:
        await self._redis.run([("SET", CACHE_PREFIX + key, value, "PX", milliseconds(seconds))])

    async def add_to_count(self, key: str, amount: int, seconds: float) -> int:
        name = CACHE_PREFIX + key
        start: Command = ("SET", name, 0, "NX", "PX", milliseconds(seconds))  # so that it never lacks an expiry
        _, total, _ = await self._redis.run([start, ("INCRBY", name, amount), set_expiry(name, seconds)])
        return int(total)

    async def append(self, key: str, value: str, seconds: float, limit: int) -> None:
        name = LIST_PREFIX + key
        # A script is whole. A pipeline that is cut after its first command leaves a new list without an expiry.
        if self._takes_scripts and await self._redis.try_script(
            _APPEND, [name], [value, -limit, milliseconds(seconds)]
        ):
            return
        await self._redis.run([("RPUSH", name, value), ("LTRIM", name, -limit, -1), set_expiry(name, seconds)])

    async def entries(self, key: str) -> list[str]:
        (values,) = await self._redis.run([("LRANGE", LIST_PREFIX + key, 0, -1)])
        return [value.decode() for value in values]

    async def check(self) -> None:
        # Offering the secret that is in use keeps links the same after Redis has lost its data.
        self._secret = await agree_on_secret(self._redis, self._secret)
        self._secret_trusted_until, self._is_format_known = time.monotonic() + SECRET_TRUSTED_FOR, True

    async def risks(self) -> list[str]:
        links_expire = self._lifetime.seconds is not None
        risks = await check_rights(self._redis, links_expire=links_expire)
        return risks + await find_risks(
            self._redis, links_expire=links_expire, survive_power_cut=self._survive_power_cut
        )

    async def close(self) -> None:
        await self._redis.close()

    async def _add(self, urls: dict[str, str]) -> list[Any]:
        """Adds the links that are new.

        Returns the format, the secret, the keys that may lack their name, and the milliseconds that each link has left.
        A script costs the proxy much less than a pipeline, which serves for a cluster and where scripts are forbidden.
        """
        seconds = self._lifetime.grant()
        if self._takes_scripts:
            keys, arguments = [FORMAT_KEY, SECRET_KEY, *urls], [*urls.values(), *add_options(seconds)]
            if replies := await self._redis.try_script(_ADD_LINKS, keys, arguments):
                return list(replies)
        additions = [add_link(key, url, seconds) for key, url in urls.items()]
        replies = await self._redis.run([*additions, *READ_HEADER, *(("PTTL", key) for key in urls)])
        self._takes_scripts = False  # only now, since a full or read-only Redis refuses both
        version, secret, *left = replies[len(additions) :]
        present = [key for key, reply in zip(urls, replies, strict=False) if reply is None]
        return [version, secret, [key.encode() for key in present if has_name(urls[key])], *left]

    def _is_due(self, milliseconds_left: int) -> bool:
        return self._lifetime.needs_refresh(None if milliseconds_left == NO_EXPIRY else milliseconds_left / 1000)

    async def _extend(self, urls: dict[str, str]) -> None:
        """Gives links their full lifetime again, and adds any that has expired since it was read."""
        seconds = self._lifetime.grant()
        commands: list[Command] = [set_expiry(key, seconds) for key in urls]
        await self._redis.run(commands + [add_link(key, url, seconds) for key, url in urls.items()])
