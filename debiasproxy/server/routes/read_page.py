"""A masked link's page as masked text: GET /page/r/TOKEN for agents with no key, and POST /v1/read."""

import re
from time import time

from aiohttp import web

from debiasproxy.config.profiles import Profile
from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.links.tokens import LINK, UNKNOWN_LINK, token_of
from debiasproxy.model.read_page import ReadRequest
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.search.links import profile_for_pages, url_of_token
from debiasproxy.search.services import Services
from debiasproxy.search.validation import validated
from debiasproxy.server.bodies import NO_LOOK_UP, json_response, plain_page, read_object
from debiasproxy.server.incoming import Incoming, Server


async def answer_page_link(incoming: Incoming, server: Server) -> web.Response:
    """Answers GET /page/r/TOKEN. The token is the only credential, so for strangers it opens its own site alone."""
    services, settings, stats = server.services, server.services.settings, incoming.stats
    # Without any of these, whoever can GET a page could as well search, and has nothing to gain from the route.
    is_published = bool(settings.key or settings.public_url or settings.links_port is not None)
    try:
        if not (profile := await profile_for_pages(services)):
            raise RequestError(404, "this proxy serves no pages, since no profile with page_links is in use")
        if not (url := await url_of_token(incoming.options.path.rpartition("/")[2], services, stats)):
            raise RequestError(404, UNKNOWN_LINK)
        if is_published:
            await _count_against_limit(services)
        page, _ = await server.page_reader.read(url, profile, stats, is_confined=is_published)
    except RequestError as error:
        drop_tracebacks(error)
        response = plain_page(error.status, f"Error: {error}.")
        response.headers.update(error.headers)
        return response
    except StoreError as error:
        stats.note_store_error(error)
        return plain_page(503, NO_LOOK_UP)
    return plain_page(200, str(page).rstrip("\n"))


async def answer_read(incoming: Incoming, server: Server) -> web.Response:
    """Answers POST /v1/read."""
    services, stats = server.services, incoming.stats
    link = validated(ReadRequest, await read_object(incoming.http, services.settings)).url.strip()
    profile = services.profiles.choose(incoming.options.profile, stats)
    masked = LINK.fullmatch(link)
    url = await url_of_token(token_of(masked), services, stats) if masked else None
    if not url and not _is_shown_unmasked(link, profile, services):  # a forum's /r/kettles only looks masked
        not_masked = "url: is not a masked link; copy one exactly from a search result"
        raise RequestError(404, UNKNOWN_LINK) if masked else RequestError(400, not_masked)
    page, hit = await server.page_reader.read(url or link, profile, stats, is_confined=False)
    await server.sessions.record_page(link, hit, stats.session, incoming.http.headers.get("Authorization"))
    return json_response(page.model_dump())


def _is_shown_unmasked(link: str, profile: Profile, services: Services) -> bool:
    """Tells whether a search would show this address as it is.

    No other may be read, or a model could open a site by name, and compare the links on it with those of its results.
    """
    is_kept = services.rules.for_site(site_of(host_of(link))).value("action") == "keep"
    return bool(re.match(r"https?://", link, re.IGNORECASE)) and (not profile.mask_links or is_kept)


async def _count_against_limit(services: Services) -> None:
    minute, second = divmod(int(time()), 60)
    most = services.settings.page_reads_per_minute
    if await services.store.add_to_count(f"page-reads:{minute}", 1, 120) > most:
        message = f"the limit of {most} pages a minute is reached (page_reads_per_minute)"
        raise RequestError(429, message, {"Retry-After": str(60 - second)})
