"""Hands each finished search, with its sources showing and its keys taken out, to the recording and the inspector."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from debiasproxy.config.settings import Settings
from debiasproxy.model.hits import Results
from debiasproxy.search.request import Original, ProviderRequest
from debiasproxy.search.stats import RequestStats
from debiasproxy.text.redaction import Redactor

REMOVED_KEY = "REDACTED"
NO_KEYS = Redactor((), REMOVED_KEY)
MAX_WAITING_BYTES = 64 * 2**20
_OVERHEAD_BYTES = 2**16
_WAIT_SECONDS = 0.25
_SHORTEST_KEY = 6
"""A shorter one is a stand-in such as "none", which would also be found in a page's words."""
_KEY_FIELD = re.compile(r"(?:x-)?api[_-]?key", re.IGNORECASE)
_KEY_PARAMETER = re.compile(r"([?&;]api[_-]?key=)[^&#\s\"'<>]+", re.IGNORECASE)
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RawSearch:
    """One finished search. Whatever is kept of it must pass through `redacted`."""

    request: ProviderRequest
    original: Original | None
    """None if it failed, or if its answer could not be read."""
    stats: RequestStats
    time: str
    keys: Redactor

    @property
    def endpoint(self) -> str:
        """Returns the endpoint as `explain` and the bench take it. It is empty for hits in no provider's shape."""
        request, variants = self.request, self.request.endpoint.variants
        path = next((path for path, each in request.provider.endpoints.items() if each is request.endpoint), "")
        if variants and (name := request.fields.get(variants.chosen_by)):
            return f"{path}?{urlencode({variants.chosen_by: name})}"
        return path


class RawSearches:
    """Runs the functions that keep searches, in a thread of its own. Nothing that befalls them fails a search."""

    def __init__(self, settings: Settings, keepers: list[Callable[[RawSearch], None]]) -> None:
        held = settings.key, settings.restate_key, *settings.provider_keys.values()
        self._held_keys = [key.get_secret_value() for key in held if key]
        self._keepers = keepers
        self._thread = ThreadPoolExecutor(1, "raw-searches")
        self._waiting_bytes = 0
        self._is_behind = False

    async def keep(self, request: ProviderRequest, found: list[Results], stats: RequestStats) -> None:
        """Keeps a request's searches. It waits a moment, so that a caller who has its answer finds them kept."""
        originals = [each for each in request.originals or () if any(each.results is results for results in found)]
        size = _OVERHEAD_BYTES + sum(len(each.body) for each in originals)
        if self._waiting_bytes and self._waiting_bytes + size > MAX_WAITING_BYTES:
            if not self._is_behind:
                _log.warning("warning: searches come faster than they can be recorded or inspected; some are left out")
            self._is_behind = True
            return
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        keys = _redactor([*self._held_keys, *request.keys, request.headers.get("Authorization")])
        searches = [RawSearch(request, each, stats, time, keys) for each in originals or (None,)]
        self._waiting_bytes += size
        job = asyncio.get_running_loop().run_in_executor(self._thread, self._keep, searches)
        job.add_done_callback(lambda _: self._release(size))
        await asyncio.wait([job], timeout=_WAIT_SECONDS)

    def close(self) -> None:
        self._thread.shutdown()

    def _release(self, size: int) -> None:
        self._waiting_bytes -= size
        self._is_behind &= bool(self._waiting_bytes)

    def _keep(self, searches: list[RawSearch]) -> None:
        for search in searches:
            for keeper in self._keepers:
                try:
                    keeper(search)
                except Exception:
                    _log.exception("a search could not be recorded or inspected")


def redacted(value: Any, keys: Redactor = NO_KEYS) -> Any:
    """Copies a JSON value without these keys, or any that a field or a link calls an API key.

    A reply has lost its keys already, but a query can hold one too. And here, a short key may take a word with it.
    """
    if isinstance(value, str):
        value = keys.redact(value.encode(errors="replace"), anywhere=True).decode()
        return _KEY_PARAMETER.sub(rf"\1{REMOVED_KEY}", value) if "=" in value else value
    if isinstance(value, list | tuple):
        return [redacted(item, keys) for item in value]
    if isinstance(value, dict):
        return {
            redacted(name, keys): REMOVED_KEY if item and _KEY_FIELD.fullmatch(name) else redacted(item, keys)
            for name, item in value.items()
        }
    return value


def _redactor(offered: Iterable[Any]) -> Redactor:
    keys = {each.strip().rpartition(" ")[2] for each in offered if isinstance(each, str)}
    return Redactor(sorted((key for key in keys if len(key) >= _SHORTEST_KEY), key=len, reverse=True), REMOVED_KEY)
