"""Reading a request's body within limits, and writing JSON answers."""

import asyncio
from collections.abc import Mapping
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError, HttpVersion11

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.text import jsonio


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


def require_method(request: web.BaseRequest, *methods: str) -> None:
    if ("GET" if request.method == "HEAD" else request.method) not in methods:
        message = f"this path takes {' or '.join(methods)}, not {request.method}"
        raise RequestError(405, message, {"Allow": ", ".join(methods)})
