"""Trying a kept search or a pasted response under any profile. No page is fetched, and no link is saved."""

from functools import partial
from typing import Any

from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import PAGE_FOLDER, LinkMinter
from debiasproxy.model.mask import MaskRequest
from debiasproxy.pipeline import analyse, finish, rewrite
from debiasproxy.search.held import read_held
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import off_loop
from debiasproxy.search.validation import validated
from debiasproxy.server.inspector.view import view_of
from debiasproxy.server.telemetry.raw_searches import redacted
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio


def profiles_to_try(settings: Settings) -> dict[str, Profile]:
    """Returns every profile that can be applied: no split, and one that restates only if a model is named."""
    profiles = resolve_profiles(settings.profiles).items()
    return {name: each for name, each in profiles if not each.split and (settings.restate_url or not each.restate)}


def kept_request(search: dict[str, Any]) -> MaskRequest:
    if not (asked := search.get("asked")):
        raise RequestError(409, "this search's response was not kept, so it cannot be tried under another profile")
    held = {"response": search["before"]} if "provider" in asked else {"results": search["before"]["results"]}
    return MaskRequest(**asked, **held)


def pasted_request(text: str, query: str, provider: str) -> MaskRequest:
    """Reads a response, a list of hits or a line of a recording. Raises RequestError."""
    try:
        pasted = redacted(jsonio.loads(text.encode()))
    except RecursionError:
        raise RequestError(400, "the response is nested too deeply") from None
    except ValueError as error:
        raise RequestError(400, f"this is not one JSON value: {error}") from None
    if not isinstance(pasted, dict | list):
        raise RequestError(400, "paste a search API's whole response, a list of hits, or one line of a recording")
    if isinstance(pasted, list):
        return MaskRequest(results=pasted, query=query, provider=provider)
    line = pasted if isinstance(pasted.get("response"), dict) else {"response": pasted}
    said = {"query": query or line.get("query"), "provider": provider or line.get("provider")}
    return validated(MaskRequest, said | {"endpoint": line.get("endpoint"), "response": line["response"]})


async def try_profile(asked: MaskRequest, name: str, services: Services, *, was_served: bool = False) -> dict[str, Any]:
    """Returns the view of held results under a profile. It takes looked-up prices from the cache alone."""
    profiles, stats = profiles_to_try(services.settings), RequestStats()
    if (profile := profiles.get(name)) is None:
        raise RequestError(404, unknown("profile", name[:100], profiles))
    held = await off_loop(partial(read_held, was_served=was_served), asked, profile, services.settings, "")
    request = held.search.request
    request.originals = []
    minter = LinkMinter(b"explain", services.public_url + PAGE_FOLDER * profile.page_links)
    context = Context(profile, services.rules, minter)
    results = await off_loop(held.read, context)
    if not request.originals:
        raise RequestError(400, "the response is nested too deeply")
    await off_loop(analyse, results, context)
    if wanting := [hit for hit in results.priced if hit.price_wanted]:
        prices = await services.price_lookup.cached({hit.url for hit in wanting})
        for hit in wanting:
            hit.price = prices.get(hit.url)
    await off_loop(rewrite, results, context)
    if profile.restate and services.restater:  # the server's own, so that its cache and its daily cap hold
        await services.restater.restate([results], context, stats)
    await off_loop(finish, results, context)
    facts = {"query": results.query, "provider": request.provider.name, "restating": stats.restating}
    return facts | {"profile": name, "hits": len(results.shown())} | await off_loop(view_of, request.originals[0])
