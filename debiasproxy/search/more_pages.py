"""Further pages of a shopping or lodging search, merged into the first: an agent seldom turns the page itself."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results, SearchKind
from debiasproxy.model.ranking import number_on
from debiasproxy.net.search_api import Reply
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.providers import Endpoint
from debiasproxy.providers.common.adapter import Listing
from debiasproxy.providers.common.json_paths import text_at, value_at
from debiasproxy.providers.common.paging import Paging
from debiasproxy.rules import RuleBook
from debiasproxy.search.answers import parse_answer, read_answer
from debiasproxy.search.request import RestoredSearch
from debiasproxy.search.restore import Restored
from debiasproxy.stages.context import Context
from debiasproxy.stages.normalise import canonical_url

FURTHER_PAGES_SECONDS = 6.0
"""For all of them together. Some clients give a whole search ten seconds."""
_RETRIES = 2
_USUAL_WAIT = 1.0
_SECONDS = re.compile(r"\d{1,12}(?:\.\d+)?(?=,|$)")
_IDS = ("property_token", "product_id", "productId", "cid")


@dataclass(slots=True)
class PagingState:
    """How many pages of a search were read, and whether it has more."""

    read: int = 1
    has_more: bool | None = None
    next_page: int | None = None
    """For a provider that numbers its pages, the first that was not merged."""


def report_paging(results: Results, endpoint: Endpoint, context: Context, pages: PagingState | None = None) -> None:
    """Tells the agent whether a shopping or lodging search has more results, if the profile and the API allow that."""
    is_wanted = context.profile.steering or context.profile.depth > 1
    if not pages and is_wanted and endpoint.paging and _market_kind(results, context.rules):
        pages = PagingState(1, results.has_more)
    if pages:
        results.has_more = pages.has_more
        results.extras |= {"more_results": pages.has_more, "pages_read": pages.read}
        if pages.read > 1 and pages.next_page is not None:
            results.extras["next_page"] = pages.next_page


async def merge_pages(
    search: RestoredSearch,
    document: dict[str, Any],
    send: Callable[[RestoredSearch], Awaitable[Reply]],
    context: Context,
    enough: float = math.inf,
) -> PagingState | None:
    """Adds further pages to `document`, which answers `search`. A page that fails or is late only ends the merging."""
    request, restored, rules = search.request, search.restored, context.rules
    endpoint = request.endpoint.variant_for(request.fields)
    if not (paging := endpoint.paging) or request.task:
        return None
    if not _market_kind(first := read_answer(search, document, context), rules):
        return None
    # Blocks of ads and of side results stay those of the first page.
    lists = (each for each in endpoint.listings if not each.holds_ads(document) and _members(document, each))
    if not (listing := next(lists, None)):
        return None
    count = sum(hit.is_result and not hit.is_ad for hit in first.hits)
    pages, wanted = PagingState(1, paging.has_more(document)), paging.next_fields(document, restored.fields)
    with suppress(RequestError, TimeoutError):
        async with asyncio.timeout(FURTHER_PAGES_SECONDS) as deadline:
            while wanted and pages.read < request.profile.depth and count < enough:
                restored = _asking_for(restored, wanted, request.provider.key_fields)
                if (reply := await _within_rate(send, replace(search, restored=restored), deadline)).status != 200:
                    break
                page = parse_answer(reply, endpoint)
                is_empty = not _members(page, listing)
                if is_empty and (page.get("error") or request.provider.failure(page, reply.timing)):
                    break
                added = _merge(document, page, listing, paging, rules)
                pages.read, count = pages.read + 1, count + added
                pages.has_more = False if is_empty else paging.has_more(page)
                wanted = None if is_empty else paging.next_fields(page, restored.fields)
                if not added:
                    break
    pages.next_page = wanted.get(paging.field) if wanted else None
    return pages


async def _within_rate(
    send: Callable[[RestoredSearch], Awaitable[Reply]], page: RestoredSearch, deadline: asyncio.Timeout
) -> Reply:
    """Sends a page, and again after a 429 if the wait that it asks for fits. Some plans allow one call a second."""
    reply = await send(page)
    for _ in range(_RETRIES):
        # Brave lists the wait for each of its limits, the shortest first.
        asked = _SECONDS.match(reply.headers.get("Retry-After") or reply.headers.get("X-Ratelimit-Reset", ""))
        wait = float(asked[0]) if asked else _USUAL_WAIT
        if reply.status != 429 or asyncio.get_running_loop().time() + wait >= (deadline.when() or 0):
            break
        await asyncio.sleep(wait)
        reply = await send(page)
    return reply


def _market_kind(results: Results, rules: RuleBook) -> SearchKind | None:
    hits = [hit for hit in results.remaining() if hit.is_result and hit.body]
    return search_classifier(rules).kind(results.query, hits) if results.is_search else None


def _asking_for(restored: Restored, fields: dict[str, Any], key_fields: tuple[str, ...]) -> Restored:
    fields = {name: value for name, value in fields.items() if name not in key_fields}
    if restored.document:
        return replace(restored, document=restored.document | fields)
    return replace(restored, parameters=restored.parameters | fields)


def _members(document: dict[str, Any], listing: Listing) -> list[Any]:
    members = value_at(document, listing.path)
    return members if isinstance(members, list) else []


def _merge(document: dict[str, Any], page: dict[str, Any], listing: Listing, paging: Paging, rules: RuleBook) -> int:
    """Appends a page's new results to the document, and returns how many there were."""
    known = _members(document, listing)
    start, seen = len(known), {_identity(node, listing, rules) for node in known}
    for node in _members(page, listing):
        if (identity := _identity(node, listing, rules)) not in seen:
            seen.add(identity)
            known.append(node)
    number_on(known, start)
    if paging.on_added:
        paging.on_added(document, listing.path, range(start, len(known)))
    for path in paging.carried:
        within, _, key = path.rpartition(".")
        if isinstance(parent := value_at(document, within), dict):
            parent.pop(key, None)
            if (value := value_at(page, path)) is not None:
                parent[key] = value
    return len(known) - start


def _identity(node: Any, listing: Listing, rules: RuleBook) -> tuple[str, str]:
    """Returns what tells one result from another across pages.

    A link to the search engine differs from page to page, so an id counts first. Sellers may share one.
    """
    if own_id := text_at(node, *_IDS):
        return own_id, text_at(node, "source")
    if url := text_at(node, *listing.link):
        return canonical_url(url, rules), ""
    return text_at(node, "title", "name"), text_at(node, "source")
