"""Server-sent events."""

from debiasproxy.text.sse import Event, EventParser

from .inputs import in_chunks

SEEDS = ["\ufeffevent: done\r\ndata: a\rdata:b\n\n: comment\n\nid: 1\ndata\n\ndata: last"]
WORDS = ["data:", "event:", "\r\n", "\n\n", "\r", "\ufeff", ": "]


def check(data: bytes) -> None:
    events = _parsed([data])
    assert _parsed(in_chunks(data, data)) == events, "chunking changed the events"
    assert _parsed([event.encode() for event in events]) == events, "the events change when they are sent on"


def _parsed(chunks: list[bytes]) -> list[Event]:
    parser = EventParser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()
