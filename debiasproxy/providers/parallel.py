"""The adapter for Parallel: https://docs.parallel.ai"""

from dataclasses import replace
from typing import Any

from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery

_MAX_DOMAINS = 200
_MAX_QUERY = 200


def _report_failure(response: dict[str, Any], url: str, reason: str) -> None:
    if not isinstance(response.get("errors"), list):
        response["errors"] = []
    response["errors"].append({"url": url, "error_type": "proxy_error", "http_status_code": None, "content": reason})


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    filters = {
        "include_domains": search.include[:_MAX_DOMAINS],
        "exclude_domains": search.exclude[: max(_MAX_DOMAINS - len(search.include), 0)],
        "after_date": search.since and str(search.since),
    }
    policy = {name: value for name, value in filters.items() if value}
    settings = {"max_results": search.count} | ({"source_policy": policy} if policy else {})
    queries = [search.query_within(_MAX_QUERY)]
    return "/v1/search", {"search_queries": queries, "objective": search.query, "advanced_settings": settings}


_SEARCH = Endpoint(
    "POST",
    timeout=120,
    is_search=True,
    query_fields=("search_queries", "objective"),
    domain_fields=tuple(f"advanced_settings.source_policy.{kind}_domains" for kind in ("include", "exclude")),
    listings=(Listing("results", other_texts=("excerpts",), text_is_optional=True),),
    field_roles=FieldRoles(never_masked="search_id extract_id session_id error_type .type warnings.type usage.name"),
)
_RUN = Endpoint(
    "GET",
    timeout=660,  # a call for the result waits for it, by default for 600 s
    listings=(Listing("output.basis.citations"),),
    field_roles=FieldRoles(
        never_masked="*_id .status run.status processor output.type basis.field basis.confidence warnings.type",
        callers_schema="output.content output.output_schema .metadata run.metadata",
    ),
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
        "/v1/tasks/runs": replace(
            _RUN,
            methods="POST",
            query_fields=("input",),
            domain_fields=("source_policy.include_domains", "source_policy.exclude_domains"),
            task_at="run_id",
        ),
        "/v1/tasks/runs/{id}": _RUN,
        "/v1/tasks/runs/{id}/result": _RUN,
    },
    error_body=lambda message, status: {"type": "error", "error": {"ref_id": "debiasproxy", "message": message}},
    key_headers=("x-api-key",),
    forwarded_headers=("parallel-beta",),
    extract_path="/v1/extract",
    extract_fields={"advanced_settings": {"full_content": True}},
    signature_keys=("search_id", "extract_id"),
    from_generic_query=_from_generic_query,
    lacks_filters=("dates", "phrases"),
)
