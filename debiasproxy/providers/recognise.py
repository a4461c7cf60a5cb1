"""Works out from a saved response which provider sent it, from which endpoint, and for what query."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from debiasproxy.config.files import unknown
from debiasproxy.errors import RequestError
from debiasproxy.providers.common.adapter import Endpoint, Provider
from debiasproxy.providers.common.json_paths import text_at, values_at
from debiasproxy.providers.common.shape_check import has_hits


def recognise_provider(response: Mapping[str, Any], providers: Mapping[str, Provider]) -> Provider | None:
    """Returns the provider whose envelope a response has, if it has a telling one."""

    def has(path: str) -> bool:
        return path in response or next(values_at(response, path), None) is not None

    return next((each for each in providers.values() if any(map(has, each.signature_keys))), None)


def recognise_endpoint(response: dict[str, Any], provider: Provider, called: str = "") -> tuple[str, dict[str, str]]:
    """Returns the endpoint's path, and the request field that chose its variant, if it has variants.

    `called` is the path and query string of the request, where they are known. Raises RequestError.
    """
    path, _, query_string = called.partition("?")

    def variant_field(endpoint: Endpoint) -> dict[str, str]:
        if not (variants := endpoint.variants):
            return {}
        sent = dict(parse_qsl(query_string)).get(variants.chosen_by)
        return {variants.chosen_by: sent or text_at(response, variants.echoed_at)}

    def shape(route: str) -> Endpoint:
        return provider.endpoints[route].variant_for(variant_field(provider.endpoints[route]))

    def fit(route: str) -> int:
        return sum(listing.is_in(response) for listing in shape(route).listings)

    if not path:
        route = max(provider.endpoints, key=lambda route: (fit(route), not fit(route) and shape(route).is_search))
        if not fit(route) and (has_hits(response) or not response):  # any other is a search that found nothing
            missing = shape(route).listings[0].path
            raise RequestError(400, f"the response has no {missing!r} list, as one of {provider.name} would")
    elif found := provider.route(path):
        route = found[0]
    else:
        raise RequestError(400, unknown("endpoint", path[:100], provider.endpoints))
    return route, variant_field(provider.endpoints[route])


def echoed_query(response: dict[str, Any], endpoint: Endpoint) -> str:
    """Returns the query that a response repeats, or an empty string."""
    paths = [
        f"{path}.{name}" if sent == "*" else path
        for path, sent in endpoint.echoes.items()
        for name in endpoint.query_fields[:1]
    ]
    return text_at(response, *paths, "query")
