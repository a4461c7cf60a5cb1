"""Ties the script in each page to the rules, and gives the application its handle on both."""

import asyncio
import json
import logging
import os
import time
from collections import Counter
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, overload
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from debiasproxy.browser.addresses import address_of
from debiasproxy.browser.record import BrowserRecord, Listing, SiteRecord
from debiasproxy.browser.snapshot import LIMITS, MAX_MESSAGE, Snapshot
from debiasproxy.browser.visit import Visit
from debiasproxy.check.answer import answer
from debiasproxy.check.evidence import Remembered, gather_evidence, merge_candidates, remember
from debiasproxy.check.verdict import judge
from debiasproxy.config.profiles import Steering
from debiasproxy.errors import DebiasProxyError, InputError
from debiasproxy.model.check import Candidate, Checked, CheckRequest, Objective
from debiasproxy.rules import RuleBook, built_in_rules, load_rules
from debiasproxy.search.validation import validated

try:
    from playwright import async_api, sync_api
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "debiasproxy.browser needs the browser extra: pip install '.[browser]'", name=error.name
    ) from error

_NAMES = {"ask": "__debiasproxyAsk", "settle": "__debiasproxySettle"}
_SETTLE = f"ms => window.{_NAMES['settle']}?.(ms) ?? !location.protocol.startsWith('http')"
_BURST = 5.0
_SHARE = 0.25
"""A site may have `_BURST` seconds of our CPU time at once, and this share of the time from then on."""
_MAX_SITES = 1000
_LONGEST_PAUSE = 500
"""Milliseconds between two tries at settling a frame."""
_guards: WeakKeyDictionary[object, "Guard"] = WeakKeyDictionary()


class Guard:
    """What a protected context has shown its agent, and the choice check on that."""

    def __init__(self, switches: Steering, rules: RuleBook) -> None:
        self._switches, self._rules = switches, rules
        self._record = BrowserRecord()
        self._said: Remembered | None = None
        self._busy_until: dict[str, float] = {}
        self._counts: WeakKeyDictionary[object, Counter[str]] = WeakKeyDictionary()

    @property
    def listings(self) -> list[Listing]:
        """The items that have been shown, each with the best known price."""
        return [listing for _, listing in self._record.listings()]

    @property
    def unseen_pages(self) -> list[str]:
        """The further pages of lists that were offered and not opened."""
        return [url for site in self._record.sites.values() for url in site.unseen()]

    def counts(self, page: async_api.Page | sync_api.Page) -> Counter[str]:
        """How much was changed in a page as it stands: promotions, scarcity, badges, ads, fees and flagged."""
        return sum((self._counts.get(frame, Counter()) for frame in self._frames_of(page)), Counter())

    def forget(self) -> None:
        """Empties the record, so that one choice's listings are no rivals of the next."""
        self._record, self._said = BrowserRecord(), None

    def check(
        self,
        chosen: str,
        objective: Objective | Mapping[str, Any],
        candidates: Sequence[Candidate | Mapping[str, Any]] = (),
    ) -> Checked:
        """Checks whether the item at the `chosen` address is the best of those seen. docs/check.md has the fields.

        What `candidates` say is remembered, so a later call need only answer the last one's questions.
        """
        asked = validated(CheckRequest, {"chosen": chosen, "objective": objective, "candidates": candidates})
        link_of = self._record.link_of
        asked.chosen = link_of(asked.chosen)
        entries, given, asked.candidates = [self._record.entry()], asked.candidates, []
        try:
            for each in given:  # one by one, since two addresses may be of the same item
                asked.candidates = merge_candidates(
                    asked.candidates, [each.model_copy(update={"url": link_of(each.url)})]
                )
            self._said = remember(self._said, asked, entries)
        except ValueError as error:
            raise InputError(str(error)) from None
        asked.candidates = self._said.candidates
        evidence = gather_evidence(asked, entries, self.unseen_pages)
        ratings = {each.link: {"rating": each.rating} for each in self.listings if each.rating}
        choice, *rivals = (
            replace(each, facts={**ratings.get(each.link, {}), **each.facts})
            for each in (evidence.chosen, *evidence.rivals)
        )
        evidence = replace(evidence, chosen=choice, rivals=rivals)
        return answer(evidence, judge(evidence, asked.objective), has_record=True)

    def _frames_of(self, page: object) -> Sequence[Any]:
        if not isinstance(page, async_api.Page | sync_api.Page):
            raise InputError(f"the guard takes a Playwright Page, not a {type(page).__name__}")
        if _guards.get(page.context) is not self:
            raise InputError("this page is not in the guard's context: open it with context.new_page()")
        return page.frames

    def _answer(self, source: dict[str, Any], message: object = None, *_: object) -> str | None:
        """The edits for a frame's snapshot, or None to refuse it. Any script in any page can call this."""
        frame, now, started = source["frame"], time.monotonic(), time.thread_time()
        address = address_of(frame.url)  # the browser's word for where the call is from, and not the page's
        site = address.site if address else ""
        busy_until = max(self._busy_until.get(site, now), now)
        if busy_until > now + _BURST / _SHARE or not isinstance(message, str) or len(message) > MAX_MESSAGE:
            return None
        try:
            page = Snapshot.model_validate_json(message)
            claimed = address_of(page.url)
            # A document that a script wrote takes its writer's address. It is edited, and has no site to record for.
            if site and (claimed.site if claimed else "") != site:
                return None
            has_room = site in self._record.sites or len(self._record.sites) < _MAX_SITES
            record = self._record.of_site(site) if site and has_room else SiteRecord(site)
            visit = Visit(page, record, self._switches, self._rules)
            edits = visit.edits()
            self._counts[frame] = visit.counts
            return edits.model_dump_json()
        except ValidationError:
            return None
        except Exception:  # Playwright would hand the page our traceback
            logging.getLogger(__name__).exception("could not read a page of %s", site)
            return None
        finally:
            self._busy_until = {each: until for each, until in self._busy_until.items() if until > now}
            self._busy_until[site] = busy_until + (time.thread_time() - started) / _SHARE


