"""Further pages of a shopping or lodging search, merged into the first: an agent seldom turns the page itself."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results, SearchKind
from debiasproxy.model.ranking import number_on
from debiasproxy.net.search_api import Reply
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.providers.common.adapter import Listing
from debiasproxy.providers.common.json_paths import text_at, value_at
from debiasproxy.providers.common.paging import Paging
from debiasproxy.rules import RuleBook
from debiasproxy.search.edit import RestoredSearch, parse_answer
from debiasproxy.search.restore import Restored
from debiasproxy.stages.normalise import canonical_url

FURTHER_PAGES_SECONDS = 6.0
"""For all of them together. Some clients give a whole search ten seconds."""
_IDS = ("property_token", "product_id", "productId", "cid")


@dataclass(slots=True)
class PagingState:
    read: int = 1
    has_more: bool | None = None
    next_page: int | None = None
    """For a provider that numbers its pages, the first that was not merged."""

    def report(self, results: Results) -> None:
        results.has_more = self.has_more
        results.extras |= {"more_results": self.has_more, "pages_read": self.read}
        if self.read > 1 and self.next_page is not None:
            results.extras["next_page"] = self.next_page


def kind_of(results: Results, rules: RuleBook) -> SearchKind | None:
    hits = [hit for hit in results.remaining() if hit.is_result and hit.body]
    return search_classifier(rules).kind(results.query, hits) if results.is_search else None


async def merge_pages(
    search: RestoredSearch,
    document: dict[str, Any],
    send: Callable[[Restored], Awaitable[Reply]],
    rules: RuleBook,
    enough: float = math.inf,
) -> PagingState | None:
    """Adds to `document`, which answers `search`. A page that fails or is late only ends the merging."""
    call, restored = search.call, search.restored
    endpoint = call.endpoint.variant_for(call.fields)
    if not (paging := endpoint.paging) or call.task or not kind_of(first := search.read(document, rules), rules):
        return None
    # Blocks of ads and of side results stay those of the first page.
    lists = (each for each in endpoint.listings if not each.holds_ads(document) and _members(document, each))
    if not (listing := next(lists, None)):
        return None
    count = sum(hit.is_result and not hit.is_ad for hit in first.hits)
    pages, wanted = PagingState(1, paging.has_more(document)), paging.next_fields(document, restored.fields)
    with suppress(RequestError, TimeoutError):
        async with asyncio.timeout(FURTHER_PAGES_SECONDS):
            while wanted and pages.read < call.profile.depth and count < enough:
                restored = _asking_for(restored, wanted, call.provider.key_fields)
                if (reply := await send(restored)).status != 200:
                    break
                page = parse_answer(reply)
                is_empty = not _members(page, listing)
                if is_empty and (page.get("error") or page.get("unresponsive_engines")):
                    break
                added = _merge(document, page, listing, paging, rules)
                pages.read, count = pages.read + 1, count + added
                pages.has_more = False if is_empty else paging.has_more(page)
                wanted = None if is_empty else paging.next_fields(page, restored.fields)
                if not added:
                    break
    pages.next_page = wanted.get(paging.field) if wanted else None
    return pages


def _asking_for(restored: Restored, fields: dict[str, Any], key_fields: tuple[str, ...]) -> Restored:
    fields = {name: value for name, value in fields.items() if name not in key_fields}
    if restored.document:
        return replace(restored, document=restored.document | fields)
    return replace(restored, parameters=restored.parameters | fields)


def _members(document: dict[str, Any], listing: Listing) -> list[Any]:
    members = value_at(document, listing.place)
    return members if isinstance(members, list) else []


def _merge(document: dict[str, Any], page: dict[str, Any], listing: Listing, paging: Paging, rules: RuleBook) -> int:
    """Returns how many results were new."""
    known = _members(document, listing)
    start, seen = len(known), {_identity(node, listing, rules) for node in known}
    for node in _members(page, listing):
        if (identity := _identity(node, listing, rules)) not in seen:
            seen.add(identity)
            known.append(node)
    number_on(known, start)
    if paging.on_added:
        paging.on_added(document, listing.place, range(start, len(known)))
    for place in paging.carried:
        within, _, key = place.rpartition(".")
        if isinstance(parent := value_at(document, within), dict):
            parent.pop(key, None)
            if (value := value_at(page, place)) is not None:
                parent[key] = value
    return len(known) - start


def _identity(node: Any, listing: Listing, rules: RuleBook) -> tuple[str, str]:
    """A link to the search engine differs from page to page, so an id counts first. Sellers may share one."""
    if own_id := text_at(node, *_IDS):
        return own_id, text_at(node, "source")
    if url := text_at(node, *listing.link):
        return canonical_url(url, rules), ""
    return text_at(node, "title", "name"), text_at(node, "source")
