"""Tavily: https://docs.tavily.com/documentation/api-reference/introduction"""

from typing import Any

from debiasproxy.providers.base import Endpoint, Provider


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
    result_lists=("results",),
    body_field="raw_content",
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
            result_lists=("results",),
            body_field="content",
            page_text_field="raw_content",
            echo_fields=("query",),
        ),
        "/extract": Endpoint(
            "POST",
            timeout=120,
            query_fields=("query",),
            url_fields=("urls",),
            result_lists=("results", "failed_results"),
            body_field="raw_content",
            report_failure=_report_failure,
        ),
        "/crawl": _CRAWL,
        "/map": _CRAWL,
        "/feedback": Endpoint("POST", timeout=30),
        "/usage": Endpoint("GET", timeout=30),
    },
    key_header="Authorization",
    key_prefix="Bearer ",
    key_field="api_key",
    forwarded_headers=(
        "X-Client-Name",
        "X-Client-Source",
        "X-Human-Id",
        "X-Project-ID",
        "X-Session-Id",
        "X-Tavily-Access-Mode",
        "X-Tavily-Orgid",
    ),
    error_body=lambda message: {"detail": {"error": message}},
    extract_path="/extract",
    keyless_header="X-Tavily-Access-Mode",
)
