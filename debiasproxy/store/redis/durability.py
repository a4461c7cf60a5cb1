"""The settings of a Redis server that lose links."""

from contextlib import suppress
from typing import Any

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ResponseError

from debiasproxy.errors import StoreError
from debiasproxy.store.redis.client import RedisClient

_FLUSH_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "no-appendfsync-on-rewrite": "no"}


async def find_risks(redis: RedisClient, *, links_expire: bool, survive_power_cut: bool) -> list[str]:
    """Returns a warning for each setting that can lose links.

    It prefers INFO, since hosted services often forbid CONFIG.
    """
    risks = []
    for server in await redis.primaries():
        facts = await redis.ask(server, "INFO") or {}
        policy = facts.get("maxmemory_policy")
        if policy is None or "aof_enabled" not in facts:
            risks.append(
                "Redis does not tell its settings. It can lose links unless it has appendonly yes and"
                " maxmemory-policy noeviction"
            )
        if facts.get("aof_enabled") == 0:
            has_no_snapshots = await redis.ask(server, "CONFIG GET", "save") == {"save": ""}
            loss = "every link" if has_no_snapshots else "the links since its last snapshot, if it takes any,"
            risks.append(f"Redis has no append-only file, so it loses {loss} when it restarts. Set appendonly yes")
        # The volatile policies drop only keys that expire.
        if policy and policy != "noeviction" and (links_expire or not policy.startswith("volatile")):
            risks.append(
                f"Redis has maxmemory-policy {policy}, so it evicts links when it is full."
                " Set maxmemory-policy noeviction"
            )
        if survive_power_cut and not await redis.ask(server, "CONFIG GET", "appendfsync"):
            risks.append("Redis forbids CONFIG, so survive_power_cut cannot be checked. It needs appendfsync always")
    return list(dict.fromkeys(risks))


async def greet_and_require_flushing(connection: AbstractConnection) -> None:
    """Logs in on a new connection, and refuses a server that is known to answer a write before it is on the disk."""

    async def ask(*command: str) -> Any:
        await connection.send_command(*command)
        with suppress(ResponseError):
            return await connection.read_response()

    await connection.on_connect()
    found = {name: reply[1].decode() for name in _FLUSH_SETTINGS if (reply := await ask("CONFIG", "GET", name))}
    if b"aof_enabled:0" in (await ask("INFO", "persistence") or b""):
        found["appendonly"] = "no"
    if wrong := [f"{name} {value}" for name, value in _FLUSH_SETTINGS.items() if found.get(name, value) != value]:
        raise StoreError(f"survive_power_cut is on, so Redis must be set to {' and '.join(wrong)}")
