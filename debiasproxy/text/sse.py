"""Reads and writes server-sent events: https://html.spec.whatwg.org/multipage/server-sent-events.html"""

import re
from dataclasses import dataclass
from typing import Any

from debiasproxy.text import jsonio
from debiasproxy.text.decoding import without_utf8_bom

_LINE_END = re.compile(rb"\r\n|\r|\n")
_NAME = re.compile(rb"[\w.-]{1,64}")


@dataclass(slots=True)
class Event:
    """One server-sent event. With neither a name nor data it is a comment, which only keeps the connection alive."""

    name: str = ""
    data: bytes | None = None

    def encode(self) -> bytes:
        lines = [f"event: {self.name}".encode()] if self.name else []
        lines += [] if self.data is None else [b"data: " + line for line in self.data.split(b"\n")]
        return b"\n".join(lines or [b": keep-alive"]) + b"\n\n"


def json_event(value: Any, name: str = "") -> bytes:
    return Event(name, jsonio.dumps(value)).encode()


class EventParser:
    """Parses events from a stream in pieces of any size. Ids, comments' words and unknown fields are dropped."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._ended_in_return = False
        self._name = ""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Event]:
        if not chunk:
            return []
        first, *others = _LINE_END.split(chunk.removeprefix(b"\n") if self._ended_in_return else chunk)
        self._ended_in_return = chunk.endswith(b"\r")
        self._line += first
        events = []
        for piece in others:
            events += self._take(bytes(self._line))
            self._line = bytearray(piece)
        return events

    def close(self) -> list[Event]:
        """Ends the stream, and returns a last event whose closing blank line the server left out."""
        return self.feed(b"\n\n\n")

    def _take(self, line: bytes) -> list[Event]:
        field, _, value = without_utf8_bom(line).partition(b":")
        if field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif field == b"event" and _NAME.fullmatch(value.strip()):
            self._name = value.strip().decode()
        elif line.startswith(b":"):
            return [Event()]
        elif not line and (self._name or self._data):
            event = Event(self._name, b"\n".join(self._data) if self._data else None)
            self._name, self._data = "", []
            return [event]
        return []
