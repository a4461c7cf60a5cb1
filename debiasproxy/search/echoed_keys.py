"""Takes keys out of a search API's reply before anything reads, stores or forwards it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from debiasproxy.net.search_api import Reply
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.search.threads import ON_LOOP_BYTES, executor_for_size
from debiasproxy.text import jsonio
from debiasproxy.text.redaction import Redactor


async def without_keys(reply: Reply, keys: Redactor, *, are_secret: bool) -> Reply:
    """Returns a reply without the keys in its headers, body or stream.

    `are_secret` says that the caller must not learn them. Even a short one then goes from wherever it stands in a
    header or an error, at the risk of taking a word with it.
    """
    if not keys:
        return reply
    if not reply.chunks and len(reply.body) <= ON_LOOP_BYTES:
        head = "\n".join(chain(*reply.headers.items())).encode(errors="replace")
        if not keys.may_be_in(head + reply.body):  # nearly always
            return reply
    headers = {
        name: keys.redact(value.encode(), anywhere=are_secret and name.lower() != "content-type").decode()
        for name, value in reply.headers.items()
        if keys.redact(spelt := name.encode(errors="replace")) == spelt
    }
    anywhere = are_secret and reply.status >= 400
    body = await executor_for_size(len(reply.body))(lambda: keys.redact(reply.body, anywhere=anywhere))
    return replace(reply, headers=headers, body=body, chunks=reply.chunks and _redacted_stream(reply.chunks, keys))


async def _redacted_stream(chunks: AsyncIterator[bytes], keys: Redactor) -> AsyncGenerator[bytes]:
    """Passes a stream of events on by whole lines, since the network may cut a key anywhere."""
    held, unfinished = _HeldLines(keys), bytearray()
    async for chunk in chunks:
        cut = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        unfinished += chunk[:cut]
        if cut:
            lines, unfinished = keys.redact(bytes(unfinished)).splitlines(keepends=True), bytearray()
            if ready := b"".join(map(held.take, lines)):
                yield ready
            await asyncio.sleep(0)
        unfinished += chunk[cut:]
    if ready := held.take(keys.redact(bytes(unfinished))) + held.release():
        yield ready


class _HeldLines:
    """Holds a stream's lines back while its text ends in the start of a key, which later events may finish."""

    def __init__(self, keys: Redactor) -> None:
        self._keys = keys
        self._lines: list[bytes] = []
        self._unfinished_key = b""
        self._has_key = False

    def take(self, line: bytes) -> bytes:
        """Takes the next line, and returns those that may be sent."""
        self._lines.append(line)
        if delta := _text_event(line)[1]:
            text = self._unfinished_key + delta["content"].encode()
            redacted = self._keys.redact(text)
            self._has_key |= redacted != text
            self._unfinished_key = self._keys.unfinished_key(redacted)
        return b"" if self._unfinished_key and not line.rstrip().endswith(b"[DONE]") else self.release()

    def release(self) -> bytes:
        """Returns the lines as they came, or if they spell a key, with all their text in the first and redacted."""
        lines, has_key = self._lines, self._has_key
        self._lines, self._unfinished_key, self._has_key = [], b"", False
        if has_key:
            events = {place: event for place, event in enumerate(map(_text_event, lines)) if event[1]}
            text = self._keys.redact("".join(delta["content"] for _, delta in events.values()).encode()).decode()
            for place, (document, delta) in events.items():
                delta["content"], text = text, ""
                lines[place] = b"data: " + jsonio.dumps(document) + lines[place][len(lines[place].rstrip(b"\r\n")) :]
        return b"".join(lines)


def _text_event(line: bytes) -> tuple[Any, dict[str, Any]]:
    """Returns a line's JSON and the part of it that adds to the stream's text. That is empty if it adds none."""
    if line.startswith(b"data:"):
        with suppress(ValueError):
            document = jsonio.loads(line.removeprefix(b"data:"))
            for delta in values_at(document, "choices.delta"):
                if isinstance(delta, dict) and isinstance(delta.get("content"), str) and delta["content"]:
                    return document, delta
    return None, {}
