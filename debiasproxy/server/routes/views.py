"""POST /v1/views: the counterfactual views of a search's masked results."""

from aiohttp import web

from debiasproxy.counterfactual.views import ViewsRequest, make_views, page_indexes, sources_of
from debiasproxy.errors import RequestError
from debiasproxy.search.links import require_known, reveal_each
from debiasproxy.search.threads import executor_for_size
from debiasproxy.search.validation import validated
from debiasproxy.server.bodies import read_object
from debiasproxy.server.incoming import Incoming, Server

_BYTES_AROUND_RESULT = 64


async def answer_views(incoming: Incoming, server: Server) -> web.Response:
    settings = server.services.settings
    request = validated(ViewsRequest, dict(incoming.http.query) | await read_object(incoming.http, settings))
    revealed = require_known(await reveal_each([result.url for result in request.results], server.services))
    sources = sources_of(each.text for each in revealed)
    if revealed and not sources:
        raise RequestError(400, "no result's url is a masked link or names a site")

    # Every view repeats every text, so a small request can ask for a vast answer.
    view_bytes = sum(len(result.model_dump_json().encode()) + _BYTES_AROUND_RESULT for result in request.results)
    size = view_bytes * len(page_indexes(request, sources))
    if size > (most := settings.max_response_bytes):
        raise RequestError(413, f"the answer would be over {most} bytes; page it with a limit of {most // view_bytes}")
    body = await executor_for_size(size)(lambda: make_views(request, sources).model_dump_json().encode())
    return web.Response(body=body, content_type="application/json")