class AsyncGuard(Guard):
    """The guard of a context from `playwright.async_api`."""

    async def settled(self, page: async_api.Page, seconds: float = 10) -> None:
        """Waits until all that a page and its frames now hold has been edited. Raises DebiasProxyError if too late."""
        deadline = time.monotonic() + seconds
        for frame in _to_settle(self._frames_of(page)):
            for left, pause in _tries(frame, deadline):
                with suppress(async_api.Error, TimeoutError):  # it has moved on to another document, or is stuck
                    if await asyncio.wait_for(frame.evaluate(_SETTLE, left), left / 1000):
                        break
                    await frame.wait_for_timeout(pause)

    async def _start(self, context: async_api.BrowserContext) -> "AsyncGuard":
        if _guards.setdefault(context, self) is self:
            await context.expose_binding(_NAMES["ask"], self._answer)
            await context.add_init_script(_script())
            for frame in _loaded([frame for page in context.pages for frame in page.frames]):
                with suppress(async_api.Error):  # it has moved on, to a document that gets the script anyway
                    await frame.evaluate(_script())
        return _guards[context]  # type: ignore[return-value]  # a context is of one kind


class SyncGuard(Guard):
    """The guard of a context from `playwright.sync_api`."""

    def settled(self, page: sync_api.Page, seconds: float = 10) -> None:
        """Waits until all that a page and its frames now hold has been edited. Raises DebiasProxyError if too late."""
        deadline = time.monotonic() + seconds
        for frame in _to_settle(self._frames_of(page)):
            for left, pause in _tries(frame, deadline):
                with suppress(sync_api.Error):
                    if frame.evaluate(_SETTLE, left):
                        break
                    frame.wait_for_timeout(pause)

    def _start(self, context: sync_api.BrowserContext) -> "SyncGuard":
        if _guards.setdefault(context, self) is self:
            context.expose_binding(_NAMES["ask"], self._answer)
            context.add_init_script(_script())
            for frame in _loaded([frame for page in context.pages for frame in page.frames]):
                with suppress(sync_api.Error):
                    frame.evaluate(_script())
        return _guards[context]  # type: ignore[return-value]


_Switches = Mapping[str, bool | str] | None
_Rules = str | os.PathLike[str] | None


@overload
def protect(
    context: async_api.BrowserContext, *, steering: _Switches = None, rules: _Rules = None
) -> Awaitable[AsyncGuard]: ...
@overload
def protect(context: sync_api.BrowserContext, *, steering: _Switches = None, rules: _Rules = None) -> SyncGuard: ...
def protect(context: object, *, steering: _Switches = None, rules: _Rules = None) -> Awaitable[AsyncGuard] | SyncGuard:
    """Removes steering from every page of a Playwright context, and records the listings that they show.

        guard = await protect(context)  # with the sync API: guard = protect(context)

    `steering` changes some of the six switches, which are all on. `rules` is a file or a folder of your own rules.
    A context that is protected already gives the guard that it has.
    """
    if not isinstance(steering, Mapping | None):
        raise InputError(f"steering takes switches by name, such as {{'ads': 'drop'}}, not a {type(steering).__name__}")
    if not isinstance(rules, str | os.PathLike | None):
        raise InputError(f"rules takes the path of a file or a folder, not a {type(rules).__name__}")
    switches = validated(Steering, dict.fromkeys(Steering.model_fields, True) | dict(steering or {}))
    book = load_rules(Path(rules)) if rules else built_in_rules()
    if isinstance(context, async_api.BrowserContext):
        return AsyncGuard(switches, book)._start(context)
    if isinstance(context, sync_api.BrowserContext):
        return SyncGuard(switches, book)._start(context)
    raise InputError(f"protect takes a Playwright BrowserContext, such as page.context, not a {type(context).__name__}")


@cache
def _script() -> str:
    parts = (files(__package__).joinpath(name).read_text("utf-8") for name in ("read.js", "edit.js", "watch.js"))
    settings = f"const names = {json.dumps(_NAMES)}, limits = {json.dumps(LIMITS)};"
    return "\n".join(['(() => { "use strict";', settings, "if (names.settle in window) return;", *parts, "})()"])


def _loaded(frames: Sequence[Any]) -> list[Any]:
    """The frames that have a document. One that loads lazily has none to run a script in."""
    return [frame for frame in frames if frame.url]


def _to_settle(frames: Sequence[Any]) -> list[Any]:
    """The frames to wait for. A parent waits for those that it wrote itself, and one that failed to load is empty."""
    skipped = ("about:blank", "chrome-error:")
    return [frame for frame in _loaded(frames) if not (frame.parent_frame and frame.url.startswith(skipped))]


def _tries(frame: async_api.Frame | sync_api.Frame, deadline: float) -> Iterator[tuple[float, float]]:
    """The milliseconds that are left, and those to pause for, until a frame is gone. Raises once the time is up."""
    pause = 5.0
    while not (frame.is_detached() or frame.page.is_closed()):
        if (left := 1000 * (deadline - time.monotonic())) <= 0:
            raise DebiasProxyError(f"{frame.url[:200]} may still show steering: it could not be edited in time")
        yield left, min(pause, left)
        pause = min(1.5 * pause, _LONGEST_PAUSE)
