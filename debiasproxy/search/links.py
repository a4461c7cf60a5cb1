"""A search's dealings with the link store: restoring links on the way in, saving them on the way out, and revealing."""

import time
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from debiasproxy.config.profiles import BUILT_IN, Profile
from debiasproxy.errors import RequestError, StoreError
from debiasproxy.links.reveal import Revealed
from debiasproxy.links.structured import reveal_value
from debiasproxy.links.tokens import PAGE_FOLDER, TOKEN, UNKNOWN_LINK, LinkMinter, tokens_in
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.restore import Restored, has_nothing_to_restore, restore_request
from debiasproxy.search.reveal import known_links
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.tasks import task_query
from debiasproxy.search.threads import executor_for_size
from debiasproxy.stages.context import Context
from debiasproxy.store.base import DAY
from debiasproxy.store.targets import pack, url_of
from debiasproxy.text import jsonio

_BROWSE_IN_USE = "browse-in-use"


async def restore_links(request: ProviderRequest, services: Services, stats: RequestStats) -> list[RestoredSearch]:
    """Puts real addresses in place of a request's masked links. Only a batch gives more than one search."""
    try:
        as_json = jsonio.dumps([request.parameters, request.batch or request.document]).decode()
    except ValueError:
        raise RequestError(400, "the request's JSON is nested too deeply") from None
    if not request.batch and has_nothing_to_restore(as_json, request.document, request.parameters, request.endpoint):
        query = request.query or await task_query(request, services)
        return [RestoredSearch(request, Restored(request.document, request.parameters), query)]
    run = executor_for_size(len(as_json))
    urls = await _urls(await run(tokens_in, as_json), services)
    restore = partial(restore_request, strip_site_filters=request.profile.strip_site_filters)
    searches = []
    for part in [replace(request, document=each) for each in request.batch or ()] or [request]:
        restored = await run(restore, part.document, part.parameters, request.endpoint, urls, services.public_url)
        stats.site_filters += restored.site_filters
        stats.unresolved += len(restored.unknown_links) + len(restored.skipped_links)
        # A response that is passed on byte for byte has no room to report a skipped link.
        if unknown := restored.unknown_links or ([] if request.is_edited else restored.skipped_links):
            raise RequestError(400, f"{unknown[0]}: {UNKNOWN_LINK}")
        query = replace(part, batch=None).query or await task_query(request, services)
        searches.append(RestoredSearch(part, restored, query))
    return searches


async def new_context(profile: Profile, services: Services, *, is_recorded: bool = False) -> Context:
    """Makes the stages' context for one response, with a fresh minter.

    Call it before the search is sent, so that a store known to be unusable costs no search.
    """
    if profile.masks and services.store_is_in_doubt:
        await check_store(services)
    if profile.page_links and not services.profiles.for_page_links:
        await services.store.remember(_BROWSE_IN_USE, "yes", 30 * DAY)
    secret = await link_secret(services) if profile.masks else b""
    minter = LinkMinter(secret, services.public_url + PAGE_FOLDER * profile.page_links)
    return Context(profile, services.rules, minter, is_recorded)


async def profile_for_pages(services: Services) -> Profile | None:
    """Returns the profile that serves page links, if any does.

    Their route takes no key, so `browse`, which every proxy has, opens it only once a caller has used that profile.
    """
    if configured := services.profiles.for_page_links:
        return configured
    return BUILT_IN["browse"] if await services.store.recall([_BROWSE_IN_USE]) else None


async def link_secret(services: Services) -> bytes:
    """Returns the key from which tokens are made: the one in the settings, or else the store's own."""
    secret = services.settings.secret
    return secret.get_secret_value().encode() if secret else await services.store.secret()


async def save_links(minter: LinkMinter, services: Services, stats: RequestStats) -> None:
    """Saves the links minted since the last call. Nothing that holds them may be sent before this returns."""
    if not minter.minted:
        return
    started = time.perf_counter()
    targets = {token: pack(url, minter.names.get(token, "")) for token, url in minter.minted.items()}
    try:
        await services.store.save(targets)
    except StoreError as error:
        services.store_is_in_doubt = True
        stats.note_store_error(error)
        raise
    finally:
        stats.store_seconds += time.perf_counter() - started
    stats.links += len(minter.minted)
    minter.minted.clear()
    minter.names.clear()


async def check_store(services: Services) -> None:
    """Raises StoreError unless the store can be read and written. A full store still answers reads."""
    await services.store.check()
    await services.store.remember("ready", "", 1)
    services.store_is_in_doubt = False


async def reveal_each(links: list[str], services: Services) -> list[Revealed]:
    """Reveals several short texts with one look-up."""
    known = await known_links(tokens_in("\n".join(links)), services.store, services.rules)
    return [reveal_value(link, known, services.public_url, names=False, is_text=True) for link in links]


def require_known(revealed: list[Revealed]) -> list[Revealed]:
    """Returns its argument, or raises RequestError for the first link that the store did not know."""
    if unknown := next((each.text for each in revealed if each.unresolved), None):
        raise RequestError(400, f"{unknown[:200]}: {UNKNOWN_LINK}")
    return revealed


async def url_of_token(token: str, services: Services, stats: RequestStats) -> str | None:
    """Returns the address behind one token, or None if it is unknown."""
    token = token.lower()
    url = (await _urls([token], services)).get(token) if TOKEN.fullmatch(token) else None
    stats.unresolved += url is None
    return url and url.strip()


async def _urls(tokens: Collection[str], services: Services) -> dict[str, str]:
    return {token: url_of(target) for token, target in (await services.store.lookup(tokens)).items()}
