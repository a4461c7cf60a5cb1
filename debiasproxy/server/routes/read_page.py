"""A masked link's page as masked text: GET /page/r/TOKEN for agents with no key, and POST /v1/read."""

import asyncio
import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import time

from aiohttp import web

from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError, StoreError
from debiasproxy.links.tokens import LINK, PAGE_FOLDER, TOKEN, UNKNOWN_LINK, token_of
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.model.hits import Hit
from debiasproxy.model.read_page import PageText, ReadRequest
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.net.page_fetcher import FetchError, PageFetcher
from debiasproxy.page.masked import PageMinter, masked_page
from debiasproxy.prices.charsets import decode_page
from debiasproxy.search.profile_choice import ProfileChooser
from debiasproxy.search.service import Relay
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.bodies import json_response
from debiasproxy.server.process.garbage import drop_tracebacks
from debiasproxy.server.routes.check import Sessions, read_request
from debiasproxy.server.routes.redirect import plain_page
from debiasproxy.stages.context import Context

MAX_READS_UNDER_WAY = 32
_FETCHING_OFF = "this proxy fetches no pages (page_fetch is off)"
_BLOCKED = "this site is blocked by the proxy's rules"
_STATUSES = {"declined": 403, "forbidden_address": 403, "missing": 404, "timeout": 504}
_log = logging.getLogger(__name__)


def page_profile(settings: Settings) -> Profile | None:
    """A link does not say which profile made it, so one serves them all: the default if it can, or else the first."""
    profiles = resolve_profiles(settings.profiles)
    return next((profiles[name] for name in (settings.profile, *settings.profiles) if profiles[name].page_links), None)


def _is_private(settings: Settings) -> bool:
    """Whether anyone who can GET a page could as well search, and so has nothing to gain from the route."""
    return not (settings.key or settings.public_url or settings.links_port is not None)


class PageReader:
    def __init__(self, relay: Relay, fetcher: PageFetcher | None, sessions: Sessions) -> None:
        self._relay = relay
        self._fetcher = fetcher
        self._sessions = sessions
        self._profiles = ProfileChooser(relay.settings)
        self._page_profile = page_profile(relay.settings)
        if self._page_profile and not fetcher:
            _log.warning("warning: a profile has page_links, but page_fetch is off, so its links will show no pages")
        self._under_way = 0
        self._parser = ThreadPoolExecutor(1)  # its own, so that a queue of pages holds up no search

    def close(self) -> None:
        self._parser.shutdown(wait=False, cancel_futures=True)

    async def answer_get(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        """The token is the only credential. Where strangers may hold one, it opens its own site and no other."""
        try:
            if not self._page_profile:
                raise RequestError(404, "this proxy serves no pages, since none of its profiles has page_links")
            url = await self._url_of(address.path.rpartition("/")[2].lower(), stats)
            if is_confined := not _is_private(self._relay.settings):
                await self._take_turn()
            page, _ = await self._read(url, self._page_profile, stats, is_confined=is_confined)
        except RequestError as error:
            drop_tracebacks(error)
            response = plain_page(error.status, f"Error: {error}.")
            response.headers.update(error.headers)
            return response
        except StoreError as error:
            stats.note_store_error(error)
            return plain_page(503, "Links cannot be looked up just now. Please try again in a moment.")
        return plain_page(200, str(page).rstrip("\n"))

    async def answer_read(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> web.Response:
        link = (await read_request(request, address, ReadRequest, self._relay)).url.strip()
        profile = self._profiles.choose(address.profile, stats)
        if found := LINK.fullmatch(link):
            try:
                url = await self._url_of(token_of(found), stats)
            except RequestError:
                if not self._is_shown_unmasked(link, profile):  # such as a forum's /r/kettles
                    raise
                url = link
        elif self._is_shown_unmasked(link, profile):
            url = link
        else:
            raise RequestError(400, "url: is not a masked link; copy one exactly from a search result")
        page, hit = await self._read(url, profile, stats, is_confined=False)
        await self._sessions.saw_page(link, hit, request.headers, stats)
        return json_response(page.model_dump())

    def _is_shown_unmasked(self, link: str, profile: Profile) -> bool:
        """Otherwise a model could open a site by name, and compare the links on it with those of its results."""
        is_address = re.match(r"https?://", link, re.IGNORECASE) is not None
        return is_address and (not profile.mask_links or self._action(host_of(link)) == "keep")

    async def _url_of(self, token: str, stats: RequestStats) -> str:
        url = (await self._relay.store.lookup([token])).get(token) if TOKEN.fullmatch(token) else None
        if url is None:
            stats.unresolved = 1
            raise RequestError(404, UNKNOWN_LINK)
        return url.strip()

    async def _take_turn(self) -> None:
        minute, second = divmod(int(time()), 60)
        most = self._relay.settings.page_reads_per_minute
        if await self._relay.store.add_to_count(f"page-reads:{minute}", 1, 120) > most:
            message = f"the limit of {most} pages a minute is reached (page_reads_per_minute)"
            raise RequestError(429, message, {"Retry-After": str(60 - second)})

    async def _read(
        self, url: str, profile: Profile, stats: RequestStats, *, is_confined: bool
    ) -> tuple[PageText, Hit]:
        def may_visit(host: str) -> bool:
            is_elsewhere = site_of(host).domain != site_of(host_of(url)).domain
            return not (is_confined and is_elsewhere) and not (profile.block and self._action(host) == "block")

        if not may_visit(host_of(url)):
            raise RequestError(403, _BLOCKED)
        if self._under_way >= MAX_READS_UNDER_WAY:
            raise RequestError(503, "too many pages are being read just now", {"Retry-After": "5"})
        self._under_way += 1
        try:
            return await self._fetch_and_mask(url, profile, may_visit, stats)
        finally:
            self._under_way -= 1

    async def _fetch_and_mask(
        self, url: str, profile: Profile, may_visit: Callable[[str], bool], stats: RequestStats
    ) -> tuple[PageText, Hit]:
        if not self._fetcher:
            raise RequestError(501, _FETCHING_OFF)
        settings, store = self._relay.settings, self._relay.store
        secret = settings.secret.get_secret_value().encode() if settings.secret else await store.secret()
        minter = PageMinter(secret, self._relay.public_url + PAGE_FOLDER * profile.page_links, may_visit)
        try:
            fetched = await self._fetcher.fetch(url, may_visit)
        except FetchError as error:
            raise RequestError(_STATUSES.get(error.reason, 502), f"the page was not fetched: {error}") from None

        def mask() -> tuple[PageText, Hit]:
            html = decode_page(fetched.body, fetched.content_type)
            return masked_page(html, fetched.url, url, Context(profile, self._relay.rules, minter))

        page, hit = await asyncio.get_running_loop().run_in_executor(self._parser, mask)
        if not page.text:
            raise RequestError(502, "the page has no text of its own, and may need a browser")
        await store.save(minter.minted)
        stats.links = len(minter.minted)
        return page, hit

    def _action(self, host: str) -> object:
        return self._relay.rules.for_site(site_of(host)).value("action")
