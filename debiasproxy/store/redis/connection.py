"""One connection to one Redis server, which all of a process's requests share.

redis-py reads the address, but its client spends more time on ten links than the rest of a search does. Here the
commands of concurrent requests go out in one write, and hiredis parses the replies.
"""

import asyncio
import math
import ssl
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import hiredis
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from debiasproxy.errors import StoreError, StoreUnreachableError
from debiasproxy.store.base import DEADLINE

_REST_AFTER_SILENCE = 1.0
"""Seconds for which a silent server is not asked again, so that a request does not wait once for each of its steps."""
_REFUSED_LOGIN = ("WRONGPASS", "NOAUTH", "NOPERM", "ERR AUTH", "ERR invalid password", "ERR Client sent AUTH")
_SILENT = f"Redis did not answer within {DEADLINE:g} s"


class DroppedError(StoreUnreachableError):
    """The connection ended, and a new one may well work."""


pack: Callable[[Any], bytes] = hiredis.pack_command


def command(*words: str | bytes | int) -> bytes:
    return pack(words)


def failure(reply: Exception) -> StoreError:
    if str(reply).startswith(_REFUSED_LOGIN):
        return StoreError("Redis refused the user name or password in the store's address, or that user lacks rights")
    # An unknown command's message goes on to quote its arguments, and so a real URL.
    return StoreUnreachableError(f"Redis cannot be used: {str(reply).partition(', with args')[0]}")


