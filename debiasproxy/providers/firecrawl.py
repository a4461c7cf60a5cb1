"""The adapter for Firecrawl: https://docs.firecrawl.dev/api-reference/v2-introduction"""

from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.listed_prices import PriceFields


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    return "/v2/search", {
        "query": search.query_with_sites(),
        "limit": search.count,
        "sources": ["news"] if search.is_news else None,
        "tbs": search.google_dates,
        "scrapeOptions": {"formats": ["markdown"]} if search.wants_page_text else None,
    }


_FIELD_ROLES = FieldRoles(
    roles={
        Role.SOURCE: "branding web.category twitter:site twitter:creator fb:* article:publisher application-name"
        " metadata.keywords metadata.creator metadata.generator metadata.theme-color metadata.viewport"
        " metadata.robots metadata.referrer og:type twitter:card twitter:app:* product:retailer*",
        Role.LINK: "screenshot",
        Role.AUTHOR: "author",
    },
    never_masked="metadata.scrapeId metadata.contentType metadata.proxyUsed metadata.cache*"
    " metadata.timezone colorScheme",
    callers_schema=("json",),
    html="html rawHtml",
    steering={"promotion": "originalPrice.amount originalPrice.formatted"},
    source_names=("metadata.ogSiteName", "metadata.og:site_name"),
    # Each meta tag of the page is a key here, and a site's own tags are as good as its name.
    page_keys=(
        "metadata",
        "title description language keywords robots referrer viewport author creator publisher generator theme-color"
        " application-name favicon url sourceURL statusCode error og[A-Z:]* dc[A-Z]* twitter:* fb:* article[A-Z:]*"
        " product:* *Time *Pages creditsUsed concurrency*",
    ),
)
_WEB = Listing(
    "data.web",
    "description",
    other_texts=("markdown",),
    page_text="markdown",
    link=("url", "metadata.sourceURL", "metadata.url"),
    prices=(
        PriceFields("product.variants.price", "formatted", "amount", "currency"),
        PriceFields("metadata", "product:price:amount", currency="product:price:currency"),
        PriceFields("metadata", "og:price:amount", currency="og:price:currency"),
    ),
)
_SEARCH = Endpoint(
    "POST",
    timeout=300,
    is_search=True,
    query_fields=("query",),
    domain_fields=("includeDomains", "excludeDomains"),
    listings=(
        _WEB,
        replace(_WEB, path="data.news", text="snippet"),
        Listing("data.images"),
        replace(_WEB, path="data"),  # as version 1 has it
    ),
    field_roles=_FIELD_ROLES,
)
_SCRAPE = Endpoint(
    "POST",
    timeout=300,
    url_fields=("url",),
    listings=(Listing("data", "markdown", link=_WEB.link, is_page=True),),
    field_roles=_FIELD_ROLES,
)

FIRECRAWL = Provider(
    name="firecrawl",
    default_url="https://api.firecrawl.dev",
    endpoints={"/v2/search": _SEARCH, "/v2/scrape": _SCRAPE, "/v1/search": _SEARCH, "/v1/scrape": _SCRAPE},
    error_body=lambda message, status: {"success": False, "error": message},
    key_headers=("Authorization",),
    signature_keys=("success",),
    from_generic_query=_from_generic_query,
)
