"""Fetches the page behind a link, and masks its main text."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from debiasproxy.config.profiles import Profile
from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import PAGE_FOLDER
from debiasproxy.model.hits import Hit
from debiasproxy.model.read_page import PageText
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.model.wrapped_urls import real_site
from debiasproxy.net.page_fetcher import FetchError
from debiasproxy.page.masked import PageMinter, masked_page
from debiasproxy.search.blocked import BLOCKED
from debiasproxy.search.links import link_secret, save_links
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.stages.block import blocking_rule
from debiasproxy.stages.context import Context
from debiasproxy.text.decoding import decode_page

MAX_READS_UNDER_WAY = 32
_STATUSES = {"declined": 403, "forbidden_address": 403, "missing": 404, "timeout": 504}


class PageReader:
    """Reads pages for agents, a limited number at a time."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._under_way = 0
        self._parser = ThreadPoolExecutor(1)  # its own, so that a queue of pages holds up no search

    def close(self) -> None:
        self._parser.shutdown(wait=False, cancel_futures=True)

    async def read(self, url: str, profile: Profile, stats: RequestStats, *, is_confined: bool) -> tuple[PageText, Hit]:
        """Returns a page's masked text, with its links saved. If `is_confined`, nothing leads off the page's site."""

        def may_visit(host: str) -> bool:
            is_elsewhere = site_of(host).domain != site_of(host_of(url)).domain
            is_blocked = profile.block and blocking_rule(site_of(host), self._services.rules)
            return not (is_confined and is_elsewhere) and not is_blocked

        if not may_visit(host_of(url)) or (profile.block and blocking_rule(real_site(url), self._services.rules)):
            raise RequestError(403, BLOCKED)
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
        services = self._services
        if not services.fetcher:
            raise RequestError(501, "this proxy fetches no pages (page_fetch is off)")
        public_url = services.public_url + PAGE_FOLDER * profile.page_links
        minter = PageMinter(await link_secret(services), public_url, may_visit)
        try:
            fetched = await services.fetcher.fetch(url, may_visit)
        except FetchError as error:
            raise RequestError(_STATUSES.get(error.reason, 502), f"the page was not fetched: {error}") from None

        def mask() -> tuple[PageText, Hit]:
            html = decode_page(fetched.body, fetched.content_type)
            return masked_page(html, fetched.url, url, Context(profile, services.rules, minter))

        page, hit = await asyncio.get_running_loop().run_in_executor(self._parser, mask)
        if not page.text:
            raise RequestError(502, "the page has no text of its own, and may need a browser")
        await save_links(minter, services, stats)
        return page, hit
