"""Running commands on one Redis server, a Sentinel service or a cluster, with a deadline and plain errors."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import MasterNotFoundError
from redis.backoff import NoBackoff

from debiasproxy.errors import StoreError, StoreUnreachableError
from debiasproxy.store.base import DEADLINE
from debiasproxy.store.redis.address import parse_address

Command = tuple[str | bytes | int, ...]
Server = Redis | ClusterNode
_Result = TypeVar("_Result")

STEP = 1000
"""Commands or links to send at once. More would hold Redis up for others, and might outlast the deadline."""
_MAX_CONNECTIONS = 16
"""To each server, from one process. Further operations wait their turn, within their deadline."""
_PAUSE_AFTER_TIMEOUT = 1.0
"""Seconds for which a silent Redis is not asked again, so that a request does not wait once for each of its steps."""
_SENTINEL_TIMEOUT = 0.5
_CLUSTER_NODE_TIMEOUT = DEADLINE - 0.5
"""redis-py looks for a silent node's successor only if its own timeout comes first."""
_TIMED_OUT = f"Redis did not answer within {DEADLINE:g} s"


class _Cluster(RedisCluster):
    """Also follows a key to a new node that is taking over its first slot, where redis-py 8.2 raises AttributeError."""

    def get_node(self, host: str | None = None, port: int | None = None, node_name: str | None = None) -> Any:
        node = super().get_node(host, port, node_name)
        if node is None and host and port:
            node = ClusterNode(host, port, **self.connection_kwargs)
            self.nodes_manager.nodes_cache[node.name] = node
        return node


