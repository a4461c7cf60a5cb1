"""Streamable HTTP, behind the same key and base URL choices as the proxy: [/k/KEY][/s/SESSION][/p/PROFILE]/mcp."""

import socket
from dataclasses import dataclass
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.mcp.caller_key import callers_key
from debiasproxy.mcp.proxy import Caller
from debiasproxy.mcp.tools import CALLER_KEY
from debiasproxy.model.base_url import parse_base_url
from debiasproxy.model.sites import is_loopback
from debiasproxy.server.auth import require_key

PATH = "/mcp"
_SHUTDOWN_GRACE = 10


async def serve_http(
    server: MCPServer[Any], settings: Settings, default: Caller, provider: str, listener: socket.socket
) -> None:
    host = listener.getsockname()[0]
    hosts = ["localhost:*", "127.0.0.1:*", f"[{host}]:*" if ":" in host else f"{host}:*"]
    # With no key, only the Host header tells a local client from a web page that has pointed its name at loopback.
    security = TransportSecuritySettings(
        validate_host=is_loopback(host) and not (settings.key or settings.allow_keyless),
        allowed_hosts=hosts,
        allowed_origins=[f"http://{each}" for each in hosts],
    )
    app = server.streamable_http_app(
        streamable_http_path=PATH,
        stateless_http=True,
        max_request_body_size=settings.max_request_bytes,
        transport_security=security,
    )
    # No access log, since a path may hold the key.
    config = uvicorn.Config(
        AuthMiddleware(app, settings, default, provider),
        log_config=None,
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_GRACE,
    )
    await uvicorn.Server(config).serve([listener])


@dataclass(frozen=True, slots=True)
class AuthMiddleware:
    """Checks the proxy's key, and leaves the request's Caller in its scope."""

    app: ASGIApp
    settings: Settings
    default: Caller
    provider: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http":
            try:
                scope = {**scope, CALLER_KEY: self._caller(scope), "path": PATH, "raw_path": PATH.encode()}
            except RequestError as error:
                app = JSONResponse({"detail": {"error": str(error)}}, error.status, error.headers)
        await app(scope, receive, send)

    def _caller(self, scope: Scope) -> Caller:
        options, headers = parse_base_url(scope["raw_path"].decode("latin-1")), Headers(scope=scope)
        if options.path != PATH or options.provider:
            raise RequestError(404, f"the MCP server is at {PATH}")
        require_key(self.settings, headers, options.key)
        return Caller(
            self.default.api_key or callers_key(headers, self.provider, self.settings),
            options.session or headers.get("X-Session-Id") or self.default.session,
            options.profile or self.default.profile,
        )
