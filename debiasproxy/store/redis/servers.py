"""Sending each command to the server that has its key. A cluster shows itself by its first redirection."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hiredis import ReplyError
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from debiasproxy.errors import StoreError, StoreUnreachableError
from debiasproxy.store.base import DEADLINE
from debiasproxy.store.redis.connection import RedisAddress, Server, Vetting, command, failure

_ATTEMPTS = 6
_MAP_TRUSTED_FOR = 0.5


class Servers:
    def __init__(self, url: str, vet: Vetting | None = None) -> None:
        self._first, self._vet = Server(RedisAddress.parse(url), vet), vet
        self._known = {(self._first.address.host, self._first.address.port): self._first}
        self._owners: list[Server] = []
        """A cluster's server for each slot. It is empty until Redis turns out to be a cluster."""
        self._mapping = asyncio.Lock()
        self._map_trusted_until = 0.0

    async def run(self, keys: Sequence[str], commands: Sequence[bytes], width: int = 1) -> list[Any]:
        """The replies to some commands, each on the key beside it. A transaction is one command of `width` replies."""
        if not commands:
            return []
        deadline = time.monotonic() + DEADLINE
        if self._owners:
            return await self._run_in_cluster(keys, commands, width, deadline)
        replies = await self._first.send(b"".join(commands), len(commands) * width, deadline)
        if error := _first_error(replies):
            if not _is_redirection(error):
                raise self._failure(self._first, error)
            # What this node did carry out is repeated. That is harmless: a count or a list is one key, so one node.
            self._owners = self._owners or [self._first] * REDIS_CLUSTER_HASH_SLOTS
            return await self._run_in_cluster(keys, commands, width, deadline)
        return replies

    async def ask(self, server: Server, *words: str | bytes | int) -> Any:
        """The reply to a command without a key, which may be a ReplyError."""
        return (await server.send(command(*words), 1, time.monotonic() + DEADLINE))[0]

    async def primaries(self) -> list[Server]:
        slots = await self.ask(self._owners[0] if self._owners else self._first, "CLUSTER", "SLOTS")
        if isinstance(slots, list) and slots:
            self._take_map(self._owners[0] if self._owners else self._first, slots)
        elif self._owners:
            raise StoreUnreachableError("the Redis cluster does not tell its nodes; allow CLUSTER SLOTS")
        return list(dict.fromkeys(self._owners)) or [self._first]

    def close(self) -> None:
        for server in self._known.values():
            server.close()

    async def _run_in_cluster(
        self, keys: Sequence[str], commands: Sequence[bytes], width: int, deadline: float
    ) -> list[Any]:
        slots = [key_slot(key.encode()) for key in keys]
        results: list[Any] = [None] * (len(commands) * width)
        # The commands still to do, each with the server that is importing its slot, if there is one.
        left: dict[int, Server | None] = dict.fromkeys(range(len(commands)))
        problem: StoreError = StoreUnreachableError("the Redis cluster keeps redirecting")
        for _ in range(_ATTEMPTS):
            shares: dict[tuple[Server, bool], list[int]] = {}
            for index, importer in left.items():
                shares.setdefault((importer or self._owners[slots[index]], bool(importer)), []).append(index)
            sends = (
                _send(server, [commands[index] for index in indexes], width, is_asking, deadline)
                for (server, is_asking), indexes in shares.items()
            )
            left = {}
            for ((server, _), indexes), answer in zip(shares.items(), await asyncio.gather(*sends), strict=True):
                if isinstance(answer, StoreError):  # a replica may have taken the node's place
                    problem = answer
                    left.update(dict.fromkeys(indexes))
                    continue
                has_errors = _first_error(answer)
                for place, index in enumerate(indexes):
                    replies = answer[place * width : (place + 1) * width]
                    if has_errors and (error := _first_error(replies)):
                        left[index] = self._follow(server, error)
                    else:
                        results[index * width : (index + 1) * width] = replies
            if not left:
                return results
            if time.monotonic() >= deadline:
                break
            if None in left.values():
                await self._renew_map(deadline)
        raise problem

    def _follow(self, server: Server, error: ReplyError) -> Server | None:
        """Returns the server to ask this once. A slot that has moved for good is noted instead."""
        if not _is_redirection(error):
            raise self._failure(server, error)
        kind, slot, endpoint = str(error).split()
        host, _, port = endpoint.rpartition(":")
        target = self._server(server, host, int(port))
        if kind == "ASK":
            return target
        self._owners[int(slot)] = target
        return None

    async def _renew_map(self, deadline: float) -> None:
        """Every node is asked and the first map is taken, since any of them may be the one that is down."""

        async def ask(server: Server) -> tuple[Server, Any]:
            with suppress(StoreError):
                return server, await self.ask(server, "CLUSTER", "SLOTS")
            return server, None

        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()), self._mapping:
                if time.monotonic() < self._map_trusted_until:
                    return
                questions = [asyncio.create_task(ask(server)) for server in self._known.values()]
                try:
                    for answer in asyncio.as_completed(questions):
                        server, slots = await answer
                        if isinstance(slots, list) and slots:
                            self._take_map(server, slots)
                            break
                finally:
                    self._map_trusted_until = time.monotonic() + _MAP_TRUSTED_FOR
                    for question in questions:
                        question.cancel()

    def _take_map(self, teller: Server, slots: list[Any]) -> None:
        self._owners = self._owners or [teller] * REDIS_CLUSTER_HASH_SLOTS
        for first, last, *nodes in slots:
            primary, *_ = [self._server(teller, (node[0] or b"").decode(), node[1]) for node in nodes]
            self._owners[first : last + 1] = [primary] * (last + 1 - first)

    def _server(self, teller: Server, host: str, port: int) -> Server:
        """An empty host means that of the node which named it."""
        host = host or teller.address.host
        if (host, port) not in self._known:
            self._known[host, port] = Server(replace(self._first.address, host=host, port=port), self._vet)
        return self._known[host, port]

    @staticmethod
    def _failure(server: Server, error: ReplyError) -> StoreError:
        if str(error).startswith(("READONLY", "MASTERDOWN", "NOAUTH")):
            server.reconnect()  # after a failover, the same name leads to another server
        return failure(error)


async def _send(
    server: Server, commands: list[bytes], width: int, is_asking: bool, deadline: float
) -> list[Any] | StoreError:
    try:
        if not is_asking:
            return await server.send(b"".join(commands), len(commands) * width, deadline)
        asking = command("ASKING")
        replies = await server.send(asking + asking.join(commands), len(commands) * (width + 1), deadline)
    except StoreError as error:
        return error
    del replies[:: width + 1]
    return replies


def _first_error(replies: list[Any]) -> ReplyError | None:
    if ReplyError not in map(type, replies):
        return None
    return next(reply for reply in replies if isinstance(reply, ReplyError))


def _is_redirection(error: ReplyError) -> bool:
    return str(error).startswith(("MOVED ", "ASK "))