class RedisClient:
    """Connects when it is first used, and turns to a cluster client if Redis proves to be a cluster.

    Every method raises StoreError on failure. `on_connect` takes over the greeting of each new connection.
    """

    def __init__(self, url: str, on_connect: Callable[[Any], Awaitable[None]] | None = None) -> None:
        self._address = address = parse_address(url)
        self._options: dict[str, Any] = address.options | {"protocol": 2, "redis_connect_func": on_connect}
        self._options["socket_timeout"] = None  # the deadline covers it, and a timer for each reply is costly
        self._sentinel: Sentinel | None = None
        self._cluster: RedisCluster | None = None
        self._server = (
            self._sentinel_primary() if address.sentinels else Redis.from_pool(ConnectionPool(**self._options))
        )
        self._turns = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._paused_until = 0.0

    @property
    def is_cluster(self) -> bool:
        return self._cluster is not None

    async def run(self, commands: Sequence[Command]) -> list[Any]:
        """Sends commands of one key each as pipelines, and returns their replies.

        They are no transaction, which a cluster refuses while a slot is being moved, and which needs further rights.
        """

        async def send(step: Sequence[Command]) -> list[Any]:
            pipeline: Any = self._cluster.pipeline() if self._cluster else self._server.pipeline(transaction=False)
            for command in step:
                pipeline.execute_command(*command)
            return list(await pipeline.execute())

        replies = []
        for start in range(0, len(commands), STEP):
            replies += await self._within_deadline(partial(send, commands[start : start + STEP]))
        return replies

    async def error_of(self, server: Server, *command: str | bytes | int) -> exceptions.ResponseError | None:
        """Sends one server a command, and returns the error that it answers with, if any."""

        async def send() -> exceptions.ResponseError | None:
            try:
                await server.execute_command(*command)
            except exceptions.ResponseError as error:
                return error
            return None

        return await self._within_deadline(send)

    async def ask(self, server: Server, *command: str | bytes | int) -> Any:
        """Returns one server's reply to a command, or None if it refuses, as hosted services do with some."""

        async def send() -> Any:
            with suppress(exceptions.ResponseError):
                return await server.execute_command(*command)

        return await self._within_deadline(send)

    async def try_script(self, script: str, keys: Sequence[str], arguments: Sequence[str | int]) -> Any:
        """Returns a Lua script's reply, or None if Redis refuses it. A cluster does, since the keys are spread out."""
        return None if self._cluster else await self.ask(self._server, "EVAL", script, len(keys), *keys, *arguments)

    async def primaries(self) -> Sequence[Server]:
        """Returns the servers that hold the keys."""
        await self._within_deadline(self._detect_cluster)
        return self._cluster.get_primaries() if self._cluster else [self._server]

    async def close(self) -> None:
        for client in self._cluster, self._server, self._sentinel:
            if client:
                with suppress(exceptions.RedisError, TimeoutError):
                    await asyncio.wait_for(client.aclose(), DEADLINE)

    async def _within_deadline(self, operation: Callable[[], Awaitable[_Result]]) -> _Result:
        if time.monotonic() < self._paused_until:
            raise StoreUnreachableError(_TIMED_OUT)
        try:
            async with asyncio.timeout(DEADLINE), self._turns:
                return await self._with_one_retry(operation)
        except (TimeoutError, exceptions.TimeoutError):
            self._paused_until = time.monotonic() + _PAUSE_AFTER_TIMEOUT
            raise StoreUnreachableError(_TIMED_OUT) from None
        except (exceptions.RedisError, exceptions.RedisClusterException, OSError) as error:
            raise self._explain(error) from None

    async def _with_one_retry(self, operation: Callable[[], Awaitable[_Result]]) -> _Result:
        """Repeats an operation once if that may help. At worst a count then errs high, or a list has a value twice."""
        try:
            return await operation()
        except exceptions.AskError:  # MOVED is one too
            await self._detect_cluster()
        except (exceptions.ConnectionError, exceptions.ReadOnlyError, exceptions.MasterDownError):
            # After a failover, the same name leads to another server.
            await self._server.connection_pool.disconnect(inuse_connections=False)
        return await operation()

    def _sentinel_primary(self) -> Redis:
        address, options = self._address, self._options_with_timeout(None)
        for_sentinels = {name: value for name, value in options.items() if name.startswith("ssl_")}
        for_sentinels |= {"ssl": address.uses_tls, "protocol": 2, **address.sentinel_login}
        for_sentinels["socket_timeout"] = for_sentinels["socket_connect_timeout"] = _SENTINEL_TIMEOUT
        self._sentinel = Sentinel(address.sentinels, sentinel_kwargs=for_sentinels)
        primary: Redis = self._sentinel.master_for(address.service, ssl=address.uses_tls, **options)
        return primary

    def _options_with_timeout(self, seconds: float | None) -> dict[str, Any]:
        """Returns the options for a Sentinel or cluster client, which picks the class of its connections itself."""
        options = {name: value for name, value in self._options.items() if name != "connection_class"}
        return options | {"socket_timeout": seconds, "socket_connect_timeout": seconds}

    async def _detect_cluster(self) -> None:
        if not self._cluster and not self._options.get("db"):
            with suppress(exceptions.ResponseError):
                if slots := await self._server.execute_command("CLUSTER", "SLOTS"):  # type: ignore[no-untyped-call]
                    self._cluster = self._cluster or self._cluster_client(slots)
        if self._cluster:
            await self._cluster.initialize()

    def _cluster_client(self, slots: list[Any]) -> RedisCluster:
        options = self._options_with_timeout(_CLUSTER_NODE_TIMEOUT)
        host, port = options.pop("host", "localhost"), options.pop("port", 6379)
        if options.pop("path", None):  # a cluster is reached by TCP, so a Unix socket only leads to it
            primary = slots[0][2]
            host, port = (primary[0] or b"localhost").decode(), primary[1]
        cluster = _Cluster(
            host,
            port,
            ssl=self._address.uses_tls,
            protocol=2,
            retry=Retry(NoBackoff(), 1),
            require_full_coverage=False,
            dynamic_startup_nodes=False,  # the named node stays one to ask, as its name may outlast every address
        )
        # The constructor lacks some options that a connection takes, such as the greeting and `ssl_ca_path`.
        for settings in cluster.get_connection_kwargs(), cluster.startup_nodes[0].connection_kwargs:
            settings.update(options)
        return cluster

    def _explain(self, error: BaseException) -> StoreError:
        """Words one of redis-py's errors for the operator, without a password or a real URL."""
        if isinstance(error, exceptions.RedisClusterException):
            error = error.__cause__ or error
        # A pipeline's error quotes the command before the reason, and an unknown command's quotes it after.
        reason = str(error).rpartition("caused error: ")[2].partition(", with args")[0]
        match error:
            case StoreError():
                return error
            case exceptions.AuthenticationError():
                return StoreError("Redis refused the user name or password in the store's address")
            case exceptions.NoPermissionError():
                return StoreError(f"Redis refused the store's user, who lacks rights: {reason}")
            case exceptions.ResponseError() if "SELECT" in reason or "DB index" in reason:
                return StoreError(f"Redis has no database of the number in the store's address: {reason}")
            case MasterNotFoundError():
                reason = (
                    f"no sentinel names a working primary for {self._address.service!r}."
                    " If no failover is under way, check that name, the sentinels' addresses and sentinel_password"
                )
            case exceptions.AskError():
                reason = "the cluster does not tell its nodes; allow CLUSTER SLOTS"
            case _ if self._cluster and "mismatch" in reason:
                reason = (
                    "a node of the cluster announces an address that its certificate does not name. Set its"
                    f" cluster-announce-hostname, and cluster-preferred-endpoint-type hostname. {reason}"
                )
            case exceptions.InvalidResponse():
                return StoreUnreachableError("what answers at the store's address is not Redis")
        is_connected = not isinstance(error, exceptions.ConnectionError | OSError)
        return StoreUnreachableError(f"Redis cannot be {'used' if is_connected else 'reached'}: {reason}")
