"""The masking of a report that arrives as a stream."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import built_in_rules
from debiasproxy.search.stream import Edit, masked_events
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio
from debiasproxy.text.sse import EventParser, json_event

from .inputs import in_chunks
from .links import PUBLIC_URL
from .pipeline import URL, check_hidden

SEEDS = [
    "Kettlery sells kettles. See [www.kettlery.com](https://www.kettlery.com/a).\n```\nkettlery.com\n```\nThe end。",
    'data: {"choices":[{"delta":{"content":"a\\n","sources":[{"url":"https://a.example"}]},"finish_reason":null}]}\n\n'
    'event: error\ndata: {"error":1,"choices":{"delta":[{"content":{"a":"b"}}]}}\n\nevent: done\n\ndata: [DONE]\n\n',
]
WORDS = [
    "kettlery.com",
    "https://",
    "](",
    "```",
    " word. Then",
    "\n",
    '"choices":',
    '"delta":',
    '"content":',
    "[{",
    "}]",
]
_LOOP = asyncio.new_event_loop()


def check(data: bytes) -> None:
    """The input is tried both as a stream's bytes and as the text in its events."""
    with suppress(RequestError):
        _text_after(in_chunks(data, data), _masking())

    text = data.decode(errors="replace")
    events = [json_event({"choices": [{"delta": {"content": piece}}]}) for piece in in_chunks(text, data)]
    sources = json_event({"choices": [{"delta": {"sources": [{"url": URL, "title": "Kettle | Kettlery"}]}}]})
    events.insert(0 if len(data) % 2 else len(events), sources)
    chunks = in_chunks(b"".join(events), data)
    assert _text_after(chunks, _unedited) == text, "holding text back lost or reordered some"
    check_hidden(_text_after(chunks, _masking()))


async def _unedited(document: dict[str, Any], learnt: Any) -> bool:
    return any(values_at(document, "choices.delta.sources"))


def _masking() -> Edit:
    context = Context(BUILT_IN["mask"], built_in_rules(), LinkMinter(b"fuzz", PUBLIC_URL))

    async def edit(document: dict[str, Any], learnt: Any) -> bool:
        results = read_results(document, PROVIDERS["tavily"].endpoints["/research"], "tea", {})
        results.earlier = learnt
        run_pipeline(results, context)
        return any(hit.is_result for hit in results.hits)

    return edit


def _text_after(chunks: list[bytes], edit: Edit) -> str:
    async def arriving() -> AsyncIterator[bytes]:
        for chunk in chunks:
            yield chunk

    async def sent() -> bytes:
        return b"".join([chunk async for chunk in masked_events(arriving(), edit)])

    events = EventParser().feed(_LOOP.run_until_complete(sent()))
    documents = [jsonio.loads(each.data) for each in events if each.data and each.data.strip() not in (b"", b"[DONE]")]
    return "".join(str(text) for document in documents for text in values_at(document, "choices.delta.content"))
