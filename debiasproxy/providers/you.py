"""The adapter for You.com: https://docs.you.com"""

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

YOU = Provider(
    name="you",
    default_url="https://ydc-index.io",
    endpoints={
        "/v1/search": Endpoint(
            "POST GET",
            timeout=90,
            is_search=True,
            query_fields=("query",),
            domain_fields=("include_domains", "exclude_domains", "boost_domains"),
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
    },
    error_body=lambda message, status: {"detail": message},
    key_headers=("X-API-Key",),
    forwarded_headers=("X-Client-Info",),
    extract_path="/v1/contents",
    extract_fields={"formats": ["markdown"]},
    signature_keys=("metadata.search_uuid", "results.web", "results.news"),
    from_generic_query=_from_generic_query,
)
