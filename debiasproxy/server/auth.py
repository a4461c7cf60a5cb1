"""Who may call the proxy: its own key, and the origin of a web page."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.sites import host_of, is_loopback
from debiasproxy.search.keys import is_key

KEY_HEADER = "X-Debiasproxy-Key"


def refuse_open_proxy(settings: Settings) -> None:
    """Raises InputError if these settings would let strangers use the proxy, or spend its keys."""
    if settings.key:
        return
    if settings.provider_keys:
        raise InputError("anyone could spend the keys in provider_keys. Set DEBIASPROXY_KEY to a key for callers.")
    if not is_loopback(settings.host) and not settings.allow_keyless:
        raise InputError(
            f"on {settings.host}, anyone on the network could use the proxy. Set DEBIASPROXY_KEY to a key for"
            " callers, or DEBIASPROXY_ALLOW_KEYLESS=true if something else guards the port."
        )


def has_key(settings: Settings, headers: Mapping[str, str], *other_places: Any) -> bool:
    """Tells whether a request shows the proxy's own key, in its headers or elsewhere. True if the proxy has none."""
    if not settings.key:
        return True
    offered = headers.get(KEY_HEADER), headers.get("Authorization"), *other_places
    return any(is_key(each, settings.key) for each in offered)


def require_key(settings: Settings, headers: Mapping[str, str], *other_places: Any) -> None:
    if not has_key(settings, headers, *other_places):
        raise RequestError(
            401,
            "this debiasproxy needs its own key: as the API key, percent-encoded after /k/ at the start of the"
            f" base URL's path, or in an {KEY_HEADER} header",
            {"WWW-Authenticate": "Bearer"},
        )


def refuse_other_origins(settings: Settings, headers: Mapping[str, str]) -> None:
    """Raises RequestError if a web page of another origin made the request. Only browsers send `Origin`."""
    if (origin := headers.get("Origin")) is None:
        return
    is_same = origin.lower().partition("://")[2] == headers.get("Host", "?").lower()
    # A page can point its own name at the proxy, and then is of the same origin. Only a key rules that out.
    own_name = urlsplit(settings.public_url or "").hostname
    if not (is_same and (settings.key or is_loopback(host_of(origin)) or host_of(origin) == own_name)):
        raise RequestError(403, "a web page of another origin may not call this route; call it from your server")
