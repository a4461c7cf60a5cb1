"""The adapter for Jina's search and reader: https://jina.ai/reader

Jina has a host for each, with the same paths. Under one base URL, a request that gives an address goes to the reader.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from debiasproxy.links.tokens import LINK
from debiasproxy.model.hits import Role
from debiasproxy.model.sites import has_public_suffix
from debiasproxy.providers.common.adapter import Endpoint, Listing, PathField, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GOOGLE_WORDS, GenericQuery
from debiasproxy.providers.common.json_paths import text_at, values_at
from debiasproxy.providers.common.meta_tags import INFORMATIVE_TAGS

_SCHEME = re.compile(r"^(https?:)/+", re.IGNORECASE)  # a reverse proxy may have merged the two slashes
_HOST_AND_PATH = re.compile(r"([\w.-]+\.\w+)/.*")
_OPTION_HEADERS = """
    Respond-With Return-Format Engine Timeout Locale Token-Budget No-Cache Cache-Tolerance Robots-Txt Base
    Target-Selector Wait-For-Selector Remove-Selector Retain-Images With-Generated-Alt With-Links-Summary
    With-Images-Summary With-Favicons With-Iframe With-Shadow-Dom
"""
_HEADINGS = {
    "title": "Title",
    "url": "URL Source",
    "description": "Description",
    "date": "Date",
    "publishedTime": "Published Time",
    "warning": "Warning",
}


def _choose_route(path: str, fields: Mapping[str, Any]) -> str:
    if not path:
        return "/ with url" if fields.get("url") and not fields.get("q") else "/"
    if _is_address(_decode_address(path)):
        return "/URL"
    return "/search" if path.rstrip("/") == "search" and fields.get("q") else "/QUERY"


def _is_address(text: str) -> bool:
    """Tells an address from a query. A domain alone, such as "asp.net", is a query."""
    bare = _HOST_AND_PATH.fullmatch(text)
    is_address = _SCHEME.match(text) or LINK.fullmatch(text) or (bare and has_public_suffix(bare[1]))
    # "LINK%20reviews" is a query, and "https://shop.example/a%20b" an address.
    first, *others = re.split(r" |%20", text)
    return bool(is_address) and not (others and (" " in text or LINK.fullmatch(first) or first.count("/") < 3))


def _decode_address(path: str) -> str:
    """Reads an address that stands in the path as it is, or percent-encoded as a whole."""
    return _SCHEME.sub(r"\1//", path if "/" in path else unquote(path))


def _encode_address(url: str) -> str:
    """Writes an address as a path. With dot segments it is encoded whole, so that they cannot leave the base URL."""
    return quote(url, safe="" if "/.." in unquote(url) else "%/:?&=@+,;!$'()*[]")


def _summaries(page: Any) -> Iterator[str]:
    """Yields the lists of images and links, which come as objects or as lists of pairs."""
    for key, heading, mark in ("images", "Images:", "!"), ("links", "Links/Buttons:", ""):
        entries = page.get(key)
        pairs = entries.items() if isinstance(entries, dict) else entries if isinstance(entries, list) else ()
        lines = [f"- {mark}[{pair[0]}]({pair[1]})" for pair in pairs if isinstance(pair, list | tuple) and pair[1:]]
        if lines:
            yield "\n".join([heading, *lines])


def _hits_as_text(document: dict[str, Any]) -> str:
    blocks = []
    for number, hit in enumerate(_pages(document), 1):
        headings = [f"[{number}] {name}: {text}" for key, name in _HEADINGS.items() if (text := text_at(hit, key))]
        content = [f"[{number}] Markdown Content:\n{text}"] if (text := text_at(hit, "content", "text", "html")) else []
        blocks.append("\n".join([*headings, *content, *(f"[{number}] {each}" for each in _summaries(hit))]))
    return "\n\n".join(blocks) + "\n"


def _page_as_text(document: dict[str, Any]) -> str:
    page = next(_pages(document), {})
    if not page.get("content") and (other := text_at(page, "text", "html", "screenshotUrl", "pageshotUrl")):
        return other  # a format that X-Return-Format chose comes with no headings
    headings = [f"{name}: {text}" for key, name in _HEADINGS.items() if (text := text_at(page, key))]
    return "\n\n".join([*headings, f"Markdown Content:\n{text_at(page, 'content')}", *_summaries(page)]) + "\n"


def _pages(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (page for page in values_at(document, "data") if isinstance(page, dict))


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    content = None if search.wants_page_text else "no-content"  # reading each page is slow, and is billed
    return "/", {"q": search.query_with_sites(words=GOOGLE_WORDS), "num": search.count, "X-Respond-With": content}


_FIELD_ROLES = FieldRoles(
    roles={Role.SOURCE: "external", Role.AUTHOR: "author"},
    never_masked=".name",
    html="html",
    callers_schema="data.content",
    source_names=("metadata.og:site_name", "source"),
    page_keys=("metadata", INFORMATIVE_TAGS),
    text_keys=("links", "images"),
)
_SEARCH = Endpoint(
    "POST GET",
    timeout=120,
    is_search=True,
    takes_forms=True,
    query_fields=("q",),
    domain_fields=("site", "X-Site"),
    header_fields=("X-Site",),
    listings=(Listing("data", "description", ("content",), page_text="content"),),
    as_text=_hits_as_text,
    field_roles=_FIELD_ROLES,
)
_READER = Endpoint(
    "POST GET",
    timeout=190,  # X-Timeout may be up to 180
    default_url="https://r.jina.ai",
    takes_forms=True,
    url_fields=("url",),
    listings=(Listing("data", "content", ("text",), text_is_optional=True, is_page=True),),
    as_text=_page_as_text,
    field_roles=_FIELD_ROLES,
)

JINA = Provider(
    name="jina",
    default_url="https://s.jina.ai",
    endpoints={
        "/": _SEARCH,
        "/search": _SEARCH,
        "/QUERY": replace(_SEARCH, methods="GET", path_field=PathField("q", unquote, lambda text: quote(text, "+:"))),
        "/ with url": _READER,
        "/URL": replace(_READER, methods="GET", path_field=PathField("url", _decode_address, _encode_address, True)),
    },
    error_body=lambda message, status: {
        "data": None,
        "code": status,
        "name": "ProxyError",
        "status": status * 100,
        "message": message,
        "readableMessage": f"ProxyError: {message}",
    },
    key_headers=("Authorization",),
    forwarded_headers=("DNT", *(f"X-{name}" for name in _OPTION_HEADERS.split())),
    signature_keys=("data.url",),
    from_generic_query=_from_generic_query,
    lacks_filters=("dates",),
    found_nothing=lambda answer: text_at(answer, "message").startswith("No search results available"),
    choose_route=_choose_route,
)
