"""The adapter for Exa: https://docs.exa.ai/reference/search"""

import re
from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Results, Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.text.sse import json_event

_SECTION_START = re.compile(r"^(?=Title: .*\n(?:.*\n){0,3}?URL: )", re.MULTILINE)


def _report_failure(response: dict[str, Any], url: str, reason: str) -> None:
    if not isinstance(response.get("statuses"), list):
        response["statuses"] = []
    response["statuses"].append({"id": url, "status": "error", "error": {"tag": "PROXY_ERROR", "message": reason}})


def _fix_up_context(results: Results) -> None:
    """Drops and reorders the sections of `context`, which repeats each result, to match the list."""
    listed = [hit for hit in results.hits if hit.is_result and hit.path[:1] == ("results",)]
    shown = [hit for hit in results.shown() if hit in listed]
    if shown != listed and isinstance(context := results.document.get("context"), str):
        sections = _SECTION_START.split(context)[1:]
        is_clear = len(sections) == len(listed)
        results.document["context"] = "".join(sections[listed.index(hit)] for hit in shown) if is_clear else ""


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    return "/search", {
        "query": search.query,
        "numResults": search.count,
        "includeDomains": search.include or None,
        "excludeDomains": None if search.include else search.exclude or None,
        "category": "news" if search.is_news else None,
        "startPublishedDate": search.since and f"{search.since}T00:00:00.000Z",
        "endPublishedDate": search.until and f"{search.until}T23:59:59.999Z",
        "contents": {"highlights": True} | ({"text": True} if search.wants_page_text else {}),
    }


_RESULTS = Listing(
    "results", "text", ("highlights", "summary"), text_is_optional=True, page_text="text", link=("url", "id")
)
_SEARCH = Endpoint(
    "POST",
    timeout=300,
    is_search=True,
    query_fields=("query", "additionalQueries"),
    domain_fields=("includeDomains", "excludeDomains"),
    listings=(_RESULTS, replace(_RESULTS, path="citations")),
    field_roles=FieldRoles(
        roles={Role.LINK: "id", Role.AUTHOR: "author"},
        never_masked="object .type .tag role resolvedSearchType searchType statuses.status statuses.source",
        html="text",
        callers_schema="content answer summary decisions",
        schema_terms="answers type noul choice score refusal legend probabilities confidence",
    ),
    echoes={"autopromptString": "query"},
    stream_error=lambda message: json_event({"type": "error", "error": {"message": message}}),
    fix_up=_fix_up_context,
)

EXA = Provider(
    name="exa",
    default_url="https://api.exa.ai",
    endpoints={
        "/search": _SEARCH,
        "/findSimilar": replace(_SEARCH, url_fields=("url",)),
        "/contents": replace(_SEARCH, is_search=False, url_fields=("urls", "ids"), report_failure=_report_failure),
        "/answer": replace(_SEARCH, listings=_SEARCH.listings[::-1]),
    },
    error_body=lambda message, status: {"error": message},
    key_headers=("x-api-key", "Authorization"),
    forwarded_headers=("Exa-Beta", "x-exa-integration"),
    extract_path="/contents",
    extract_fields={"text": True},
    signature_keys=("requestId",),
    from_generic_query=_from_generic_query,
    lacks_filters=("phrases",),
)
