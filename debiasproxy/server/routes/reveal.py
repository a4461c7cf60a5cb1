"""POST /v1/reveal: a text comes back with real addresses in place of its masked links."""

from aiohttp import web

from debiasproxy.errors import RequestError
from debiasproxy.search.links import reveal_links
from debiasproxy.server.bodies import json_response, read_object
from debiasproxy.server.incoming import Incoming, Server


async def answer_reveal(incoming: Incoming, server: Server) -> web.Response:
    text = (await read_object(incoming.http, server.services.settings)).get("text")
    if not isinstance(text, str):
        raise RequestError(400, 'the body must be {"text": "..."}, with a string')
    revealed = await reveal_links(text, server.services)
    incoming.stats.unresolved = len(revealed.unresolved)
    return json_response(revealed.model_dump())
