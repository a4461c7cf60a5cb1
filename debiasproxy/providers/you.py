"""The adapter for You.com: https://docs.you.com"""

from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import BARE_LIST_KEY, Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.paging import Paging


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    page_text = {"livecrawl": "web", "livecrawl_formats": ["markdown"]} if search.wants_page_text else {}
    return "/v1/search", {
        "query": search.query,
        "count": search.count,
        "include_domains": search.include or None,
        "exclude_domains": None if search.include else search.exclude or None,  # it takes only one of the two
        "boost_domains": search.prefer or None,
        "freshness": search.period or search.date_range,
        **page_text,
    }


_OTHER_TEXTS = "snippets", "contents.highlights", "contents.markdown"
_FIELD_ROLES = FieldRoles(
    roles={Role.SOURCE: "attribution", Role.AUTHOR: "authors"},
    never_masked="search_uuid knowledge.type",
    html="html",
    source_names=("metadata.site_name",),
)
_DOMAIN_FIELDS = "include_domains", "exclude_domains", "boost_domains"
_AGENTS_URL = "https://api.you.com"
_RESEARCH = Endpoint(
    "POST",
    timeout=600,
    default_url=_AGENTS_URL,
    query_fields=("input",),
    domain_fields=tuple(f"source_control.{name}" for name in _DOMAIN_FIELDS),
    listings=(Listing("output.sources"), Listing("result.output.sources"), Listing("result.sources")),
    field_roles=FieldRoles(
        never_masked=".id task_id .type task_type .status content_type",
        callers_schema="output.content result.content input.output_schema",
    ),
    task_at="task_id",
)

YOU = Provider(
    name="you",
    default_url="https://ydc-index.io",
    endpoints={
        "/v1/search": Endpoint(
            "POST GET",
            timeout=90,
            is_search=True,
            query_fields=("query",),
            domain_fields=_DOMAIN_FIELDS,
            listings=tuple(
                Listing(f"results.{block}", "description", _OTHER_TEXTS, page_text="contents.markdown")
                for block in ("web", "news")
            ),
            field_roles=_FIELD_ROLES,
            echoes={"metadata.query": "query"},
            is_results_page=True,
            paging=Paging("offset", 0, 9),
        ),
        "/v1/contents": Endpoint(
            "POST",
            timeout=90,
            url_fields=("urls",),
            listings=(Listing(BARE_LIST_KEY, "markdown"),),
            is_bare_list=True,
            field_roles=_FIELD_ROLES,
        ),
        "/v1/answer": Endpoint(
            "POST",
            timeout=120,
            is_search=True,
            default_url=_AGENTS_URL,
            query_fields=("query",),
            domain_fields=_DOMAIN_FIELDS,
            listings=(Listing("results.web", "description", ("snippets",)), Listing("citations", link=("source",))),
            field_roles=_FIELD_ROLES,
            is_results_page=True,
        ),
        "/v1/research": _RESEARCH,
        "/v1/finance_research": _RESEARCH,
        "/v1/research/{id}": replace(_RESEARCH, methods="GET", timeout=55, task_at=""),
    },
    error_body=lambda message, status: {"detail": message},
    key_headers=("X-API-Key",),
    forwarded_headers=("X-Client-Info",),
    final_status=424,  # its SDK, once told to retry, does so on every 5xx
    extract_path="/v1/contents",
    extract_fields={"formats": ["markdown"]},
    signature_keys=("metadata.search_uuid", "results.web", "results.news"),
    from_generic_query=_from_generic_query,
)
