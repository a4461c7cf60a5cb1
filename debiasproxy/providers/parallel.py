"""The adapter for Parallel: https://docs.parallel.ai"""

from dataclasses import replace
from typing import Any

from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery


def _report_failure(response: dict[str, Any], url: str, reason: str) -> None:
    if not isinstance(response.get("errors"), list):
        response["errors"] = []
    response["errors"].append({"url": url, "error_type": "proxy_error", "http_status_code": None, "content": reason})


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    filters = {
        "include_domains": search.include,
        "exclude_domains": search.exclude,
        "after_date": search.since and str(search.since),
    }
    policy = {name: value for name, value in filters.items() if value}
    settings = {"max_results": search.count} | ({"source_policy": policy} if policy else {})
    return "/v1/search", {"search_queries": [search.query], "objective": search.query, "advanced_settings": settings}


_SEARCH = Endpoint(
    "POST",
    timeout=120,
    is_search=True,
    query_fields=("search_queries", "objective"),
    domain_fields=tuple(f"advanced_settings.source_policy.{kind}_domains" for kind in ("include", "exclude")),
    listings=(Listing("results", other_texts=("excerpts",), text_is_optional=True),),
    field_roles=FieldRoles(never_masked="search_id extract_id session_id error_type .type warnings.type usage.name"),
)

PARALLEL = Provider(
    name="parallel",
    default_url="https://api.parallel.ai",
    endpoints={
        "/v1/search": _SEARCH,
        "/v1/extract": replace(
            _SEARCH,
            is_search=False,
            url_fields=("urls",),
            listings=(Listing("results", "full_content", ("excerpts",), text_is_optional=True), Listing("errors")),
            report_failure=_report_failure,
        ),
    },
    error_body=lambda message, status: {"type": "error", "error": {"ref_id": "debiasproxy", "message": message}},
    key_headers=("x-api-key",),
    forwarded_headers=("parallel-beta",),
    extract_path="/v1/extract",
    extract_fields={"advanced_settings": {"full_content": True}},
    signature_keys=("search_id", "extract_id"),
    from_generic_query=_from_generic_query,
)
