"""The adapter for Serper: https://serper.dev/playground"""

from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Role
from debiasproxy.model.wrapped_urls import ENGINE_LINKS
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GOOGLE_WORDS, GenericQuery
from debiasproxy.providers.common.listed_prices import PriceFields
from debiasproxy.providers.common.paging import Paging


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    query = search.query_with_sites(words=GOOGLE_WORDS)
    fields = {"q": query, "num": max(search.count, 10), "tbs": search.google_dates}
    return "/news" if search.is_news else "/search", fields


_PRICES = PriceFields(shown="price", currency="currency"), PriceFields(shown="priceRange", currency="currency")
_ORGANIC = Listing("organic", "snippet", prices=_PRICES)
# One shape for every path, since a request's `type` can ask any path for another's results.
_SEARCH = Endpoint(
    "POST GET",
    timeout=30,
    is_search=True,
    takes_batches=True,
    query_fields=("q",),
    listings=(
        _ORGANIC,
        replace(_ORGANIC, path="shopping", offers="shopping"),
        Listing("news", "snippet"),
        Listing("places", link=("website",)),
        Listing("videos", "snippet"),
        Listing("images", link=("link",)),
        replace(_ORGANIC, path="ads", is_ad=True),
        Listing("topStories"),
    ),
    field_roles=FieldRoles(
        roles={
            Role.LINK: "website",
            Role.SOURCE: "descriptionSource channel",
            Role.ITEM: "places.title",
            Role.BYLINE: "publicationInfo",
        },
        never_masked="searchParameters.type searchParameters.engine cid productId placeId",
        steering={"promotion": "oldPrice originalPrice discount", "badge": "badge tag"},
        source_names=("source",),
        engine_links=ENGINE_LINKS,
        shown_link="displayedLink",
    ),
    echoes={"searchParameters": "*"},
    corrections=("searchInformation.showingResultsFor", "searchInformation.didYouMean"),
    is_results_page=True,
    country_at="searchParameters.gl",
    paging=Paging("page"),
)

SERPER = Provider(
    name="serper",
    default_url="https://google.serper.dev",
    endpoints=dict.fromkeys(("/search", "/news", "/shopping", "/scholar", "/places", "/images", "/videos"), _SEARCH),
    error_body=lambda message, status: {"message": message, "statusCode": status},
    key_headers=("X-API-KEY",),
    key_fields=("api_key", "apiKey"),
    signature_keys=("searchParameters",),
    from_generic_query=_from_generic_query,
)
