"""Finds a caller's own key for the search API in a request over HTTP.

A bearer token may as well be the user's OAuth token, which a gateway has left in place. That must go no further.
"""

import logging
import re
from collections.abc import Mapping
from functools import cache

from debiasproxy.config.settings import Settings
from debiasproxy.search.keys import is_key
from debiasproxy.search.via import TAVILY_KEY_PREFIX

SEARCH_KEY_HEADER = "X-Search-Api-Key"
_KEY_PREFIXES = {"tavily": TAVILY_KEY_PREFIX, "firecrawl": "fc-", "jina": "jina_", "perplexity": "pplx-"}
_GATEWAY_HEADERS = "forwarded", "via", "x-forwarded-", "x-real-ip", "x-auth-request-", "x-envoy-"
_JWT = re.compile(r"ey[\w-]+\.[\w-]*\.[\w.-]*")
_log = logging.getLogger(__name__)


def callers_key(headers: Mapping[str, str], provider: str, settings: Settings) -> str | None:
    """Returns the key in the header made for it, or else a bearer token that can only be meant for the provider."""
    if key := headers.get(SEARCH_KEY_HEADER, "").strip():
        return None if is_key(key, settings.key) else key
    token = headers.get("Authorization", "").strip().rpartition(" ")[2]
    if not token or is_key(token, settings.key):
        return None
    if provider in _KEY_PREFIXES and provider not in settings.providers:
        is_search_key = token.startswith(_KEY_PREFIXES[provider])
    else:
        is_relayed = settings.allow_keyless or any(name.lower().startswith(_GATEWAY_HEADERS) for name in headers)
        is_search_key = not is_relayed and not _JWT.fullmatch(token)
    if not is_search_key:
        _warn_once(provider)
    return token if is_search_key else None


@cache
def _warn_once(provider: str) -> None:
    _log.warning(
        "a caller's bearer token may be a gateway's, so it is not sent to %s; callers can send their key in %s",
        provider,
        SEARCH_KEY_HEADER,
    )
