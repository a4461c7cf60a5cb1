"""One search, from the caller's request to the masked response. Start reading at `search`."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results
from debiasproxy.model.sites import Site
from debiasproxy.net.search_api import NO_RETRY, Reply
from debiasproxy.pipeline import analyse, finish, rewrite
from debiasproxy.search.answers import mask_error, parse_answer, read_answer, read_unedited, write_answer
from debiasproxy.search.blocked import refuse_blocked_address, refuse_blocked_page
from debiasproxy.search.link_limit import has_too_many_links
from debiasproxy.search.links import new_context, restore_links, save_links
from debiasproxy.search.more_pages import PagingState, merge_pages, report_paging
from debiasproxy.search.price_lookup import Extract
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.send import extractor, send
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.stream import masked_events, reporting_failure
from debiasproxy.search.tasks import recall_task, remember_task
from debiasproxy.search.threads import executor_for_size
from debiasproxy.search.via import ViaTranslator
from debiasproxy.stages.context import Context

_JSON = {"Content-Type": "application/json"}


@dataclass(slots=True)
class SearchOutcome:
    reply: Reply
    """What the caller is sent."""
    results: list[Results] = field(default_factory=list)
    """The hits of each search in it, where they were read. A stream's are added as the stream is consumed."""


async def search(request: ProviderRequest, services: Services, stats: RequestStats) -> SearchOutcome:
    """Sends a request to its search API and masks the answer. Raises RequestError or StoreError."""
    searches = await restore_links(request, services, stats)
    refuse_blocked_address(searches[0], services.rules)
    await recall_task(searches[0], services)
    via = ViaTranslator.of(searches[0], request.via) if request.via else None
    if via:
        via.search.request.is_recorded = request.is_recorded
    context = await new_context(request.profile, services, is_recorded=request.is_recorded)

    reply = await send([via.search] if via else searches, services, stats)
    if reply.chunks:
        return _masked_stream(searches[0], reply, context, services, stats)
    if via and via.found_nothing(reply):
        reply = Reply(200, {}, b"{}")
    if reply.status >= 400:
        return await _masked_error(searches, via.error(reply) if via else reply, context, services, stats)
    if not via and not (request.is_edited and (reply.body or request.endpoint.listings)):
        is_read = request.is_recorded and not await has_too_many_links(reply.body, services.settings.max_response_links)
        found = await read_unedited(searches, reply, context) if is_read else []
        return SearchOutcome(_as_it_came(reply), found)

    try:
        answer, found, size = await _read_hits(searches, via, reply, context, services, stats)
        extract = extractor(via.search if via else searches[0], services)
        await mask_hits(found, size, context, services, stats, extract)
    except RequestError as error:
        if error.status == 502:  # the search has been billed, and would be billed again for the same answer
            error.headers = error.headers | NO_RETRY
        raise
    await remember_task(searches[0], answer, services, has_hits=bool(stats.hits))
    return SearchOutcome(_with_body(reply, *await executor_for_size(size)(write_answer, answer, request)), found)


async def mask_hits(
    found: list[Results], size: int, context: Context, services: Services, stats: RequestStats, extract: Extract | None
) -> None:
    """Takes hits through the profile, editing the documents that they were read from, and saves their links.

    `size` is roughly the documents' size in bytes, which decides on the thread that does the work.
    """
    run = executor_for_size(size)
    for results in found:
        await run(analyse, results, context)
        refuse_blocked_page(results)
    priced = [hit for results in found for hit in results.priced] if context.profile.prices else []
    await services.price_lookup.fill_in(priced, extract)
    stats.count_hits(found, priced)
    for results in found:
        await run(rewrite, results, context)
    if context.profile.restate and services.restater:
        await services.restater.restate(found, context, stats)
    for results in found:
        await run(finish, results, context)
    await save_links(context.minter, services, stats)


async def _read_hits(
    searches: list[RestoredSearch],
    via: ViaTranslator | None,
    reply: Reply,
    context: Context,
    services: Services,
    stats: RequestStats,
) -> tuple[Any, list[Results], int]:
    """Returns the answer in the caller's shape, with any further pages merged in, its hits, and its rough size."""
    request, sent = searches[0].request, via.search if via else searches[0]
    run, depth = executor_for_size(len(reply.body)), context.profile.depth
    answer = await run(parse_answer, reply, sent.request.endpoint, request.batch_size)
    pages = None
    if depth > 1 and not request.batch_size:
        enough = via.query.count * depth if via else math.inf
        pages = await merge_pages(sent, answer, lambda page: send([page], services, stats), context, enough)
    if via:
        answer = await run(via.translate, answer, reply, depth if pages else 1, context)
        pages = pages and PagingState(pages.read, via.has_more or pages.has_more)
    size = len(reply.body) * (pages.read if pages else 1)

    def read(search: RestoredSearch, document: dict[str, Any]) -> Results:
        results = read_answer(search, document, context)
        if via:
            via.carry_over(results)
        report_paging(results, sent.request.endpoint, context, pages)
        return results

    documents = zip(searches, answer if isinstance(answer, list) else [answer], strict=True)
    return answer, [await executor_for_size(size)(read, *each) for each in documents], size


def _masked_stream(
    search: RestoredSearch, reply: Reply, context: Context, services: Services, stats: RequestStats
) -> SearchOutcome:
    """Wraps a stream of events, so that each is masked, and its links are saved, before the caller gets it."""
    request, found = search.request, list[Results]()
    assert reply.chunks
    assert request.endpoint.stream_error

    async def mask_event(document: dict[str, Any], learnt: dict[Site, Any]) -> bool:
        results = read_answer(search, document, context)
        has_results = any(hit.is_result for hit in results.hits)
        results.earlier, results.is_search = learnt, results.is_search and has_results
        size = sum(len(item.text) for item in results.fields())
        await mask_hits([results], size, context, services, stats, extractor(search, services))
        if results.is_search:
            found.append(results)
        return has_results

    chunks = masked_events(reply.chunks, mask_event) if request.is_edited else reply.chunks
    chunks = reporting_failure(chunks, request.endpoint.stream_error, partial(setattr, stats, "error"))
    return SearchOutcome(replace(reply, chunks=chunks), found)


async def _masked_error(
    searches: list[RestoredSearch], reply: Reply, context: Context, services: Services, stats: RequestStats
) -> SearchOutcome:
    if not searches[0].request.is_edited:
        return SearchOutcome(_as_it_came(reply))
    body = await executor_for_size(len(reply.body))(mask_error, searches, reply, context)
    await save_links(context.minter, services, stats)
    return SearchOutcome(_with_body(reply, body, "application/json"))


def _as_it_came(reply: Reply) -> Reply:
    return Reply(reply.status, {**_JSON, **reply.headers}, reply.body)


def _with_body(reply: Reply, body: bytes, content_type: str) -> Reply:
    return Reply(reply.status, {**reply.headers, "Content-Type": content_type}, body)
