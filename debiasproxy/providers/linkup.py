"""The adapter for Linkup: https://docs.linkup.so/pages/documentation/api-reference"""

from dataclasses import replace
from typing import Any

from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider, Variants
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.json_paths import text_at

_MAX_INCLUDED = 100


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    return "/v1/search", {
        "q": search.query,
        "depth": "standard",
        "outputType": "sourcedAnswer" if search.wants_answer else "searchResults",
        "maxResults": search.count,
        "includeDomains": search.include[:_MAX_INCLUDED] or None,
        "excludeDomains": search.exclude or None,
        "fromDate": search.since and str(search.since),
        "toDate": search.until and str(search.until),
    }


_RESULTS = Endpoint(
    "POST",
    timeout=300,
    is_search=True,
    query_fields=("q",),
    domain_fields=("includeDomains", "excludeDomains"),
    listings=(Listing("results", "content"), Listing("sources", "snippet")),
    field_roles=FieldRoles(never_masked="results.type sources.type"),
)
# The answer is in the caller's own schema, which has no room for what a search adds.
_STRUCTURED = replace(
    _RESULTS,
    is_search=False,
    listings=(Listing("sources"),),
    is_all_callers=lambda answer: answer.keys() != {"data", "sources"},  # which is what `includeSources` gives
    field_roles=replace(_RESULTS.field_roles, callers_schema=".data"),
)
_REPORT = Endpoint(
    "GET",
    timeout=55,
    listings=(Listing("output.sources", "snippet"),),
    field_roles=FieldRoles(
        never_masked=".id .type .status input.outputType input.mode input.reasoningDepth",
        callers_schema=".output",
        schema_terms="answer sources name url snippet favicon",
    ),
)
_OUTPUTS = {"searchResults": _RESULTS, "sourcedAnswer": _RESULTS, "structured": _STRUCTURED}

LINKUP = Provider(
    name="linkup",
    default_url="https://api.linkup.so",
    endpoints={
        "/v1/search": replace(_RESULTS, variants=Variants("outputType", "searchResults", _OUTPUTS)),
        "/v1/fetch": Endpoint(
            "POST",
            timeout=120,
            url_fields=("url",),
            listings=(Listing("", "markdown", is_page=True),),
            field_roles=FieldRoles(never_masked="contentType", html="rawHtml rawContent", callers_schema=".data"),
        ),
        "/v1/research": replace(
            _REPORT, methods="POST", query_fields=("q",), domain_fields=_RESULTS.domain_fields, task_at="id"
        ),
        "/v1/research/{id}": _REPORT,
    },
    error_body=lambda message, status: {
        "statusCode": status,
        "error": {"code": "PROXY_ERROR", "message": message, "details": []},
    },
    key_headers=("Authorization",),
    from_generic_query=_from_generic_query,
    lacks_filters=("phrases",),
    found_nothing=lambda answer: text_at(answer, "error.code") == "SEARCH_QUERY_NO_RESULT",
)
