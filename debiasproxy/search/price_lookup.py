"""Prices that a response lacks: from the cache, the page, or the provider's extract endpoint."""

import asyncio
import hashlib
import logging
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

from pydantic import TypeAdapter, ValidationError

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.model.hits import Hit
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.model.sites import host_of
from debiasproxy.net.page_fetcher import FetchedPage, FetchError, PageFetcher
from debiasproxy.prices.pages import extract_price
from debiasproxy.prices.text import price_in_page_text
from debiasproxy.rules import RuleBook
from debiasproxy.search.daily_cap import spend
from debiasproxy.store import LinkStore
from debiasproxy.text.decoding import decode_page
from debiasproxy.text.url_path import path_of

MAX_QUEUED = 100
MAX_QUEUED_PER_HOST = 20
FAILURE_SECONDS = 600.0
_EXTRACT_BATCH = 20
# After these the provider could do no better, and would charge for trying or be told of a private address.
_FINAL = ("price", "no_price", "moved_away", "forbidden_address", "missing", "not_html")
_TITLE = re.compile(r"<title[^<>]{0,200}>([^<]{0,500})", re.IGNORECASE)
_CACHED: TypeAdapter[PriceRecord | None] = TypeAdapter(PriceRecord | None)
_read_cached = lru_cache(maxsize=2048)(_CACHED.validate_json)
_log = logging.getLogger(__name__)

Extract = Callable[[list[str]], Awaitable[Mapping[str, str]]]
"""Asks the provider for the text of some pages, on the caller's account. Raises RequestError."""


