"""Masking an answer that arrives as chat-completion events, in which a name or an address may be cut anywhere."""

import asyncio
import bisect
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.model.sites import Site
from debiasproxy.providers.common.json_paths import value_at, values_at
from debiasproxy.search.answers import encode, json_or_none
from debiasproxy.text.sse import Event, EventParser

Edit = Callable[[dict[str, Any], dict[Site, Any]], Awaitable[bool]]
"""Edits one event in place and saves its links, given what was learnt before. Returns whether it had results."""

# After a line, or after a sentence whose last word is too plain to be an abbreviation within a name.
_BREAK = re.compile(r"\n|(?<= [a-z]{4})[.!?] |(?<=[a-z]{5})(?<![A-Z][a-z]{5})\. (?=[A-Z])|[。！？]")
_FENCE = re.compile("```")
_LOOK_BACK = 2000
_DONE = b"[DONE]"
_log = logging.getLogger(__name__)


class _HeldText:
    """Text that waits for a place to be cut. Each character is looked at once, however long the wait."""

    def __init__(self) -> None:
        self._scanned: list[str] = []
        self._unscanned: list[str] = []
        self._tail = ""
        """The end of what has been scanned."""
        self.is_json: bool | None = None
        """Whether the stream's text opens as JSON does. That is in the caller's schema, and is masked as a whole."""
        self._fences = 0
        self._loose_backticks = 0
        """Those at the tail's end, which the next piece may make a fence of."""

    def __bool__(self) -> bool:
        return bool(self._scanned or self._unscanned)

    def add(self, text: str) -> None:
        self._unscanned.append(text)
        if self.is_json is None and text.strip():
            self.is_json = text.lstrip().startswith("{")

    def take_all(self) -> str:
        text = "".join(self._scanned + self._unscanned)
        self._scanned, self._unscanned, self._tail, self._fences, self._loose_backticks = [], [], "", 0, 0
        return text

    def take_to_last_break(self) -> str:
        """Cuts at the last place that is not in a block of code, or in a Markdown link, which is masked as a whole."""
        if self.is_json or not (new := "".join(self._unscanned)):
            return ""
        text, start, earlier_fences = self._tail + new, len(self._tail), self._fences
        fences = [fence.start() for fence in _FENCE.finditer(text, start - self._loose_backticks)]
        after_fences = text[fences[-1] + 3 if fences else start - self._loose_backticks :]
        self._loose_backticks = len(after_fences) - len(after_fences.rstrip("`"))
        self._fences, self._unscanned, self._tail = earlier_fences + len(fences), [], text[-_LOOK_BACK:]
        self._scanned.append(new)
        for found in reversed(list(_BREAK.finditer(text, max(start - 2, 0)))):
            if (earlier_fences + bisect.bisect_left(fences, found.end())) % 2 == 0 and not _is_in_link(found):
                held, rest = "".join(self._scanned), text[found.end() :]
                self._scanned, self._tail = [rest] if rest else [], rest[-_LOOK_BACK:]
                return held[: len(held) - len(rest)]
        return ""


def _is_in_link(place: re.Match[str]) -> bool:
    before = place.string[max(place.end() - _LOOK_BACK, 0) : place.end()]
    return before.rfind("[") > before.rfind("]") or before.rfind("](") > before.rfind(")")


@dataclass(slots=True)
class _Masker:
    """Holds a stream's text back until sources are named and a break has come. Later events wait behind it."""

    edit: Edit
    learnt: dict[Site, Any] = field(default_factory=dict)
    knows_sources: bool = False
    text: _HeldText = field(default_factory=_HeldText)
    carrier: Event = field(default_factory=Event)
    """The latest event that had text, whose other fields the released text takes."""
    unedited: list[Event] = field(default_factory=list)
    waiting: list[bytes] = field(default_factory=list)

    async def take(self, event: Event) -> list[bytes]:
        if not event.name and event.data is None:
            return [event.encode()]
        if event.data is None or event.data.strip() in (b"", _DONE):
            is_end = event.name == "done" or bool(event.data and event.data.strip())
            self.waiting.append(event.encode())
            return await self.release(is_end=is_end)
        document = _document(event)
        if event.name == "error" or document.get("error") or document.get("tag") == "ERROR":
            self.text, self.unedited = _HeldText(), []  # it may end in half a name, or name sources that never came
        delta = _delta(document)
        content = delta.get("content")
        if isinstance(content, str) and content:
            self.text.add(content)
            delta["content"] = ""
            self.carrier = Event(event.name, encode(_only_text(document)))
            if _only_text(document) == document:
                return await self.release()
        elif content and not isinstance(content, str) and not self.knows_sources:
            self.unedited.append(event)
            return []
        self.knows_sources |= await self.edit(document, self.learnt)
        self.waiting.append(Event(event.name, encode(document)).encode())
        return await self.release(is_end=event.name == "done")

    async def release(self, *, is_end: bool = False) -> list[bytes]:
        if not is_end and not self.knows_sources and (self.text or self.unedited):
            return []
        ready = [await self._edited(event, _document(event)) for event in self.unedited]
        self.unedited = []
        if text := self.text.take_all() if is_end else self.text.take_to_last_break():
            document = _document(self.carrier)
            _delta(document)["content"] = text
            ready.append(await self._edited(self.carrier, document))
        if not self.text:
            ready, self.waiting = ready + self.waiting, []
        return ready

    async def _edited(self, event: Event, document: dict[str, Any]) -> bytes:
        await self.edit(document, self.learnt)
        return Event(event.name, encode(document)).encode()


async def masked_events(chunks: AsyncIterator[bytes], edit: Edit) -> AsyncGenerator[bytes]:
    parser, masker = EventParser(), _Masker(edit)
    async for chunk in chunks:
        for event in parser.feed(chunk):
            if ready := await masker.take(event):
                yield b"".join(ready)
            await asyncio.sleep(0)  # one chunk may hold thousands of events
    ready = [each for event in parser.close() for each in await masker.take(event)]
    if ready := ready + await masker.release(is_end=True):
        yield b"".join(ready)


async def reporting_failure(
    chunks: AsyncIterator[bytes], report: Callable[[str], bytes], note: Callable[[str], None]
) -> AsyncGenerator[bytes]:
    """Turns a failure into the stream's last event, since the status has been sent by then."""
    try:
        async for chunk in chunks:
            yield chunk
    except (RequestError, StoreError) as error:
        drop_tracebacks(error)
        note(str(error))
        yield b"\n\n" + report(str(error))
    except Exception:
        _log.exception("a stream failed unexpectedly")
        note(message := "debiasproxy failed on this stream; its log has the cause")
        yield b"\n\n" + report(message)


def _document(event: Event) -> dict[str, Any]:
    if isinstance(document := json_or_none(event.data or b""), dict):
        return document
    if event.name == "error":
        return {"error": (event.data or b"").decode(errors="replace")}
    raise RequestError(502, "an event in the search API's stream is cut short or is not a JSON object")


def _delta(document: dict[str, Any]) -> dict[str, Any]:
    delta = next(values_at(document, "choices.delta"), None)
    return delta if isinstance(delta, dict) else {}


def _only_text(document: dict[str, Any]) -> dict[str, Any]:
    """Copies an event without sources, costs or a reason for ending, which must not come twice or early."""

    def scalars(node: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in node.items() if not value or not isinstance(value, list | dict)}

    choice = next(each for each in values_at(document, "choices") if value_at(each, "delta") is _delta(document))
    ending = {"finish_reason": None} if "finish_reason" in choice else {}
    return scalars(document) | {"choices": [scalars(choice) | ending | {"delta": scalars(_delta(document))}]}
