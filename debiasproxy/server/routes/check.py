"""POST /v1/check: an agent's choice is held against the results that its session showed."""

from aiohttp import web

from debiasproxy.check.answer import answer
from debiasproxy.check.evidence import gather_evidence
from debiasproxy.check.verdict import judge
from debiasproxy.errors import RequestError
from debiasproxy.links.reveal import reveal_text
from debiasproxy.model.check import CheckRequest
from debiasproxy.search.links import require_known, reveal_each
from debiasproxy.search.threads import off_loop
from debiasproxy.search.validation import validated
from debiasproxy.server.bodies import json_response, read_object
from debiasproxy.server.incoming import Incoming, Server


async def answer_check(incoming: Incoming, server: Server) -> web.Response:
    services, stats = server.services, incoming.stats
    asked = validated(CheckRequest, await read_object(incoming.http, services.settings))
    stats.session = asked.session or stats.session
    api_key = incoming.http.headers.get("Authorization")
    entries = await server.sessions.entries(stats.session, api_key) if stats.session else None
    revealed = require_known(await reveal_each([asked.chosen, *(each.url for each in asked.candidates)], services))
    try:
        if asked.remember:
            if entries is None:
                raise ValueError("remember: needs a session")
            asked.candidates = await server.sessions.remember(asked, entries, stats.session, api_key)
        evidence = await off_loop(gather_evidence, asked, entries)
    except ValueError as error:
        raise RequestError(400, str(error)) from None
    finding = await off_loop(judge, evidence, asked.objective)
    other = finding.runner_up.link if finding.runner_up else None
    revealed += await reveal_each([other or ""], services)
    urls = {link.token: link.url for each in revealed for link in each.links}
    checked = answer(
        evidence, finding, lambda link: reveal_text(link, urls).text, has_record=bool(entries), remembers=asked.remember
    )
    # What a model's tool can reach through a search's base URL must name no source.
    return json_response((checked.for_model() if incoming.options.has_search_choices else checked).model_dump())
