"""POST /v1/mask: results that the caller already holds are masked as a search's would be."""

from aiohttp import web

from debiasproxy.model.mask import MaskRequest
from debiasproxy.search.answers import encode
from debiasproxy.search.held import mask_held, read_held
from debiasproxy.search.threads import executor_for_size
from debiasproxy.search.validation import validated
from debiasproxy.server.auth import refuse_other_origins
from debiasproxy.server.bodies import callers_base_url, parse_object, read_body
from debiasproxy.server.incoming import Incoming, Server


async def answer_mask(incoming: Incoming, server: Server) -> web.Response:
    services, stats, options = server.services, incoming.stats, incoming.options
    # A page could otherwise mint links that lead from the proxy's address to any other.
    refuse_other_origins(services.settings, incoming.http.headers)
    profile = services.profiles.choose(options.profile, stats)
    body = await read_body(incoming.http, services.settings)
    run = executor_for_size(len(body))
    asked = validated(MaskRequest, await run(parse_object, body))
    proxy_url = callers_base_url(incoming.http, options).removesuffix(f"/{options.provider}")
    held = await run(read_held, asked, profile, services.settings, proxy_url)

    request = held.search.request
    request.headers = incoming.http.headers
    server.prepare_to_record(incoming, request)
    stats.query = held.search.query if services.settings.log_queries else ""
    found = []
    try:
        masked, results = await mask_held(held, len(body), services, stats)
        stats.status, found = 200, [results]
    finally:
        await server.record_search(incoming, request, found)
    answer = {name: value for name, value in masked if value or name == "results"}
    return web.Response(body=await run(encode, answer), content_type="application/json")
