"""What an adapter must say about a search API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    timeout: float
    """Seconds to wait for the whole answer."""
    is_search: bool = False
    """A search is cheap and changes nothing, so it alone is sent again when a connection turns out stale."""

    query_fields: tuple[str, ...] = ()
    """Request fields that say what the caller wants, in words."""
    url_fields: tuple[str, ...] = ()
    """Request fields with the addresses to work on."""
    domain_fields: tuple[str, ...] = ()
    """Request fields that choose or exclude sites by domain."""
    domain_pattern_fields: tuple[str, ...] = ()
    """The same, by regular expression."""

    result_lists: tuple[str, ...] = ()
    """Response fields that list the hits. An endpoint with none may answer with an empty body."""
    body_field: str = ""
    """A hit's main text."""
    page_text_field: str = ""
    echo_fields: tuple[str, ...] = ()
    """Response fields that repeat the request field of the same name."""
    report_failure: Callable[[dict[str, Any], str, str], None] | None = None
    """Adds (url, reason) to a response, where one bad address need not fail the others."""


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    default_url: str
    endpoints: Mapping[str, Endpoint]
    key_header: str
    key_prefix: str
    key_field: str
    """Where some clients put the key instead: a field of the body or the query string."""
    forwarded_headers: tuple[str, ...]
    error_body: Callable[[str], Any]
    extract_path: str = ""
    """The endpoint that reads pages for a fee, given a list in its first URL field."""
    keyless_header: str = ""
    """What a client sends when it has no key. It goes if the proxy supplies one."""
