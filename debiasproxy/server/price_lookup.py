"""Prices that a response lacks: from the cache, the page, or the provider's extract endpoint."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import TypeAdapter, ValidationError

from debiasproxy.errors import RequestError, StoreError
from debiasproxy.fetch.pages import FetchError, Page, PageFetcher
from debiasproxy.prices.charsets import decode_page
from debiasproxy.prices.pages import extract_price
from debiasproxy.prices.paths import is_one_item
from debiasproxy.prices.price import PriceRecord
from debiasproxy.prices.text import price_in_page_text
from debiasproxy.rules import RuleBook
from debiasproxy.settings import Settings
from debiasproxy.store import LinkStore
from debiasproxy.store.base import DAY

MAX_QUEUED = 100
FAILURE_SECONDS = 600.0
_EXTRACT_BATCH = 20
# The provider could do no better with these, and would charge for trying or be told of a private address.
_HOPELESS = ("forbidden_address", "missing", "not_html")
_CACHED: TypeAdapter[PriceRecord | None] = TypeAdapter(PriceRecord | None)
_log = logging.getLogger(__name__)

Extract = Callable[[list[str]], Awaitable[Mapping[str, str]]]
"""Asks the provider for the text of some pages, on the caller's account. Raises RequestError."""


class PriceLookup:
    """No failure here fails a search. `count` is told each step's outcome, for the metrics."""

    def __init__(
        self,
        settings: Settings,
        rules: RuleBook,
        store: LinkStore,
        fetcher: PageFetcher | None,
        count: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._rules = rules
        self._store = store
        self._fetcher = fetcher
        self._count = count
        self._answers: dict[str, asyncio.Future[PriceRecord | None]] = {}
        self._jobs: set[asyncio.Task[None]] = set()
        self._queued = 0
        # Its own thread, so that a queue of pages never holds up DNS or a large response in the default pool.
        self._parser = ThreadPoolExecutor(1)

    async def prices(self, titles: Mapping[str, str], extract: Extract | None) -> dict[str, PriceRecord | None]:
        """What is known by the deadline of each URL in `titles`. A late page goes on into the cache."""
        if new := {url: title for url, title in titles.items() if url not in self._answers}:
            self._answers |= {url: asyncio.get_running_loop().create_future() for url in new}
            job = asyncio.create_task(self._look_up(new, extract if self._settings.extract_urls_per_day else None))
            self._jobs.add(job)
            job.add_done_callback(self._jobs.discard)
        answers = {url: self._answers[url] for url in titles}
        await asyncio.wait(answers.values(), timeout=self._settings.price_deadline)
        return {url: answer.result() for url, answer in answers.items() if answer.done()}

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        self._parser.shutdown(wait=False, cancel_futures=True)

    async def _look_up(self, titles: Mapping[str, str], extract: Extract | None) -> None:
        try:
            missing = await self._answer_from_cache(titles)
            if self._fetcher or extract:
                await self._queue({url: titles[url] for url in missing}, extract)
        except Exception:
            _log.exception("a price lookup failed unexpectedly")
        finally:  # only now, when the cache has them, may the same URLs be looked up again
            for answer in map(self._answers.pop, titles):
                if not answer.done():
                    answer.set_result(None)

    async def _answer_from_cache(self, urls: Collection[str]) -> list[str]:
        """Returns the URLs that the cache does not have."""
        with suppress(StoreError):
            cached = await self._store.recall(list(map(_cache_key, urls)))
            for url in urls:
                with suppress(KeyError, ValidationError):  # a newer release may have written it
                    self._answers[url].set_result(_CACHED.validate_json(cached[_cache_key(url)]))
                    self._count("cached")
        return [url for url in urls if not self._answers[url].done()]

    async def _queue(self, titles: Mapping[str, str], extract: Extract | None) -> None:
        urls, room = list(titles), MAX_QUEUED - self._queued
        for url in urls[room:]:
            self._answers[url].set_result(None)
            self._count("queue_full")
        self._queued += len(urls[:room])
        try:
            async with asyncio.TaskGroup() as group:
                pages = {group.create_task(self._try_page(url, is_last_try=not extract)): url for url in urls[:room]}
                # Refusals come quickly and go to the provider together, without waiting for the slowest page.
                for patience in self._settings.price_deadline / 2, None:
                    if extract and pages:
                        done, _ = await asyncio.wait(pages, timeout=patience)
                        unread = {
                            pages[task]: titles[pages[task]] for task in pages if task in done and not task.result()
                        }
                        pages = {task: url for task, url in pages.items() if task not in done}
                        group.create_task(self._try_extract(unread, extract))
        finally:
            self._queued -= len(urls[:room])

    async def _try_page(self, url: str, *, is_last_try: bool) -> bool:
        """Returns whether the matter is settled."""
        if not self._fetcher:
            return False
        try:
            page = await self._fetcher.fetch(url)
        except FetchError as error:
            self._count(f"page_{error.reason}")
            if is_settled := is_last_try or error.reason in _HOPELESS:
                await self._settle(url, None)
            return is_settled
        price = await asyncio.get_running_loop().run_in_executor(self._parser, self._price_on, page)
        self._count("page_price" if price else "page_no_price")
        await self._settle(url, price)
        return True

    async def _try_extract(self, titles: Mapping[str, str], extract: Extract) -> None:
        urls = list(titles)[: await self._allowance(len(titles))]
        texts: dict[str, str] = {}
        for start in range(0, len(urls), _EXTRACT_BATCH):
            with suppress(RequestError):
                texts |= await extract(urls[start : start + _EXTRACT_BATCH])
        texts = {url.rstrip("/"): text for url, text in texts.items()}
        for url, title in titles.items():
            text, loop = texts.get(url.rstrip("/"), ""), asyncio.get_running_loop()
            price = await loop.run_in_executor(self._parser, self._price_in, text, url, title)
            self._count("extract_capped" if url not in urls else "extract_price" if price else "extract_no_price")
            await self._settle(url, price)

    async def _allowance(self, wanted: int) -> int:
        """Counted in the store before it is spent, so that no number of workers or restarts can exceed the cap."""
        try:
            total = (
                await self._store.add_to_count(f"extracted:{datetime.now(UTC):%F}", wanted, 2 * DAY) if wanted else 0
            )
        except StoreError:
            return 0
        return max(wanted - max(total - self._settings.extract_urls_per_day, 0), 0)

    async def _settle(self, url: str, price: PriceRecord | None) -> None:
        self._answers[url].set_result(price)
        seconds = self._settings.price_cache_hours * 3600
        with suppress(StoreError):
            value = _CACHED.dump_json(price).decode()
            await self._store.remember(_cache_key(url), value, seconds if price else min(seconds, FAILURE_SECONDS))

    def _price_on(self, page: Page) -> PriceRecord | None:
        price = extract_price(decode_page(page.body, page.content_type), page.url, rules=self._rules)
        return PriceRecord.of(price, "page") if price else None

    def _price_in(self, text: str, url: str, title: str) -> PriceRecord | None:
        price = price_in_page_text(text, url, title, self._rules, is_item=is_one_item(url))
        return PriceRecord.of(price, "extract") if price else None


def _cache_key(url: str) -> str:
    return "price:" + hashlib.blake2b(url.encode(), digest_size=16).hexdigest()
