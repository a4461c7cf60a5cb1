"""The adapter for Perplexity Search: https://docs.perplexity.ai/api-reference/search-post"""

from typing import Any

from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.generic_query import GenericQuery

_MAX_DOMAINS = 20


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    domains = search.include or tuple(f"-{domain}" for domain in search.exclude)
    dates = {"search_after_date_filter": search.since, "search_before_date_filter": search.until}
    return "/search", {
        "query": search.query,
        "max_results": search.count,
        "search_domain_filter": domains[:_MAX_DOMAINS] or None,
        "search_recency_filter": search.period,
        **{name: f"{day:%m/%d/%Y}" for name, day in dates.items() if day and not search.period},
    }


PERPLEXITY = Provider(
    name="perplexity",
    default_url="https://api.perplexity.ai",
    endpoints={
        "/search": Endpoint(
            "POST",
            timeout=55,
            is_search=True,
            query_fields=("query",),
            domain_fields=("search_domain_filter",),
            listings=(Listing("results", "snippet"),),
        )
    },
    error_body=lambda message, status: {"error": {"message": message, "type": "proxy_error", "code": status}},
    key_headers=("Authorization",),
    from_generic_query=_from_generic_query,
    lacks_filters=("phrases",),
)
