"""The adapter for Tavily: https://docs.tavily.com/documentation/api-reference/introduction"""

from typing import Any

from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.text.sse import json_event


def _report_failure(response: dict[str, Any], url: str, reason: str) -> None:
    if not isinstance(response.get("failed_results"), list):
        response["failed_results"] = []
    response["failed_results"].append({"url": url, "error": reason})


_CRAWL = Endpoint(
    "POST",
    timeout=160,
    query_fields=("instructions",),
    url_fields=("url",),
    domain_pattern_fields=("select_domains", "exclude_domains"),
    listings=(Listing("results", "raw_content"),),
)
_REPORT = FieldRoles(
    never_masked="object model role .status tool_calls.type tool_call.name tool_response.name",
    callers_schema="content",
)

TAVILY = Provider(
    name="tavily",
    default_url="https://api.tavily.com",
    endpoints={
        "/search": Endpoint(
            "POST",
            timeout=55,  # just inside the 60 s that the SDKs wait, so that the caller gets the reason
            is_search=True,
            query_fields=("query",),
            domain_fields=("include_domains", "exclude_domains"),
            listings=(Listing("results", "content", page_text="raw_content"),),
            echoes={"query": "query"},
        ),
        "/extract": Endpoint(
            "POST",
            timeout=120,
            query_fields=("query",),
            url_fields=("urls",),
            listings=(Listing("results", "raw_content"), Listing("failed_results")),
            report_failure=_report_failure,
        ),
        "/crawl": _CRAWL,
        "/map": _CRAWL,
        "/research": Endpoint(
            "POST",
            timeout=600,
            query_fields=("input",),
            domain_fields=("include_domains", "exclude_domains"),
            listings=(
                Listing("sources"),
                Listing("choices.delta.sources"),
                Listing("choices.delta.tool_calls.tool_response.sources"),
            ),
            field_roles=_REPORT,
            echoes={"input": "input"},
            task_at="request_id",
            stream_error=lambda message: json_event({"object": "error", "error": message}, "error"),
        ),
        "/research/{id}": Endpoint("GET", timeout=55, listings=(Listing("sources"),), field_roles=_REPORT),
        "/feedback": Endpoint("POST", timeout=30),
        "/usage": Endpoint("GET", timeout=30),
    },
    error_body=lambda message, status: {"detail": {"error": message}},
    key_headers=("Authorization",),
    key_fields=("api_key",),
    keyless_header="X-Tavily-Access-Mode",
    forwarded_headers=(
        "X-Client-Name",
        "X-Client-Source",
        "X-Human-Id",
        "X-Project-ID",
        "X-Session-Id",
        "X-Tavily-Access-Mode",
        "X-Tavily-Orgid",
    ),
    extract_path="/extract",
)
