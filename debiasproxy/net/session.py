"""HTTP client helpers, shared by the search API client and the page fetcher."""

import urllib.request
from urllib.parse import urlsplit

import aiohttp

MAX_HEADER_BYTES = 64 * 1024
_CONNECT_TIMEOUT = 10.0


def open_session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    """Opens an HTTP session that keeps no cookies, and leaves the overall time limit to the caller."""
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_TIMEOUT),
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
    )


async def read_up_to(response: aiohttp.ClientResponse, limit: int) -> tuple[bytes, bool]:
    """The decompressed body as far as the limit, and whether that is all of it."""
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            return bytes(body[:limit]), False
    return bytes(body), True


def forward_proxy(origin: str) -> str | None:
    """The forward proxy that the environment names for an origin, if any.

    aiohttp's own `trust_env` would do this in a thread for every request, and send ~/.netrc passwords too.
    """
    parts = urlsplit(origin)
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
