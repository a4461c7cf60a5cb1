"""Plain hits: a list of dictionaries from any search, such as `ddgs` or an in-house index, with no envelope."""

from functools import cache
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Hit
from debiasproxy.providers.common.adapter import USUAL_TEXTS, Endpoint, Listing, Provider
from debiasproxy.providers.common.shape_check import MAX_HITS, hit_fault
from debiasproxy.providers.declared import field_roles_for

PLAIN = Provider("plain", default_url="", endpoints={}, error_body=lambda message, status: {"error": message})
"""Stands for the search that plain hits came from, which the proxy never calls."""


def plain_endpoint(hits: list[dict[str, Any]]) -> Endpoint:
    """Returns the shape of `{"query": …, "results": hits}`, whose main text is under the key that the hits use."""
    return _endpoint(next((key for key in USUAL_TEXTS if any(key in hit for hit in hits)), ""))


def check_hits(hits: list[Any]) -> None:
    """Raises RequestError for the first hit that could not be masked. The message quotes nothing of the hit."""
    if len(hits) > MAX_HITS:
        raise RequestError(413, f"{hit_name(MAX_HITS)} is past the limit of {MAX_HITS} hits; mask the list in parts")
    for index, hit in enumerate(hits):
        if fault := hit_fault(hit, _endpoint(USUAL_TEXTS[0]).listings[0]):
            raise RequestError(400, f"{hit_name(index)} {fault[0]}")


def as_plain_hit(hit: Hit) -> dict[str, str]:
    """Returns any provider's hit as an address, a title and a text, under Tavily's names."""
    content = next((body.text for body in hit.bodies if body.text), "")
    return {"url": hit.url, "title": hit.title.text if hit.title else "", "content": content}


def hit_name(index: int) -> str:
    return f"hit {index + 1} (results[{index}])"


@cache
def _endpoint(text_key: str) -> Endpoint:
    others = tuple(key for key in USUAL_TEXTS if key != text_key)
    listing = Listing("results", text_key, others, text_is_optional=True, page_text="raw_content", title="title")
    return Endpoint(
        "POST",
        timeout=0,
        is_search=True,
        query_fields=("query",),
        listings=(listing,),
        field_roles=field_roles_for(listing),
        echoes={"query": "query"},
    )
