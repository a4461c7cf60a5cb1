"""Checking that the store's user may run every command that a proxy needs. docs/operations.md lists them."""

from redis.exceptions import NoPermissionError, ResponseError

from debiasproxy.errors import StoreError
from debiasproxy.store.redis.client import Command, RedisClient
from debiasproxy.store.redis.schema import CACHE_PREFIX, LINK_PREFIX, LIST_PREFIX

_LINK, _CACHED, _LIST = (prefix + "rights-check" for prefix in (LINK_PREFIX, CACHE_PREFIX, LIST_PREFIX))
# Redis's own dry run is for administrators, so each command is really sent, in a form that leaves no key behind.
_READS: list[Command] = [("GET", _LINK), ("PTTL", _LINK), ("GET", _CACHED), ("LRANGE", _LIST, 0, 0)]
_WRITES: list[Command] = [
    *(("SET", key, "", "XX") for key in (_LINK, _CACHED)),
    ("INCRBY", _CACHED, "no number"),
    ("RPUSH", _LIST, ""),
    ("LTRIM", _LIST, 1, 0),
    *(("PEXPIRE", key, 1) for key in (_LINK, _CACHED, _LIST)),
]


async def check_rights(redis: RedisClient, *, links_expire: bool) -> list[str]:
    """Raises StoreError that names each refused command. A user who may only read can reveal, and gets a warning."""
    writes = _WRITES if links_expire else [*_WRITES, ("PERSIST", _LINK)]
    refused: dict[Command, None] = {}
    warnings = []
    for server in await redis.primaries():  # each node of a cluster has users of its own
        for command in (*_READS, *writes):
            if _is_refusal(await redis.error_of(server, *command)):
                refused[command] = None
        if redis.is_cluster and _is_refusal(await redis.error_of(server, "ASKING")):
            warnings = ["the Redis user may not run ASKING, so searches get 503 while the cluster moves slots"]
    if refused.keys() == set(writes):
        return ["the Redis user may only read, so links can be revealed, but every masked search gets 503"]
    if refused:
        names = list(dict.fromkeys(str(command[0]) for command in refused))
        rule = " ".join(f"+{name.lower()}" for name in names)
        raise StoreError(
            f"Redis refuses {', '.join(names)} on the proxy's keys; add ~debiasproxy:* {rule} to its user's rights"
        )
    return warnings


def _is_refusal(error: ResponseError | None) -> bool:
    return isinstance(error, NoPermissionError) or "unknown command" in str(error)
