"""Masking results that the caller already holds. They are treated as a search whose answer has just come in."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Number
from typing import Any

import orjson
from pydantic_core import PydanticSerializationError, to_jsonable_python

from debiasproxy.config.profiles import Profile
from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.model.hits import EXTRAS_KEY, Results
from debiasproxy.model.mask import Masked, MaskRequest
from debiasproxy.pipeline import analyse
from debiasproxy.providers import Endpoint, Provider, available_providers, no_adapter
from debiasproxy.providers.common.adapter import USUAL_LINKS
from debiasproxy.providers.common.json_paths import value_at, values_at
from debiasproxy.providers.common.shape_check import MAX_HITS
from debiasproxy.providers.plain_hits import PLAIN, check_hits, hit_name, plain_endpoint
from debiasproxy.providers.recognise import echoed_query, recognise_endpoint, recognise_provider
from debiasproxy.search.answers import read_answer
from debiasproxy.search.links import new_context
from debiasproxy.search.more_pages import report_paging
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.restore import Restored
from debiasproxy.search.service import mask_hits
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import executor_for_size
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio


@dataclass(slots=True)
class HeldSearch:
    """A copy of the caller's results, and the search that would have given them."""

    search: RestoredSearch
    document: dict[str, Any]
    is_whole_response: bool

    def read(self, context: Context) -> Results:
        try:
            results = read_answer(self.search, self.document, context)
        except RequestError as error:  # here a bad answer is the caller's fault, and not a search API's
            raise RequestError(400, str(error)) from None
        report_paging(results, self.search.request.endpoint, context)
        return results


async def mask_held(held: HeldSearch, size: int, services: Services, stats: RequestStats) -> tuple[Masked, Results]:
    """Masks held results of roughly `size` bytes as a search would, and saves their links. Also returns their hits."""
    request, document, run = held.search.request, held.document, executor_for_size(size)
    context = await new_context(request.profile, services, is_recorded=request.is_recorded)
    results = await run(held.read, context)
    if request.is_edited:
        await mask_hits([results], size, context, services, stats, extract=None)
    else:
        await run(analyse, results, context)
    listings = request.endpoint.variant_for(request.fields).listings
    main: Any = next(filter(None, (value_at(document, each.path) for each in listings if each.is_in(document))), [])
    masked = Masked.model_construct(
        results=main if isinstance(main, list) else [main],
        debias=document[EXTRAS_KEY] if results.extras and request.is_edited else {},
        response=document if held.is_whole_response else None,
        profile=stats.profile,
    )
    return masked, results


def read_held(
    asked: MaskRequest, profile: Profile, settings: Settings, proxy_url: str, *, was_served: bool = False
) -> HeldSearch:
    """Checks and copies the caller's results, and works out their shape. Raises RequestError.

    `proxy_url` is where the response's links to further searches will lead. A provider's response that
    `was_served` is not checked again, since a live search takes odd hits that a caller's own would be refused for.
    """
    providers = available_providers(settings)
    if asked.provider and asked.provider.lower() not in providers:
        raise RequestError(404, no_adapter(asked.provider[:100], providers))
    provider = providers[asked.provider.lower()] if asked.provider else None
    if asked.response is None:
        given = (asked.results or [])[: MAX_HITS + 1]  # one too many is enough to be refused
        hits = [_copy(hit, hit_name(index)) for index, hit in enumerate(given)]
        if not provider or provider.name not in settings.providers:  # the reader checks those by their own fields
            check_hits(hits)
        document = _as_response(hits, provider, asked.endpoint) if provider else {"results": hits}
    else:
        document = _copy(asked.response, "the response")
        provider = provider or recognise_provider(document, providers)
    provider, path, endpoint, fields = _shape(
        asked, document, provider, providers[settings.default_provider], was_served
    )

    query = jsonio.mended(asked.query or "") or echoed_query(document, endpoint.variant_for(fields))
    fields |= dict.fromkeys(endpoint.query_fields, query)
    if endpoint.url_fields and not endpoint.is_search:  # the query of a request for a page is its address
        fields[endpoint.url_fields[0]] = query
    base_url = f"{proxy_url}/{provider.name}"
    request = ProviderRequest(provider, endpoint, "POST", path, profile, {}, document=fields, base_url=base_url)
    return HeldSearch(RestoredSearch(request, Restored(fields), query), document, asked.response is not None)


def _shape(
    asked: MaskRequest, document: dict[str, Any], known: Provider | None, default: Provider, was_served: bool
) -> tuple[Provider, str, Endpoint, dict[str, str]]:
    """Returns the provider, the endpoint with its path, and the field that chooses the endpoint's variant."""
    provider = known or default
    if not known and asked.response is None:
        return PLAIN, "", plain_endpoint(document["results"]), {}
    path, fields = recognise_endpoint(document, provider, asked.endpoint or "")
    endpoint = provider.endpoints[path]
    for main in endpoint.variant_for(fields).listings[:1] if endpoint.is_search and not endpoint.is_declared else ():
        # A list of offers or places names its sellers, and many of its members have no link.
        if main.link == USUAL_LINKS and not (main.offers or main.is_page or was_served):
            check_hits(hits := list(values_at(document, main.path)))
            if not known and provider.name == "tavily":  # many APIs have its envelope, and name the text otherwise
                endpoint = plain_endpoint(hits)
    return provider, path, endpoint, fields


def _as_response(hits: list[Any], provider: Provider, called: str | None) -> dict[str, Any]:
    """Puts hits where a provider's search has its main list."""
    first = next(path for path, endpoint in provider.endpoints.items() if endpoint.is_search)
    path, fields = recognise_endpoint({}, provider, called or first)
    document: Any = hits
    for listing in provider.endpoints[path].variant_for(fields).listings[:1]:
        for key in reversed(listing.path.split(".")):
            document = {key: document}
    return document if isinstance(document, dict) else {}


def _copy(value: Any, name: str) -> Any:
    try:
        return _as_json_values(value)
    except RecursionError:
        raise RequestError(400, f"{name} is nested too deeply") from None
    except (PydanticSerializationError, ValueError) as error:
        raise RequestError(400, f"{name} holds a value that cannot be read: {error}") from None


def _as_json_values(value: Any) -> Any:
    """Copies a value so that all its text is in plain strings, where the stages will find it."""
    if isinstance(value, Mapping):
        return {jsonio.mended(str(key)): _as_json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json_values(item) for item in value]
    if isinstance(value, str):
        return jsonio.mended(str.__str__(value))
    if value is None or isinstance(value, Number | date | orjson.Fragment):
        return jsonio.mended(value)
    return _as_json_values(to_jsonable_python(value))
