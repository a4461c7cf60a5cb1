"""Tells the addresses among a response's values, and bounds how deep they are looked for."""

import re
from typing import Any, Final

from debiasproxy.model.hits import JsonPath
from debiasproxy.model.sites import has_public_suffix, host_of
from debiasproxy.providers.common.adapter import USUAL_LINKS
from debiasproxy.providers.common.json_paths import text_at

URL_START: Final = re.compile(r"(?:https?:)?//\S", re.IGNORECASE)
_ORIGIN_KEY: Final = re.compile(r"id|source|(?:source|product|page)_?(?:url|link)", re.IGNORECASE)
_WHOLE_URL: Final = re.compile(r"(?:https?:)?//\S+", re.IGNORECASE)
_PATH_OR_DOMAIN: Final = re.compile(r"(?:/|data:|\S*?\.[a-z]{2,}\b)\S*", re.IGNORECASE)
_MAX_DEPTH: Final = 256


def own_link(node: dict[str, Any]) -> str:
    """Returns the address of the page that an object describes, or an empty string."""
    return text_at(node, *USUAL_LINKS) or next(
        (value for key, value in node.items() if _ORIGIN_KEY.fullmatch(key) and is_url(value)), ""
    )


def is_url(value: Any) -> bool:
    return isinstance(value, str) and _WHOLE_URL.fullmatch(value) is not None


def is_link(text: str) -> bool:
    """Tells whether a text under a key such as "image" is an address, a path or a domain, and not a caption."""
    return bool(URL_START.match(text) or _PATH_OR_DOMAIN.fullmatch(text[:300]))


def is_address(key: str) -> bool:
    """Tells whether an object's key is an address or a domain."""
    return bool(URL_START.match(key)) or (" " not in key and has_public_suffix(host_of(key)))


def limit_depth(path: JsonPath) -> None:
    """Refuses what is too deep to be written back as JSON. Compiled code has no recursion limit of its own."""
    if len(path) > _MAX_DEPTH:
        raise RecursionError("the response is nested too deeply")
