"""The adapter for SearXNG: https://docs.searxng.org/dev/search_api.html"""

import re
from dataclasses import replace
from typing import Any

from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.listed_prices import PriceFields
from debiasproxy.providers.common.paging import Paging

_FROM_ENGINES = "answers", "infoboxes", "suggestions", "corrections", "number_of_results"
_TIMED_ENGINE = re.compile(r"\btotal_\d+_([^;,]+)")
"""SearXNG times each engine that answered, even with nothing, and none that failed."""
_LOOK_UP = re.compile(r"wikipedia|wikidata|currency|dictzone|lingva|translate|definitions")
"""These know single terms alone, and go on answering with nothing while every real search is blocked."""


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    fields = {"q": search.query_with_sites(), "format": "json", "time_range": search.covering_period}
    return "/search", fields | {"categories": "news" if search.is_news else None}


def _failure(answer: dict[str, Any], timing: str) -> str:
    """Most answers list some failed engine, so an empty one is a failure only if nothing shows that another worked."""
    answered = [name for name in _TIMED_ENGINE.findall(timing) if not _LOOK_UP.search(name)]
    if not answer.get("unresponsive_engines") or answered or any(map(answer.get, _FROM_ENGINES)):
        return ""
    return "some engines failed, and none is known to have searched; its /stats page has the errors"


_SEARCH = Endpoint(
    "GET POST",
    timeout=55,
    is_search=True,
    takes_forms=True,
    json_only={"format": ("json",)},
    query_fields=("q",),
    listings=(Listing("results", "content", prices=(PriceFields(shown="price"),)),),
    field_roles=FieldRoles(
        # An engine is often the site itself: "arxiv", "wikipedia".
        roles={
            Role.SOURCE: "engine engines parsed_url unresponsive_engines journal issn tags",
            Role.LINK: "*_src infoboxes.id",
            Role.AUTHOR: "author",
        },
        never_masked="template category",
    ),
    echoes={"query": "q"},
    corrections=("corrections",),
    is_results_page=True,
    paging=Paging("pageno"),
)

SEARXNG = Provider(
    name="searxng",
    default_url="",  # everyone runs their own
    endpoints={"/search": _SEARCH, "/": replace(_SEARCH, upstream_path="/search")},
    error_body=lambda message, status: {"error": message},
    key_headers=("Authorization",),  # for an instance behind a reverse proxy
    needs_key=False,
    forwarded_headers=("Accept-Language",),
    # Its limiter refuses a request without these. The `format` field still decides what comes back.
    own_headers={"Accept": "application/json, text/html;q=0.9", "Accept-Language": "*"},
    signature_keys=("unresponsive_engines",),
    from_generic_query=_from_generic_query,
    lacks_filters=("dates",),
    failure=_failure,
)
