"""The MCP server's way to the proxy, to which it speaks in Tavily's shape."""

from dataclasses import dataclass
from typing import Any

import aiohttp
from mcp.server.mcpserver.exceptions import ToolError
from yarl import URL

from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.model.sites import host_of, is_loopback
from debiasproxy.net.session import forward_proxy
from debiasproxy.server.auth import KEY_HEADER
from debiasproxy.text import jsonio

_TIMEOUT = aiohttp.ClientTimeout(total=180, sock_connect=10)
_MAX_ERROR = 500


class RefusedError(ToolError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, slots=True)
class Caller:
    """On whose behalf a tool runs. The application sets all of this, and the model none."""

    api_key: str | None = None
    session: str | None = None
    profile: str | None = None


@dataclass(frozen=True, slots=True)
class Proxy:
    http: aiohttp.ClientSession
    root: str
    key: str | None
    provider: str
    is_tavily: bool
    """False for any other provider, even one that the user has declared under Tavily's name."""

    async def search(self, body: dict[str, Any], caller: Caller) -> dict[str, Any]:
        via = "" if self.is_tavily else f"/via/{self.provider}"
        return await self.post(f"/tavily{via}/search", body, caller)

    async def post(self, path: str, body: dict[str, Any], caller: Caller) -> dict[str, Any]:
        """Sends a request to the proxy, and returns its answer. Raises ToolError, in words fit for the model."""
        path = BaseUrlOptions("", session=caller.session, profile=caller.profile).choices + path
        headers = {"Content-Type": "application/json"} | ({KEY_HEADER: self.key} if self.key else {})
        if caller.api_key:
            headers["Authorization"] = f"Bearer {caller.api_key}"
        elif self.is_tavily:
            headers["X-Tavily-Access-Mode"] = "keyless"
        try:
            async with self.http.post(
                URL(self.root + path, encoded=True),
                data=jsonio.dumps(body),
                headers=headers,
                timeout=_TIMEOUT,
                allow_redirects=False,
                proxy=None if is_loopback(host_of(self.root)) else forward_proxy(self.root),
            ) as response:
                answer = jsonio.loads(await response.read())
        except (aiohttp.ClientError, TimeoutError):  # their messages quote the address, which may hold a key
            raise ToolError("the search proxy does not answer") from None
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ToolError("the search proxy's address does not answer as a debiasproxy does")
        if response.status >= 300:
            reason = _reason(answer)
            for key in filter(None, (caller.api_key, self.key)):  # a provider may quote the key that it refuses
                reason = reason.replace(key, "[key]")
            raise RefusedError(response.status, f"{reason[:_MAX_ERROR]} (status {response.status})")
        return answer


def _reason(answer: Any) -> str:
    while isinstance(answer, dict):
        answer = answer.get("detail") or answer.get("error") or answer.get("message")
    return answer if isinstance(answer, str) else "the request was refused"
