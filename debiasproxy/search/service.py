"""One call's way to the search API and back: restore links, send, edit, save links."""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError, StoreError
from debiasproxy.links.tokens import PAGE_FOLDER, UNKNOWN_LINK, LinkMinter, tokens_in
from debiasproxy.net.search_api import Reply, SearchApiClient
from debiasproxy.providers.common.json_paths import text_at
from debiasproxy.rules import RuleBook
from debiasproxy.search.edit import RestoredSearch, edit_error, encode, page_texts, parse_answer
from debiasproxy.search.editor import Editor
from debiasproxy.search.more_pages import PagingState, merge_pages
from debiasproxy.search.price_lookup import PriceLookup
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.restore import Restored, has_nothing_to_restore, restore_request
from debiasproxy.search.send import Sender
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.stream import masked_events, reporting_failure
from debiasproxy.search.threads import executor_for_size
from debiasproxy.search.via import ViaTranslator
from debiasproxy.server.auth import KeyAuth
from debiasproxy.stages.context import Context
from debiasproxy.store import LinkStore
from debiasproxy.store.base import DAY
from debiasproxy.text import jsonio

_JSON = {"Content-Type": "application/json"}


@dataclass(slots=True)
class Relay:
    settings: Settings
    public_url: str
    rules: RuleBook
    store: LinkStore
    upstream: SearchApiClient
    gate: KeyAuth
    price_lookup: PriceLookup
    store_is_in_doubt: bool = True
    _sender: Sender = field(init=False)

    def __post_init__(self) -> None:
        self._sender = Sender(self.settings, self.gate, self.upstream)

    async def check_store(self) -> None:
        """A full store still answers reads, so this writes too."""
        await self.store.check()
        await self.store.remember("ready", "", 1)
        self.store_is_in_doubt = False

    async def relay(self, call: ProviderRequest, stats: RequestStats) -> Reply:
        searches = await self._restore(call, stats)
        if not (call.is_edited or call.via or call.endpoint.stream_error) and call.served is None:
            return _as_it_came(await self._send(call, stats, *[search.restored for search in searches]))
        searches[0].refuse_blocked_page(self.rules)
        front = ViaTranslator.of(searches[0], call.via) if call.via else None
        context = await self._context(call)
        extract = partial(self._extract, (front.search if front else searches[0]))
        editor = Editor(call, context, stats, self.price_lookup, extract)
        if front:
            reply = await self._send(front.search.call, stats, front.search.restored)
        else:
            reply = await self._send(call, stats, *[search.restored for search in searches])
        if reply.chunks:
            return self._streamed(searches[0], reply, editor)
        if reply.status >= 400:
            reply = front.error(reply) if front else reply
            body = reply.body
            if call.is_edited:
                body = await executor_for_size(len(body))(edit_error, searches, reply, context)
        elif front or (call.is_edited and (reply.body or call.endpoint.listings)):
            body = await self._edited(searches, reply, editor, front)
        else:
            await editor.only_read(searches, reply)
            body = reply.body
        await self._save(context, stats)
        return Reply(reply.status, {**reply.headers, **_JSON}, body) if call.is_edited or front else _as_it_came(reply)

    async def _edited(
        self, searches: list[RestoredSearch], reply: Reply, editor: Editor, front: ViaTranslator | None
    ) -> bytes:
        call, run = editor.call, executor_for_size(len(reply.body))
        answer = await run(parse_answer, reply, len(call.batch or ()))
        pages = None
        if call.profile.depth > 1 and not call.batch:
            sent, enough = (front.search, front.ask.count * call.profile.depth) if front else (searches[0], math.inf)
            pages = await merge_pages(sent, answer, partial(self._send, sent.call, editor.stats), self.rules, enough)
        if front:
            answer = await run(front.translate, answer, call.profile.depth if pages else 1, self.rules)
            pages = pages and PagingState(pages.read, front.has_more or pages.has_more)
        documents = answer if isinstance(answer, list) else [answer]
        await editor.edit(list(zip(searches, documents, strict=True)), len(reply.body), front, pages)
        if call.endpoint.task_at:
            await self._remember_task(searches[0], answer, editor.stats)
        return await run(encode, answer)

    def _streamed(self, search: RestoredSearch, reply: Reply, editor: Editor) -> Reply:
        assert reply.chunks
        assert search.call.endpoint.stream_error

        async def edit(document: dict[str, Any], learnt: dict[Any, Any]) -> bool:
            had_results = await editor.edit_event(search, document, learnt)
            await self._save(editor.context, editor.stats)
            return had_results

        chunks = masked_events(reply.chunks, edit) if search.call.is_edited else reply.chunks
        redact = partial(self.gate.without_held_key, provider=search.call.provider, is_error=False)
        chunks = (redact(chunk) async for chunk in chunks)
        note: Callable[[str], None] = partial(setattr, editor.stats, "error")
        return replace(reply, chunks=reporting_failure(chunks, search.call.endpoint.stream_error, note))

    async def _send(self, call: ProviderRequest, stats: RequestStats, *restored: Restored) -> Reply:
        started, slot, task = time.perf_counter(), stats.slot, asyncio.current_task()
        if slot and task:
            slot.give_up = task.cancel
        try:
            return await self._sender.send(call, restored, slot.reserve_large_response if slot else None)
        finally:
            stats.upstream_seconds += time.perf_counter() - started
            if slot:
                slot.give_up = None

    async def _save(self, context: Context, stats: RequestStats) -> None:
        if minted := context.minter.minted:
            started = time.perf_counter()
            try:
                await self.store.save(dict(minted))
            except StoreError as error:
                self.store_is_in_doubt = True
                stats.note_store_error(error)
                raise
            finally:
                stats.store_seconds += time.perf_counter() - started
            stats.links += len(minted)
            minted.clear()

    async def _extract(self, search: RestoredSearch, urls: list[str]) -> dict[str, str]:
        """The text of some pages, bought with the same key as the search."""
        provider, sent = search.call.provider, search.restored
        endpoint = provider.endpoints[provider.extract_path]
        key = {name: value for name, value in sent.document.items() if name in provider.key_fields}
        call = replace(search.call, endpoint=endpoint, path=provider.extract_path, document={})
        document = {endpoint.url_fields[0]: urls, **provider.extract_fields, **key}
        reply = await self._send(call, RequestStats("POST"), Restored(document, sent.parameters))
        reply.close()
        if reply.status >= 400:
            raise RequestError(reply.status, "the search API refused to extract")
        return await executor_for_size(len(reply.body))(page_texts, reply, endpoint)

    async def _restore(self, call: ProviderRequest, stats: RequestStats) -> list[RestoredSearch]:
        try:
            as_json = jsonio.dumps([call.parameters, call.batch or call.document]).decode()
        except ValueError:
            raise RequestError(400, "the request's JSON is nested too deeply") from None
        if not call.batch and has_nothing_to_restore(as_json, call.document, call.parameters, call.endpoint):
            return [
                RestoredSearch(
                    call, Restored(call.document, call.parameters), call.query or await self._task_query(call)
                )
            ]
        run = executor_for_size(len(as_json))
        urls = await self.store.lookup(await run(tokens_in, as_json))
        restore = partial(restore_request, strip_site_filters=call.profile.strip_site_filters)
        searches = []
        for part in [replace(call, document=each, batch=None) for each in call.batch or ()] or [call]:
            restored = await run(restore, part.document, part.parameters, call.endpoint, urls, self.public_url)
            stats.site_filters += restored.site_filters
            stats.unresolved += len(restored.unknown_links) + len(restored.skipped_links)
            # A response that is passed on byte for byte has no room to report a skipped link.
            if unknown := restored.unknown_links or ([] if call.is_edited else restored.skipped_links):
                raise RequestError(400, f"{unknown[0]}: {UNKNOWN_LINK}")
            searches.append(RestoredSearch(part, restored, part.query or await self._task_query(call)))
        return searches

    async def _remember_task(self, search: RestoredSearch, answer: Any, stats: RequestStats) -> None:
        """A report comes with a later call, and must keep the names that its question asked about."""
        task = text_at(answer, search.call.endpoint.task_at)
        is_pending = task and not stats.hits and "error" not in answer
        if is_pending and search.call.query and search.call.profile.mask_text:
            with suppress(StoreError):  # the task has been paid for, and its id must not be lost
                await self.store.remember(_task_key(search.call, task), search.query, DAY)

    async def _task_query(self, call: ProviderRequest) -> str:
        if not call.task or not call.profile.mask_text:
            return ""
        key = _task_key(call, call.task)
        return (await self.store.recall([key])).get(key, "")

    async def _context(self, call: ProviderRequest) -> Context:
        """Made before the search is sent, so that a store known to be unusable costs no search."""
        masks = call.profile.masks
        if masks and self.store_is_in_doubt:
            await self.check_store()
        if self.settings.secret:
            secret = self.settings.secret.get_secret_value().encode()
        else:
            secret = await self.store.secret() if masks else b""
        return Context(
            call.profile, self.rules, LinkMinter(secret, self.public_url + PAGE_FOLDER * call.profile.page_links)
        )


def _task_key(call: ProviderRequest, task: str) -> str:
    return "task:" + hashlib.blake2b(f"{call.provider.name} {task}".encode(), digest_size=16).hexdigest()


def _as_it_came(reply: Reply) -> Reply:
    return Reply(reply.status, {**_JSON, **reply.headers}, reply.body)