@dataclass(frozen=True, slots=True)
class RedisAddress:
    host: str
    """Or the path of a Unix socket, where `port` is None."""
    port: int | None
    tls: ssl.SSLContext | None
    greeting: tuple[bytes, ...] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "RedisAddress":
        try:
            # This opens nothing, but is where an unknown option in the address shows.
            parsed: Any = ConnectionPool.from_url(url).make_connection()  # type: ignore[no-untyped-call]
            tls = parsed.ssl_context.get() if url.startswith("rediss") else None
        except OSError as error:
            raise StoreError(f"a certificate or key in the Redis address cannot be read: {error}") from None
        except (ValueError, TypeError, RedisError):
            raise StoreError("the Redis address is malformed; write redis://[:PASSWORD@]HOST[:PORT][/DB]") from None
        greeting = []
        if parsed.username or parsed.password:
            greeting.append(command("AUTH", *filter(None, [parsed.username]), parsed.password or ""))
        if parsed.db:
            greeting.append(command("SELECT", parsed.db))
        if parsed.client_name:
            greeting.append(command("CLIENT", "SETNAME", parsed.client_name))
        host, port = (parsed.path, None) if url.startswith("unix") else (parsed.host, parsed.port)
        return cls(host, port, tls, tuple(greeting))


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.is_usable, self.fell_silent_at = True, -math.inf
        self._loop, self._parser = asyncio.get_running_loop(), hiredis.Reader()
        self._unsent: list[bytes] = []
        self._replies: list[Any] = []
        self._waiting: deque[tuple[asyncio.Future[list[Any]], int, float]] = deque()
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport

    def send(self, commands: bytes, replies: int, deadline: float) -> asyncio.Future[list[Any]]:
        """An error that Redis answers with is among the replies, as a ReplyError."""
        answer: asyncio.Future[list[Any]] = self._loop.create_future()
        if not self.is_usable:
            answer.set_exception(DroppedError("Redis closed the connection"))
            return answer
        if not self._unsent:
            self._loop.call_soon(self._write)
        self._unsent.append(commands)
        self._waiting.append((answer, replies, deadline))
        if deadline < self._alarm_at:
            self._set_alarm(deadline)
        return answer

    def data_received(self, data: bytes) -> None:
        self._parser.feed(data)
        replies, next_reply = self._replies, self._parser.gets
        try:
            while (reply := next_reply()) is not False:
                replies.append(reply)
        except hiredis.ProtocolError:
            self.end(StoreUnreachableError("what answers at the store's address is not Redis"))
        taken = 0
        while self._waiting and taken + self._waiting[0][1] <= len(replies):
            answer, count, _ = self._waiting.popleft()
            if not answer.cancelled():
                answer.set_result(replies[taken : taken + count])
            taken += count
        del replies[:taken]
        if not self._waiting and (replies or not self.is_usable):  # replies to nothing would be taken for the next
            self.end()

    def connection_lost(self, exc: Exception | None) -> None:
        self.end()

    def retire(self) -> None:
        """End once the replies that are due have come."""
        self.is_usable = False
        if not self._waiting:
            self.end()

    def end(self, error: StoreError | None = None) -> None:
        self.is_usable = False
        self._unsent.clear()
        self._set_alarm(math.inf)
        self._transport.abort()
        while self._waiting:
            if not (answer := self._waiting.popleft()[0]).cancelled():
                answer.set_exception(error or DroppedError("Redis closed the connection"))

    def _write(self) -> None:
        if self._unsent and not self._transport.is_closing():
            self._transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def _set_alarm(self, moment: float) -> None:
        """One timer for all who wait, since one each would cost more than their commands."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm_at = moment
        self._alarm = None if moment == math.inf else self._loop.call_later(moment - time.monotonic(), self._ring)

    def _ring(self) -> None:
        earliest = min((deadline for _, _, deadline in self._waiting), default=math.inf)
        if earliest > time.monotonic():
            self._set_alarm(earliest)
        else:
            self.fell_silent_at = time.monotonic()
            self.end(StoreUnreachableError(_SILENT))


Vetting = Callable[[Connection, float], Awaitable[None]]
"""Raises StoreError if the server at the other end of a new connection must not be used."""


class Server:
    """Connects when it is first needed, and again whenever the connection has ended."""

    def __init__(self, address: RedisAddress, vet: Vetting | None) -> None:
        self.address, self._vet = address, vet
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._fell_silent_at = -math.inf

    async def send(self, commands: bytes, replies: int, deadline: float) -> list[Any]:
        connection = self._connection
        if not (connection and connection.is_usable):
            connection = await self._connect(deadline)
        try:
            return await connection.send(commands, replies, deadline)
        except DroppedError:  # Sent again, once. At worst a count then errs high, or a list has a value twice.
            return await (await self._connect(deadline)).send(commands, replies, deadline)

    def reconnect(self) -> None:
        if self._connection:
            self._connection.retire()

    def close(self) -> None:
        if self._connection:
            self._connection.end(StoreUnreachableError("the store is closed"))

    async def _connect(self, deadline: float) -> Connection:
        if self._connection:
            self._fell_silent_at = max(self._fell_silent_at, self._connection.fell_silent_at)
        if time.monotonic() < self._fell_silent_at + _REST_AFTER_SILENCE:
            raise StoreUnreachableError(_SILENT)
        try:
            async with asyncio.timeout(deadline - time.monotonic()), self._connecting:
                if not (self._connection and self._connection.is_usable):
                    self._connection = await self._greeted(await self._open(), deadline)
                return self._connection
        except TimeoutError:
            self._fell_silent_at = time.monotonic()
            raise StoreUnreachableError(_SILENT) from None
        except (OSError, UnicodeError) as error:
            raise StoreUnreachableError(f"Redis cannot be reached: {error}") from error

    async def _open(self) -> Connection:
        loop, address = asyncio.get_running_loop(), self.address
        if address.port is None:
            return (await loop.create_unix_connection(Connection, address.host))[1]
        return (await loop.create_connection(Connection, address.host, address.port, ssl=address.tls))[1]

    async def _greeted(self, connection: Connection, deadline: float) -> Connection:
        try:
            if greeting := self.address.greeting:
                for reply in await connection.send(b"".join(greeting), len(greeting), deadline):
                    if isinstance(reply, hiredis.ReplyError):
                        if "SELECT" in str(reply) or "DB index" in str(reply):
                            raise StoreError(f"Redis has no database of the number in the store's address: {reply}")
                        raise failure(reply)
            if self._vet:
                await self._vet(connection, deadline)
        except BaseException:
            self._fell_silent_at = max(self._fell_silent_at, connection.fell_silent_at)
            connection.end()
            raise
        return connection
