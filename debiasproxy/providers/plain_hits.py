"""Plain hits: a list of dictionaries from any search, such as `ddgs` or an in-house index, with no envelope."""

from functools import cache
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles

MAX_HITS = 1000
_ADDRESS_KEYS = ("url", "link", "href")
_TEXT_KEYS = ("content", "snippet", "body", "description", "text")
_FIELD_ROLES = FieldRoles(roles={Role.AUTHOR: "author"}, source_names=("source",))

PLAIN = Provider("plain", default_url="", endpoints={}, error_body=lambda message, status: {"error": message})
"""Stands for the search that plain hits came from, which the proxy never calls."""


def plain_endpoint(hits: list[dict[str, Any]]) -> Endpoint:
    """Returns the shape of `{"query": …, "results": hits}`, whose main text is under the key that the hits use."""
    return _endpoint(next((key for key in _TEXT_KEYS if any(key in hit for hit in hits)), ""))


def check_hits(hits: list[Any]) -> None:
    """Raises RequestError for the first hit that could not be masked. The message quotes nothing of the hit."""
    if len(hits) > MAX_HITS:
        raise RequestError(413, f"{hit_name(MAX_HITS)} is past the limit of {MAX_HITS} hits; mask the list in parts")
    for index, hit in enumerate(hits):
        if problem := _problem(hit):
            raise RequestError(400, f"{hit_name(index)} {problem}")


def hit_name(index: int) -> str:
    return f"hit {index + 1} (results[{index}])"


def _problem(hit: Any) -> str | None:
    if not isinstance(hit, dict):
        return f"must be an object with an address, a title and a text, not {type(hit).__name__}"
    for key in (*_ADDRESS_KEYS, "title", *_TEXT_KEYS):
        if not isinstance(hit.get(key), str | None):
            return f"has {type(hit[key]).__name__} under {key!r}, which must be a string"
    if not next(filter(None, map(hit.get, _ADDRESS_KEYS)), "").strip():
        return "has no address, so its site cannot be hidden; put it under 'url', 'link' or 'href'"
    return None


@cache
def _endpoint(text_key: str) -> Endpoint:
    others = tuple(key for key in _TEXT_KEYS if key != text_key)
    listing = Listing("results", text_key, others, text_is_optional=True, page_text="raw_content", link=_ADDRESS_KEYS)
    return Endpoint(
        "POST",
        timeout=0,
        is_search=True,
        query_fields=("query",),
        listings=(listing,),
        field_roles=_FIELD_ROLES,
        echoes={"query": "query"},
    )
