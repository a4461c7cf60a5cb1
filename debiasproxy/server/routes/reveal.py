"""POST /v1/reveal: a text or any JSON value comes back with real addresses, and names if they are asked for."""

from aiohttp import web

from debiasproxy.errors import InputError, RequestError
from debiasproxy.search.reveal import reveal_answer
from debiasproxy.server.bodies import json_response, read_object
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.text import jsonio


async def answer_reveal(incoming: Incoming, server: Server) -> web.Response:
    services = server.services
    body = await read_object(incoming.http, services.settings)
    is_text, names = body.get("text") is not None, body.get("names")
    if not (isinstance(body["text"], str) and body.get("data") is None if is_text else "data" in body):
        raise RequestError(400, 'the body must have either "text", a string, or "data", any JSON value')
    if not isinstance(names, bool | None):
        raise RequestError(400, 'the body\'s "names" must be true or false')
    key = "text" if is_text else "data"
    try:
        size = len(jsonio.dumps(body))
        revealed = await reveal_answer(
            body[key], size, services.store, services.rules, services.public_url, names=bool(names), is_text=is_text
        )
    except (InputError, ValueError):
        raise RequestError(400, "the body's JSON is nested too deeply") from None
    incoming.stats.unresolved = len(revealed.unresolved)
    account = revealed.model_dump(include={"links", "unresolved", "unsure"} if names else {"links", "unresolved"})
    return json_response({key: getattr(revealed, key), **account})
