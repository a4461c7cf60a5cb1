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
_UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# A gateway's token may have such a shape too, so these can only rule a token out.
_KEY_SHAPES = {"brave": "BS.+", "exa": _UUID, "linkup": _UUID, "serper": "[0-9a-f]{40}", "serpapi": "[0-9a-f]{64}"}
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
    built_in = "" if provider in settings.providers else provider
    if built_in in _KEY_PREFIXES:
        is_search_key = token.startswith(_KEY_PREFIXES[provider])
    else:
        is_relayed = settings.allow_keyless or any(name.lower().startswith(_GATEWAY_HEADERS) for name in headers)
        has_shape = bool(re.fullmatch(_KEY_SHAPES.get(built_in, ".+"), token)) and not _JWT.fullmatch(token)
        is_search_key = has_shape and not is_relayed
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
