"""POST /v1/outcome: the application says what its agent finally chose, for an A/B run."""

import re

from aiohttp import web

from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import UNKNOWN_LINK
from debiasproxy.model.event_log import Outcome, Recorded
from debiasproxy.model.sites import host_of
from debiasproxy.search.links import reveal_each
from debiasproxy.search.validation import validated
from debiasproxy.server.bodies import json_response, read_object
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.server.telemetry.event_log import MAX_TEXT, SCHEME


async def answer_outcome(incoming: Incoming, server: Server) -> web.Response:
    stats = incoming.stats
    outcome = validated(Outcome, await read_object(incoming.http, server.services.settings))
    stats.session = outcome.session or stats.session
    if not stats.session and not outcome.chosen:
        raise RequestError(400, "an outcome with no link needs a session, or it could belong to no search")
    links, picks, unresolved = [link.strip() for link in outcome.chosen], [], []
    for link, revealed in zip(links, await reveal_each(links, server.services), strict=True):
        urls = [each.url for each in revealed.links] if revealed.links or revealed.unresolved else [_real_url(link)]
        picks += [server.event_log.page(url) for url in urls]
        # A made-up real link cannot be told from a true one, and is recorded. So a made-up masked link is too, or
        # the masked arms alone would lose the outcomes of their worst episodes.
        if revealed.unresolved:
            picks.append(server.event_log.unknown_page(link))
            unresolved.append(link[:MAX_TEXT])
    picks = list({pick.page: pick for pick in picks}.values())
    if not stats.session and not any(pick.source for pick in picks) and unresolved:
        raise RequestError(400, f"{unresolved[0]}: {UNKNOWN_LINK}")
    stats.unresolved = len(unresolved)
    server.event_log.record_outcome(outcome, picks, stats.session)
    return json_response(Recorded(picks=len(picks), unresolved=unresolved).model_dump())


def _real_url(link: str) -> str:
    """Returns a link that is a real address. Like a masked link, it may lack its scheme."""
    host = host_of(link)
    if not host or not (SCHEME.match(link) or (link.lower().startswith(host) and not re.search(r"\s", link))):
        raise RequestError(400, f"chosen: {link[:200]!r} is neither a masked link nor an http(s) URL")
    return link
