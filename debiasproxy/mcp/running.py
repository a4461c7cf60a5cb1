"""Starting the MCP server, with a proxy of its own or in front of one that runs."""

import asyncio
import os
import re
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiohttp
from pydantic import SecretStr

from debiasproxy.client import ends_with_provider
from debiasproxy.config.settings import Settings, check_base_url
from debiasproxy.errors import ClientError, InputError
from debiasproxy.mcp.http import PATH, serve_http
from debiasproxy.mcp.proxy import Caller, Proxy
from debiasproxy.mcp.tools import Tools, make_server
from debiasproxy.model.base_url import BaseUrlOptions, options_in, possible_provider, proxy_root
from debiasproxy.net.session import open_session
from debiasproxy.providers import available_providers, check_provider_names
from debiasproxy.rules import load_rules
from debiasproxy.server.auth import refuse_open_proxy
from debiasproxy.server.process.sockets import Listeners, listen
from debiasproxy.server.process.startup import serving

_LOOPBACK = "127.0.0.1"
_PROBE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Choices:
    """The command's own flags."""

    url: str | None = None
    provider: str | None = None
    profile: str | None = None
    session: str | None = None
    http_port: int | None = None
    may_reveal: bool = False
    may_extract: bool = True


async def run(settings: Settings, choices: Choices) -> None:
    root, in_url = await _split(choices.url) if choices.url else ("", options_in(""))
    named = choices.provider or in_url.via or in_url.provider
    provider = (named or settings.tavily_via or settings.default_provider).lower()
    if provider in available_providers(settings) or not (root and await _ends_with_provider(f"{root}/{provider}")):
        check_provider_names(settings.model_copy(update={"default_provider": provider}))
    caller = Caller(_provider_key(provider), choices.session or in_url.session, choices.profile or in_url.profile)
    key = settings.key.get_secret_value() if settings.key else None

    async with AsyncExitStack() as stack:
        listener = None
        if choices.http_port is not None:
            if not key and (caller.api_key or "/k/" in root):
                raise InputError(
                    "over HTTP, anyone could spend this server's key. Set DEBIASPROXY_KEY to a key for callers."
                )
            refuse_open_proxy(settings)
            own = listen(settings.model_copy(update={"port": choices.http_port, "links_port": None}))
            listener = stack.enter_context(own.main)
            print(f"debiasproxy is serving MCP at {own.url}{PATH}", file=sys.stderr)
        if not root:
            _refuse_useless_start(settings, provider, has_key=bool(caller.api_key or listener))
            root, key = await stack.enter_async_context(_own_proxy(settings))
        http = await stack.enter_async_context(open_session(aiohttp.TCPConnector()))
        is_tavily = provider == "tavily" and provider not in settings.providers
        tools = Tools(Proxy(http, root, key, provider, is_tavily), caller, choices.may_extract and is_tavily)
        server = make_server(tools, may_reveal=choices.may_reveal)
        await (serve_http(server, settings, caller, provider, listener) if listener else server.run_stdio_async())


def _refuse_useless_start(settings: Settings, provider: str, *, has_key: bool) -> None:
    """Raises InputError if no search could succeed, which otherwise only the model would hear of.

    Tavily answers without a key, and so may a mirror.
    """
    if provider in settings.upstream or provider == "tavily":
        return
    adapter = available_providers(settings)[provider]
    if not adapter.default_url:
        raise InputError(f"{provider} has no central address. Add --upstream {provider}=URL.")
    if adapter.needs_key and not (has_key or provider in settings.provider_keys):
        raise InputError(f"{provider} needs a key. Set {_key_variable(provider)} in this server's environment.")


@asynccontextmanager
async def _own_proxy(settings: Settings) -> AsyncIterator[tuple[str, str]]:
    """Runs a proxy, and yields its address and key. The key stays in this process, so others can only follow links."""
    key, rules = secrets.token_urlsafe(), load_rules(settings.rules)
    links = _listen_for_links(settings)
    with links.main, socket.create_server((_LOOPBACK, 0)) as main:
        listeners = Listeners(main, links.main, f"http://{_LOOPBACK}:{main.getsockname()[1]}", links.public_url)
        async with serving(settings.model_copy(update={"key": SecretStr(key), "tavily_via": None}), rules, listeners):
            print(f"debiasproxy's links go to {links.public_url}/r/", file=sys.stderr)
            yield listeners.url, key


def _listen_for_links(settings: Settings) -> Listeners:
    """Listens where `serve` would, so that links outlive this process, or on a free port if that one is taken."""
    is_published = settings.links_port is not None
    host = (settings.links_host or settings.host) if is_published else _LOOPBACK
    place = {"host": host, "port": settings.links_port if is_published else settings.port, "links_port": None}
    with suppress(InputError):
        return listen(settings.model_copy(update=place))
    return listen(settings.model_copy(update=place | {"port": 0}))


async def _split(url: str) -> tuple[str, BaseUrlOptions]:
    """Splits an address into the proxy's root, and the choices that the address carries after it."""
    try:
        parts = urlsplit(check_base_url(url))
    except ValueError as error:
        raise InputError(f"--url: {error}") from None
    name = possible_provider(parts.path)
    name = name if name and await _ends_with_provider(parts.geturl()) else ""
    return f"{parts.scheme}://{parts.netloc}{proxy_root(parts.path, name)}", options_in(parts.path, name)


async def _ends_with_provider(url: str) -> bool:
    with suppress(ClientError):  # the proxy may start later
        return await asyncio.to_thread(ends_with_provider, url, _PROBE_SECONDS, {})
    return False


def _key_variable(provider: str) -> str:
    return re.sub(r"\W", "_", provider.upper()) + "_API_KEY"


def _provider_key(provider: str) -> str | None:
    """Reads a provider's key from the variable that the provider's own clients read."""
    name = "YDC_API_KEY" if provider == "you" and os.environ.get("YDC_API_KEY") else _key_variable(provider)
    key = os.environ.get(name, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{name} must be printable ASCII without spaces")
    return key or None
