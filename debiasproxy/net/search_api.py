"""The client for the search APIs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from debiasproxy.errors import RequestError
from debiasproxy.net.session import forward_proxy, open_session

NO_RETRY = {"X-Should-Retry": "false"}
"""For a failure that would come again, each time after the search had been billed."""
LARGE_BYTES = 2**20
MakeRoom = Callable[[], Awaitable[None]]
_FAILURES = aiohttp.ClientError, HttpProcessingError, OSError


@dataclass(slots=True)
class Outgoing:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes
    timeout: float
    may_repeat: bool
    may_stream: bool = False


@dataclass(slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    chunks: AsyncIterator[bytes] | None = None
    """In place of the body, where the answer is a stream of events. Such a reply must be closed."""
    close: Callable[[], None] = lambda: None
    timing: str = ""
    """The Server-Timing header, which is not passed back, since it may name sources."""


class SearchApiClient:
    """Sends a request and returns the decompressed answer. Every failure is a RequestError."""

    def __init__(self, max_response_bytes: int, *, use_forward_proxy: bool = True) -> None:
        self._max_response_bytes = max_response_bytes
        self._pooled = open_session(aiohttp.TCPConnector(limit=0))
        # When one kept-alive connection is stale, the others in the pool usually are too.
        self._fresh = open_session(aiohttp.TCPConnector(limit=0, force_close=True))
        self._forward_proxy = cache(forward_proxy if use_forward_proxy else lambda origin: None)

    async def send(self, request: Outgoing, reserve_large_response: MakeRoom | None = None) -> Reply:
        """Sends a request, and reads its answer.

        `reserve_large_response` is awaited before reading past LARGE_BYTES. That wait is outside the time limit.
        """
        try:
            async with asyncio.timeout(request.timeout) as deadline:
                response = await self._start(request)
                if request.may_stream and response.status < 300 and response.content_type == "text/event-stream":
                    chunks = self._chunks(response, request.timeout)
                    return Reply(response.status, response.headers, b"", chunks, response.close)
                try:
                    return Reply(
                        response.status, response.headers, await self._read(response, reserve_large_response, deadline)
                    )
                finally:
                    response.release()  # which closes a connection whose answer was not read to its end
        except _FAILURES as error:
            raise _explained(error, request.timeout) from None

    async def close(self) -> None:
        await self._pooled.close()
        await self._fresh.close()

    async def _start(self, request: Outgoing) -> aiohttp.ClientResponse:
        try:
            return await self._request(self._pooled, request)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError) as error:
            if not request.may_repeat or isinstance(error, aiohttp.ClientConnectorError):
                raise
            return await self._request(self._fresh, request)

    def _request(self, session: aiohttp.ClientSession, request: Outgoing) -> Awaitable[aiohttp.ClientResponse]:
        url = URL(request.url, encoded=True)  # or percent-escapes would be rewritten
        return session.request(
            request.method,
            url,
            headers=request.headers,
            data=request.body or None,
            allow_redirects=False,
            proxy=self._forward_proxy(f"{url.scheme}://{url.raw_authority}"),
        )

    async def _read(
        self, response: aiohttp.ClientResponse, reserve_large_response: MakeRoom | None, deadline: asyncio.Timeout
    ) -> bytes:
        content, chunks, size = response.content, [], 0
        if not content.is_eof() and (response.content_length or 0) > self._max_response_bytes:
            raise self._too_large()
        while not content.at_eof():
            chunks.append(await content.readany())
            if (size := size + len(chunks[-1])) > self._max_response_bytes:
                chunks.clear()  # the error's traceback would keep them
                raise self._too_large()
            if size > LARGE_BYTES:
                # A little input can unpack to many chunks, between which nothing else would run.
                await asyncio.sleep(0)
                if reserve_large_response:
                    await _untimed(reserve_large_response, deadline)
                    reserve_large_response = None
        return b"".join(chunks)

    async def _chunks(self, response: aiohttp.ClientResponse, patience: float) -> AsyncIterator[bytes]:
        size = 0
        while True:
            try:
                async with asyncio.timeout(patience):
                    chunk = await response.content.readany()
            except _FAILURES as error:
                raise _explained(error, patience) from None
            if not chunk:
                return
            if (size := size + len(chunk)) > self._max_response_bytes:
                raise self._too_large()
            yield chunk

    def _too_large(self) -> RequestError:
        limit = self._max_response_bytes
        message = f"the search API's answer is over the limit of {limit} bytes (max_response_bytes)"
        return RequestError(502, message, NO_RETRY)


async def _untimed(wait: MakeRoom, deadline: asyncio.Timeout) -> None:
    now, end = asyncio.get_running_loop().time, deadline.when()
    assert end is not None
    left = end - now()
    deadline.reschedule(None)
    await wait()
    deadline.reschedule(now() + left)


def _explained(error: Exception, timeout: float) -> RequestError:
    if isinstance(error, TimeoutError):
        return RequestError(504, f"the search API did not answer in time (limit: {timeout:g} s)")
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError | aiohttp.InvalidURL):
        return RequestError(502, "the forward proxy in HTTPS_PROXY or HTTP_PROXY is malformed, or refused")
    if isinstance(error, aiohttp.ClientConnectorError):
        return RequestError(502, f"cannot connect to the search API at {error.host}: {error.os_error}")
    # The error's own text may quote the raw answer.
    return RequestError(502, f"the search API's answer was cut or malformed ({type(error).__name__})")
