"""GET /inspect, and the three routes that its page calls.

The page itself holds no search. Those come by POST alone, so that an agent's tool for fetching pages cannot read them.
"""

import asyncio
from typing import Any

from aiohttp import web
from pydantic import BaseModel

from debiasproxy.errors import RequestError
from debiasproxy.model.sites import host_of, is_loopback
from debiasproxy.search.validation import validated
from debiasproxy.server.auth import has_key, require_key
from debiasproxy.server.bodies import BROWSER_HEADERS, json_response, read_object
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.server.inspector.trial import kept_request, pasted_request, profiles_to_try, try_profile
from debiasproxy.server.inspector.view import with_marks
from debiasproxy.server.pages import inspector_page

_RELAY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"


class _Chosen(BaseModel):
    id: str
    profile: str = ""
    """Empty for the search as it was sent."""


class _Pasted(BaseModel):
    text: str
    profile: str
    query: str = ""
    provider: str = ""


async def answer_inspector(incoming: Incoming, server: Server) -> web.Response:
    _refuse_strangers(incoming, server)
    is_admitted = has_key(server.services.settings, incoming.http.headers, incoming.options.key)
    return inspector_page(200 if is_admitted else 401)  # the page then asks for the key


async def answer_searches(incoming: Incoming, server: Server) -> web.Response:
    await _admitted_body(incoming, server)
    assert server.history
    settings = server.services.settings
    answer = {
        "searches": await asyncio.to_thread(server.history.summaries),
        "profiles": list(profiles_to_try(settings)),
        "profile": settings.profile,
        "providers": list(server.services.providers),
        "max_request_bytes": settings.max_request_bytes,
    }
    return json_response(answer, headers=BROWSER_HEADERS)


async def answer_kept_search(incoming: Incoming, server: Server) -> web.Response:
    chosen = validated(_Chosen, await _admitted_body(incoming, server))
    assert server.history
    if not (search := await asyncio.to_thread(server.history.search, chosen.id)):
        raise RequestError(404, "this search is no longer kept")
    if chosen.profile:
        return await _marked(await try_profile(kept_request(search), chosen.profile, server.services, was_served=True))
    return await _marked(search)


async def answer_pasted(incoming: Incoming, server: Server) -> web.Response:
    pasted = validated(_Pasted, await _admitted_body(incoming, server))
    asked = await asyncio.to_thread(pasted_request, pasted.text, pasted.query, pasted.provider)
    return await _marked(await try_profile(asked, pasted.profile, server.services))


async def _marked(view: dict[str, Any]) -> web.Response:
    return json_response(await asyncio.to_thread(with_marks, view), headers=BROWSER_HEADERS)


async def _admitted_body(incoming: Incoming, server: Server) -> dict[str, Any]:
    _refuse_strangers(incoming, server)
    require_key(server.services.settings, incoming.http.headers, incoming.options.key)
    return await read_object(incoming.http, server.services.settings)


def _refuse_strangers(incoming: Incoming, server: Server) -> None:
    """Raises RequestError for a page of another origin, or a host's name that the settings do not give.

    Any site can point its own name at the proxy, and is then of the same origin. Only the name gives it away.
    """
    settings, headers = server.services.settings, incoming.http.headers
    host = headers.get("Host", "").lower()
    name = host_of(f"//{host}")
    # A reverse proxy on the same machine may make the whole world look local.
    is_local = is_loopback(name) and (settings.key or not any(header in headers for header in _RELAY_HEADERS))
    if not (is_local or (name and name in (host_of(f"//{each}") for each in settings.inspect_hosts))):
        raise RequestError(403, "the inspector answers at localhost, and at the names in the setting inspect_hosts")
    if headers.get("Origin", f"//{host}").lower().partition("//")[2] != host:
        raise RequestError(403, "a web page of another origin may not call the inspector")
