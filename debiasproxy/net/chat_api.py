"""The client for an OpenAI-compatible chat endpoint."""

import asyncio
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from yarl import URL

from debiasproxy.errors import RequestError
from debiasproxy.model.sites import host_of, is_loopback
from debiasproxy.net.search_api import Outgoing, Reply, SearchApiClient
from debiasproxy.text import jsonio
from debiasproxy.text.redaction import Redactor

_MAX_REPLY_BYTES = 2**19
_MAX_CONNECTIONS = 128
_PATH = "/chat/completions"


class Completion(NamedTuple):
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class ChatClient:
    """Asks one chat endpoint for completions, with a limit on time, size and connections."""

    def __init__(self, base_url: str, key: str | None, timeout: float) -> None:
        self._urls = _chat_urls(base_url)
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._key = Redactor([key or ""], "REDACTED")
        self._timeout = timeout
        self._http = SearchApiClient(_MAX_REPLY_BYTES, use_forward_proxy=not is_loopback(host_of(base_url)))
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def complete(self, body: bytes) -> Completion:
        """Sends one request. Raises RequestError, whose message never quotes the endpoint: that may repeat the key."""
        for url in self._urls:
            if (reply := await self._post(url, body)).status != 404:
                self._urls = [url]
                break
        if reply.status != 200:
            raise RequestError(502, f"answered with status {reply.status}")
        try:
            return read_completion(jsonio.loads(self._key.redact(reply.body)))
        except ValueError:
            raise RequestError(502, "did not answer with a chat completion") from None

    async def close(self) -> None:
        await self._http.close()

    async def _post(self, url: str, body: bytes) -> Reply:
        try:
            async with self._connections:
                return await self._http.send(Outgoing("POST", url, self._headers, body, self._timeout, may_repeat=True))
        except RequestError as error:
            failure = "did not answer in time" if error.status == 504 else "cannot be reached, or broke off"
            raise RequestError(error.status, failure) from None


def read_completion(document: Any) -> Completion:
    """Reads the first choice of a chat completion, without any part that is thinking. Raises ValueError."""
    try:
        content, usage = document["choices"][0]["message"].get("content") or "", document.get("usage") or {}
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        return Completion(content, int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0))
    except (LookupError, TypeError, AttributeError):
        raise ValueError("not a chat completion") from None


def _chat_urls(base_url: str) -> list[str]:
    """Returns the addresses that a pasted URL may mean, the likelier first. Most servers want /v1, and some do not."""
    url = str(URL(base_url))
    if url.endswith(_PATH):
        return [url]
    url = url.rstrip("/")
    return [url + _PATH] if re.search(r"/v\d", urlsplit(url).path) else [f"{url}/v1{_PATH}", url + _PATH]
