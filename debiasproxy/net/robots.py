"""Applies sites' robots.txt files, as RFC 9309 describes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from protego import Protego
from yarl import URL

AGENT = "debiasproxy"
MAX_BYTES = 512 * 1024
_KEPT_SECONDS = 3600.0
_KEPT_AFTER_FAILURE = 300.0
_MAX_ORIGINS = 500


class Robots:
    """Loads and caches each site's robots.txt.

    `read` gives the file's text, which is empty if there is none, or None if the site could not be asked.
    """

    def __init__(self, read: Callable[[URL], Awaitable[str | None]]) -> None:
        self._read = read
        self._files: dict[URL, asyncio.Task[tuple[Protego | None, float]]] = {}
        # A file with thousands of wildcards is slow to match, and must not fill the default pool.
        self._thread = ThreadPoolExecutor(1, "robots")

    async def allows(self, url: URL) -> bool | None:
        """Whether a URL may be fetched. None if the rules could not be read, which the standard takes as a no."""
        origin = url.origin()
        file = self._files.pop(origin, None)
        if file is None or (file.done() and (file.exception() or file.result()[1] < time.monotonic())):
            file = asyncio.create_task(self._load(origin))
        self._files[origin] = file
        if len(self._files) > _MAX_ORIGINS:
            del self._files[next(iter(self._files))]
        rules, _ = await asyncio.shield(file)
        if rules is None:
            return None
        return bool(await asyncio.get_running_loop().run_in_executor(self._thread, rules.can_fetch, str(url), AGENT))

    async def close(self) -> None:
        for file in self._files.values():
            file.cancel()
        await asyncio.gather(*self._files.values(), return_exceptions=True)
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _load(self, origin: URL) -> tuple[Protego | None, float]:
        text = await self._read(origin.with_path("/robots.txt"))
        if text is None:
            return None, time.monotonic() + _KEPT_AFTER_FAILURE
        rules = await asyncio.get_running_loop().run_in_executor(self._thread, Protego.parse, text)
        return rules, time.monotonic() + _KEPT_SECONDS