class PriceLookup:
    """Looks up missing prices. No failure here fails a search. `count` is told each step's outcome, for the metrics."""

    def __init__(
        self,
        settings: Settings,
        rules: RuleBook,
        store: LinkStore,
        fetcher: PageFetcher | None,
        count: Callable[[str, int], None],
    ) -> None:
        self._settings = settings
        self._rules = rules
        self._store = store
        self._fetcher = fetcher
        self._count_many = count
        self._answers: dict[str, asyncio.Future[PriceRecord | None]] = {}
        self._jobs: set[asyncio.Task[None]] = set()
        self._queued: Counter[str] = Counter()
        # Its own thread, so that a queue of pages never holds up DNS or a large response in the default pool.
        self._parser = ThreadPoolExecutor(1)

    async def fill_in(self, hits: list[Hit], extract: Extract | None) -> None:
        """Gives a price to those hits that want one, where it is found before the deadline."""
        if wanted := {hit: hit.price_wanted for hit in hits if hit.price_wanted}:
            prices = await self.prices(wanted.values(), extract)
            for hit in wanted:
                hit.price = prices.get(hit.url)

    async def prices(self, subjects: Collection[Subject], extract: Extract | None) -> dict[str, PriceRecord | None]:
        """Returns the prices that are known by the deadline, by URL. A late page goes on into the cache."""
        deadline = asyncio.get_running_loop().time() + self._settings.price_deadline
        known: dict[str, PriceRecord | None] = {}
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                known = await self.cached({subject.url for subject in subjects if subject.url not in self._answers})
        extract = extract if self._settings.extract_urls_per_day else None
        missing = {subject.url: subject for subject in subjects if subject.url not in known}
        if self._fetcher or extract:
            self._start_looking([subject for url, subject in missing.items() if url not in self._answers], extract)
        if answers := {url: self._answers[url] for url in missing if url in self._answers}:
            await asyncio.wait(answers.values(), timeout=deadline - asyncio.get_running_loop().time())
        return known | {url: answer.result() for url, answer in answers.items() if answer.done()}

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        self._parser.shutdown(wait=False, cancel_futures=True)

    def _count(self, outcome: str) -> None:
        self._count_many(outcome, 1)

    def _start_looking(self, subjects: list[Subject], extract: Extract | None) -> None:
        if subjects:
            self._answers |= {subject.url: asyncio.get_running_loop().create_future() for subject in subjects}
            job = asyncio.create_task(self._look_up(subjects, extract))
            self._jobs.add(job)
            job.add_done_callback(self._jobs.discard)

    async def _look_up(self, subjects: list[Subject], extract: Extract | None) -> None:
        try:
            # Again, since another search's lookup may have ended meanwhile, and an extract is billed.
            for url, price in (await self.cached([subject.url for subject in subjects])).items():
                self._answers[url].set_result(price)
            admitted = [each for each in subjects if not self._answers[each.url].done() and self._admit(each.url)]
            await self._try_all(admitted, extract)
        except Exception:
            _log.exception("a price lookup failed unexpectedly")
        finally:  # only now, when the cache has them, may the same URLs be looked up again
            for subject in subjects:
                if not (answer := self._answers.pop(subject.url)).done():
                    answer.set_result(None)

    async def cached(self, urls: Collection[str]) -> dict[str, PriceRecord | None]:
        """Returns what the cache has for these URLs, and looks nothing up."""
        by_key, prices = {_cache_key(url): url for url in urls}, {}
        try:
            values = await self._store.recall(list(by_key)) if by_key else {}
        except StoreError:
            return {}
        for key, value in values.items():
            try:
                prices[by_key[key]] = _read_cached(value)
            except ValidationError:  # a newer release may have written it
                continue
        if prices:
            self._count_many("cached", len(prices))
        return prices

    def _admit(self, url: str) -> bool:
        """Queues a page if there is room. Each host has a share, so that one that hangs holds up no other shop."""
        if self._queued.total() < MAX_QUEUED and self._queued[host_of(url)] < MAX_QUEUED_PER_HOST:
            self._queued[host_of(url)] += 1
            return True
        self._answers[url].set_result(None)
        self._count("queue_full")
        return False

    async def _try_all(self, subjects: list[Subject], extract: Extract | None) -> None:
        async with asyncio.TaskGroup() as group:
            pages = {group.create_task(self._try_page(each, is_last_try=not extract)): each for each in subjects}
            # Refusals come quickly and go to the provider together, without waiting for the slowest page.
            for patience in self._settings.price_deadline / 2, None:
                if extract and pages:
                    done, _ = await asyncio.wait(pages, timeout=patience)
                    unread = [each for task, each in pages.items() if task in done and not task.result()]
                    pages = {task: each for task, each in pages.items() if task not in done}
                    for start in range(0, len(unread), _EXTRACT_BATCH):
                        group.create_task(self._try_extract(unread[start : start + _EXTRACT_BATCH], extract))

    async def _try_page(self, subject: Subject, *, is_last_try: bool) -> bool:
        """Fetches a page and reads its price. Returns whether that settles the matter."""
        try:
            if not self._fetcher:
                return False
            outcome, price = await self._parsed(await self._fetcher.fetch(subject.url), subject)
        except FetchError as error:
            drop_tracebacks(error)
            outcome, price = error.reason, None
        finally:
            self._queued -= Counter([host_of(subject.url)])
        self._count(f"page_{outcome}")
        if is_settled := is_last_try or outcome in _FINAL:
            await self._settle(subject.url, price)
        return is_settled

    async def _parsed(self, page: FetchedPage, subject: Subject) -> tuple[str, PriceRecord | None]:
        def parse() -> tuple[str, PriceRecord | None]:
            html = decode_page(page.body, page.content_type)
            is_as_titled = _has_title(html, subject.title)
            if not is_as_titled and _last_segment(page.url) != _last_segment(subject.url):
                return "moved_away", None  # shops send a discontinued item's visitors to another item
            if price := extract_price(html, page.url, rules=self._rules):
                return "price", PriceRecord.of(price, "page")
            return "no_price" if is_as_titled else "refused", None  # a robot check comes with status 200

        return await asyncio.get_running_loop().run_in_executor(self._parser, parse)

    async def _try_extract(self, subjects: list[Subject], extract: Extract) -> None:
        allowed = await self._spend(len(subjects))
        for subject in subjects[allowed:]:
            self._count("extract_capped")
            await self._settle(subject.url, None)
        try:
            found = await extract([subject.url for subject in subjects[:allowed]]) if allowed else {}
        except RequestError as error:
            drop_tracebacks(error)
            if error.status < 500:  # a refusal is not billed, and may be down to this one caller's key
                await self._spend(-allowed)
            for subject in subjects[:allowed]:
                self._count("extract_failed")
                if error.status >= 500:
                    await self._settle(subject.url, None)
            return
        texts = {url.rstrip("/"): text for url, text in found.items()}
        for subject in subjects[:allowed]:
            arguments = texts.get(subject.url.rstrip("/"), ""), subject, self._rules
            price = await asyncio.get_running_loop().run_in_executor(self._parser, price_in_page_text, *arguments)
            self._count("extract_price" if price else "extract_no_price")
            await self._settle(subject.url, PriceRecord.of(price, "extract") if price else None)

    async def _spend(self, urls: int) -> int:
        return await spend(self._store, "extracted", urls, self._settings.extract_urls_per_day)

    async def _settle(self, url: str, price: PriceRecord | None) -> None:
        self._answers[url].set_result(price)
        seconds = self._settings.price_cache_hours * 3600
        with suppress(StoreError):
            value = _CACHED.dump_json(price).decode()
            await self._store.remember(_cache_key(url), value, seconds if price else min(seconds, FAILURE_SECONDS))


def _has_title(html: str, title: str) -> bool:
    """Whether the page's own title has most of the words of the hit's."""
    found = _TITLE.search(html)
    own, wanted = (
        set(re.findall(r"\w{2,}", text.lower())) for text in (unescape(found[1]) if found else "", title[:500])
    )
    return bool(wanted) and len(own & wanted) > len(wanted) / 2


def _last_segment(url: str) -> str:
    return unquote(path_of(url)).rpartition("/")[2]


def _cache_key(url: str) -> str:
    return "price:" + hashlib.blake2b(url.encode(), digest_size=16).hexdigest()
