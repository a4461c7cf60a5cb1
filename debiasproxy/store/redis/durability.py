"""The settings of a Redis server that lose links."""

from typing import Any

from debiasproxy.errors import StoreError
from debiasproxy.store.redis.connection import Connection, command
from debiasproxy.store.redis.servers import Servers

_FLUSH_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "no-appendfsync-on-rewrite": "no"}


async def find_risks(servers: Servers, *, links_expire: bool, survive_power_cut: bool) -> list[str]:
    """From INFO where it can be, since hosted services often forbid CONFIG."""
    risks = []
    for server in await servers.primaries():
        info = await servers.ask(server, "INFO")
        lines = info.decode(errors="replace").splitlines() if isinstance(info, bytes) else []
        facts = dict(line.split(":", 1) for line in lines if ":" in line)
        policy = facts.get("maxmemory_policy")
        if policy is None or "aof_enabled" not in facts:
            risks.append(
                "Redis does not tell its settings. It can lose links unless it has appendonly yes and"
                " maxmemory-policy noeviction"
            )
        if facts.get("aof_enabled") == "0":
            has_no_snapshots = _setting(await servers.ask(server, "CONFIG", "GET", "save")) == ""
            loss = "every link" if has_no_snapshots else "the links since its last snapshot, if it takes any,"
            risks.append(f"Redis has no append-only file, so it loses {loss} when it restarts. Set appendonly yes")
        # The volatile policies drop only keys that expire.
        if policy and policy != "noeviction" and (links_expire or not policy.startswith("volatile")):
            risks.append(
                f"Redis has maxmemory-policy {policy}, so it evicts links when it is full."
                " Set maxmemory-policy noeviction"
            )
        if survive_power_cut and _setting(await servers.ask(server, "CONFIG", "GET", "appendfsync")) is None:
            risks.append("Redis forbids CONFIG, so survive_power_cut cannot be checked. It needs appendfsync always")
    return list(dict.fromkeys(risks))


async def require_flushing(connection: Connection, deadline: float) -> None:
    """Refuses a server that is known to answer a write before it is on the disk."""
    questions = b"".join(command("CONFIG", "GET", name) for name in _FLUSH_SETTINGS) + command("INFO", "persistence")
    *answers, info = await connection.send(questions, len(_FLUSH_SETTINGS) + 1, deadline)
    found = dict(zip(_FLUSH_SETTINGS, map(_setting, answers), strict=True))
    if isinstance(info, bytes) and b"aof_enabled:0" in info:
        found["appendonly"] = "no"
    if wrong := [f"{name} {value}" for name, value in _FLUSH_SETTINGS.items() if found[name] not in (None, value)]:
        raise StoreError(f"survive_power_cut is on, so Redis must be set to {' and '.join(wrong)}")


def _setting(reply: Any) -> str | None:
    return reply[1].decode() if isinstance(reply, list) and len(reply) == 2 else None
