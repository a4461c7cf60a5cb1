"""Reading a request within limits, and writing the proxy's own answers."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError, HttpVersion11

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.text import jsonio

BROWSER_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
NO_LOOK_UP = "Links cannot be looked up just now. Please try again in a moment."
_HOST = re.compile(r"[A-Za-z0-9._:\[\]-]{1,260}")


async def read_object(request: web.BaseRequest, settings: Settings) -> dict[str, Any]:
    """Reads a body that must be a JSON object."""
    return parse_object(await read_body(request, settings))


async def read_body(request: web.BaseRequest, settings: Settings) -> bytes:
    limit, content = settings.max_request_bytes, request.content
    if (request.content_length or 0) > limit:
        raise _too_large(limit)
    try:
        # Most bodies come with their headers, and need no timer.
        body = content.read_nowait() if content.is_eof() else b""
        if not content.at_eof():
            async with asyncio.timeout(settings.caller_timeout):
                body += await _rest(request, limit)
    except TimeoutError:
        raise RequestError(408, f"the request's body did not arrive within {settings.caller_timeout:g} s") from None
    except (web.RequestPayloadError, HttpProcessingError, OSError):
        raise RequestError(400, "the request's body is cut short, or does not match its Content-Encoding") from None
    if len(body) > limit:
        raise _too_large(limit)
    return body


async def _rest(request: web.BaseRequest, limit: int) -> bytearray:
    if request.headers.get("Expect", "").lower() == "100-continue" and request.version == HttpVersion11:
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0  # or aiohttp takes the answer to have begun
    body = bytearray()
    while len(body) <= limit and (chunk := await request.content.readany()):
        body += chunk
    return body


def _too_large(limit: int) -> RequestError:
    return RequestError(413, f"the request is over the limit of {limit} bytes (max_request_bytes)")


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        document = jsonio.loads(body)
    except ValueError as error:
        raise RequestError(400, f"the request's body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise RequestError(400, "the request's body must be a JSON object")
    return document


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(status=status, headers=headers, body=jsonio.dumps(value), content_type="application/json")


def plain_page(status: int, text: str) -> web.Response:
    """Makes an answer for a browser, in which no text can act as markup."""
    return web.Response(status=status, headers=BROWSER_HEADERS, text=text + "\n")


def callers_base_url(request: web.BaseRequest, options: BaseUrlOptions) -> str:
    """Returns the caller's own base URL, for links that only this caller gets.

    A key must not stand in what a model reads, so such a caller gets links that are relative to its base URL.
    """
    if options.key is not None or not _HOST.fullmatch(host := request.headers.get("Host", "")):
        return ""
    is_secure = request.secure or request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    return f"{'https' if is_secure else 'http'}://{host}{options.choices}"


def require_method(request: web.BaseRequest, *methods: str) -> None:
    if ("GET" if request.method == "HEAD" else request.method) not in methods:
        message = f"this path takes {' or '.join(methods)}, not {request.method}"
        raise RequestError(405, message, {"Allow": ", ".join(methods)})
