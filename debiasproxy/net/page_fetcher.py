"""Fetches result pages. It sends nothing of the caller's, keeps no cookies, and says who it is."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from weakref import WeakValueDictionary

import aiohttp
from aiohttp.abc import AbstractResolver
from aiohttp.http import HttpProcessingError
from yarl import URL

from debiasproxy.model.sites import host_of
from debiasproxy.net import robots
from debiasproxy.net.address_guard import AddressGuard, NotPublicError
from debiasproxy.net.session import forward_proxy, open_session, read_up_to

MAX_PAGE_BYTES = 5 * 2**20
MAX_REDIRECTS = 5
PAGE_TIMEOUT = 10.0
CONNECTIONS_PER_HOST = 4
_HEADERS = {
    "User-Agent": f"{robots.AGENT}/{version('debiasproxy')} (reads a page that a search led to)",
    "Accept": "text/html,application/xhtml+xml",
    "Accept-Encoding": "gzip, deflate, br",
}
_REDIRECTS = (301, 302, 303, 307, 308)

_REASONS = {
    "forbidden_address": "is not a public http(s) address, and fetch_allow does not list it",
    "declined": "leads to a site that may not be visited",
    "robots": "the site's robots.txt does not allow it to be fetched",
    "refused": "the site refused",
    "missing": "there is no such page",
    "too_large": f"is over the limit of {MAX_PAGE_BYTES // 2**20} MiB",
    "not_html": "is not an HTML page",
    "timeout": f"did not arrive within {PAGE_TIMEOUT:g} s",
    "failed": "the site or its robots.txt could not be reached, or its answer was broken or redirects for ever",
}


class FetchError(Exception):
    """A page could not be fetched. `reason` is a short code, and the message never names the site."""

    def __init__(self, reason: str) -> None:
        super().__init__(_REASONS[reason])
        self.reason = reason


@dataclass(frozen=True, slots=True)
class FetchedPage:
    url: str
    """Where the redirects ended."""
    body: bytes
    content_type: str | None


class PageFetcher:
    """Fetches HTML pages from public addresses, obeying robots.txt and the limits on size and time."""

    def __init__(self, guard: AddressGuard, resolver: AbstractResolver | None = None) -> None:
        self._guard = guard
        self._resolver = resolver or aiohttp.ThreadedResolver()
        self._direct = open_session(
            aiohttp.TCPConnector(
                limit_per_host=CONNECTIONS_PER_HOST, resolver=self._resolver, socket_factory=guard.socket_for
            )
        )
        # This one connects to the operator's forward proxy alone, whose own address is usually private.
        self._proxied = open_session(aiohttp.TCPConnector(limit_per_host=CONNECTIONS_PER_HOST))
        self._forward_proxy = lru_cache(maxsize=1024)(forward_proxy)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._robots = robots.Robots(self._read_robots)

    async def fetch(self, url: str, may_visit: Callable[[str], bool] | None = None) -> FetchedPage:
        """Fetches one page, following its redirects.

        Raises FetchError, and nothing else. The wait for a turn at the host is not part of the time limit.

        `may_visit` is asked about the host of the address, and of each redirect, before anything is sent there.
        """
        turns = self._turns.setdefault(host_of(url), asyncio.Semaphore(CONNECTIONS_PER_HOST))
        async with turns, _failures_as_reasons(), await self._follow(url, may_visit, obey_robots=True) as response:
            if response.status != 200:
                raise FetchError("missing" if response.status in (404, 410) else "refused")
            if "Content-Type" in response.headers and "html" not in response.content_type:
                raise FetchError("not_html")
            body, is_whole = await read_up_to(response, MAX_PAGE_BYTES)
            if not is_whole:
                raise FetchError("too_large")
            return FetchedPage(str(response.url), body, response.headers.get("Content-Type"))

    async def close(self) -> None:
        await self._robots.close()
        await self._direct.close()
        await self._proxied.close()

    async def _follow(
        self, address: str, may_visit: Callable[[str], bool] | None, *, obey_robots: bool
    ) -> aiohttp.ClientResponse:
        url = URL(address)
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.raw_host or url.user or url.password:
                raise FetchError("forbidden_address")
            if may_visit and not may_visit(url.raw_host.lower().strip(".")):
                raise FetchError("declined")
            if obey_robots and not (verdict := await self._robots.allows(url)):
                raise FetchError("failed" if verdict is None else "robots")
            response = await self._get(url)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.close()
            url = url.join(URL(response.headers["Location"]))
        raise FetchError("failed")

    async def _get(self, url: URL) -> aiohttp.ClientResponse:
        if proxy := self._forward_proxy(str(url.origin())):
            # The forward proxy makes the connection, so the nearest to a check at connect is one just before.
            for found in await self._resolver.resolve(url.raw_host or "", url.port or 0, socket.AF_UNSPEC):
                self._guard.check(found["host"])
        session = self._proxied if proxy else self._direct
        return await session.get(url, headers=_HEADERS, allow_redirects=False, proxy=proxy)

    async def _read_robots(self, url: URL) -> str | None:
        try:
            async with _failures_as_reasons(), await self._follow(str(url), None, obey_robots=False) as response:
                if response.status == 200:
                    return (await read_up_to(response, robots.MAX_BYTES))[0].decode("utf-8-sig", errors="replace")
                return "" if 400 <= response.status < 500 and response.status != 429 else None
        except FetchError as error:
            if error.reason == "forbidden_address":
                raise
            return None


@asynccontextmanager
async def _failures_as_reasons() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(PAGE_TIMEOUT):
            yield
    except TimeoutError:
        raise FetchError("timeout") from None
    except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
        cause = getattr(error, "os_error", error)
        is_forbidden = isinstance(cause, NotPublicError) or isinstance(error, aiohttp.InvalidURL)
        raise FetchError("forbidden_address" if is_forbidden else "failed") from None
