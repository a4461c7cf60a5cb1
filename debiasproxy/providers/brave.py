"""The adapter for Brave Search: https://api-dashboard.search.brave.com/app/documentation"""

from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Results, Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.json_paths import value_at
from debiasproxy.providers.common.listed_prices import PriceFields
from debiasproxy.providers.common.paging import Paging


def _fix_up_mixed(results: Results) -> None:
    """Renumbers `mixed`, which lays out the page by index. The indexes are positions, so only a removal matters."""
    gone = [hit.path for hit in results.hits if hit.removed_by and hit.path[1:-1] == ("results",)]
    for column in ("main", "top", "side") if gone else ():
        entries = value_at(results.document, f"mixed.{column}")
        for entry in list(entries) if isinstance(entries, list) else ():
            if isinstance(index := value_at(entry, "index"), int):
                indexes = [int(path[-1]) for path in gone if path[0] == entry.get("type")]
                if index in indexes:
                    entries[:] = [other for other in entries if other is not entry]
                entry["index"] -= sum(other < index for other in indexes)


def _extend_mixed(document: dict[str, Any], path: str, added: range) -> None:
    if isinstance(main := value_at(document, "mixed.main"), list):
        main += [{"type": path.partition(".")[0], "index": index, "all": False} for index in added]


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    return f"/res/v1/{'news' if search.is_news else 'web'}/search", {
        "q": search.query_with_sites(400, 50, cut=True),
        "count": search.count,
        "freshness": f"p{search.period[0]}" if search.period else search.date_range,
    }


_RESULTS = Listing(
    "results",
    "description",
    other_texts=("extra_snippets",),
    prices=(
        PriceFields("product.offers", "price", currency="priceCurrency"),
        PriceFields("product", "price"),
        PriceFields("book.price", "price", currency="price_currency"),
    ),
)
_SEARCH = Endpoint(
    "GET POST",
    timeout=30,
    is_search=True,
    query_fields=("q",),
    site_rule_fields=("goggles", "goggles_id"),
    listings=(_RESULTS,),
    field_roles=FieldRoles(
        roles={
            Role.LINK: "profile.url website_url original placeholder homepage codeRepository",
            Role.SOURCE: "profile meta_url long_name img forum_name reddit_cluster found_in profiles.name"
            " providers.name organization is_tripadvisor is_npm is_pypi video.creator video.author video.tags"
            " legalName alternateName",
            Role.AUTHOR: "author.name",
        },
        never_masked="type subtype cluster_type content_type language summarizer.key results.id",
        html="title description long_desc extra_snippets attributes question answer text top_comment",
        source_names=("profile.name", "site_name"),
    ),
    echoes={"query.original": "q"},
    corrections=("query.altered", "query.cleaned"),
    is_results_page=True,
    paging=Paging("offset", 0, 9, "query.more_results_available", carried=("query.more_results_available",)),
)

BRAVE = Provider(
    name="brave",
    default_url="https://api.search.brave.com",
    endpoints={
        "/res/v1/web/search": replace(
            _SEARCH,
            listings=(
                replace(_RESULTS, path="web.results"),
                *(Listing(f"{block}.results") for block in ("news", "videos", "discussions")),
            ),
            paging=_SEARCH.paging and replace(_SEARCH.paging, on_added=_extend_mixed),
            fix_up=_fix_up_mixed,
        ),
        "/res/v1/news/search": _SEARCH,
        "/res/v1/videos/search": _SEARCH,
        "/res/v1/images/search": replace(_SEARCH, listings=(Listing("results"),), paging=None),
        "/res/v1/llm/context": replace(
            _SEARCH,
            listings=(
                Listing("grounding.generic", other_texts=("snippets",), text_is_optional=True),
                Listing("grounding.map"),
            ),
            paging=None,
        ),
    },
    error_body=lambda message, status: {
        "type": "ErrorResponse",
        "error": {"id": "debiasproxy", "status": status, "code": "PROXY_ERROR", "detail": message},
    },
    key_headers=("X-Subscription-Token",),
    forwarded_headers=(
        "Api-Version",
        "Cache-Control",
        *(f"X-Loc-{part}" for part in "Lat Long Timezone City State State-Name Country Postal-Code".split()),  # noqa: SIM905
    ),
    signature_keys=("mixed", "web", "grounding", "results.meta_url"),
    from_generic_query=_from_generic_query,
)
