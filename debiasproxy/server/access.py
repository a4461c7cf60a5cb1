"""The proxy's own key, and which credentials go on to the search API."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from debiasproxy.domains import is_loopback
from debiasproxy.errors import InputError, RequestError
from debiasproxy.providers import Provider
from debiasproxy.settings import Settings

KEY_HEADER = "X-Debiasproxy-Key"


@dataclass(frozen=True, slots=True)
class Credentials:
    """Each place in a request where a provider's key may stand."""

    header: str | None = None
    body: Any = None
    query_string: str = ""


def refuse_open_proxy(settings: Settings) -> None:
    if settings.key:
        return
    if settings.provider_keys:
        raise InputError("anyone could spend the keys in provider_keys. Set DEBIASPROXY_KEY to a key for callers.")
    if not is_loopback(settings.host) and not settings.allow_keyless:
        raise InputError(
            f"on {settings.host}, anyone on the network could use the proxy. Set DEBIASPROXY_KEY to a key for"
            " callers, or DEBIASPROXY_ALLOW_KEYLESS=true if something else guards the port."
        )


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.key.get_secret_value().encode() if settings.key else None
        self._provider_keys = {name: key.get_secret_value() for name, key in settings.provider_keys.items()}

    def admit(self, headers: Mapping[str, str], *other_places: Any) -> None:
        offered = (headers.get(KEY_HEADER), headers.get("Authorization"), *other_places)
        if self._key and not any(map(self._is_own_key, offered)):
            raise RequestError(
                401,
                "this debiasproxy needs its own key: as the API key, percent-encoded after /k/ at the start of the"
                f" base URL's path, or in an {KEY_HEADER} header",
                {"WWW-Authenticate": "Bearer"},
            )

    def for_upstream(self, sent: Credentials, provider: Provider) -> Credentials:
        """The proxy's own key never leaves it, and a key that the proxy holds replaces the caller's."""
        held = self._provider_keys.get(provider.name)
        parameters = [
            parameter
            for parameter in sent.query_string.split("&")
            if not (held and parameter.startswith(provider.key_field + "="))
            and not self._is_own_key(unquote(parameter.partition("=")[2]))
        ]
        kept = Credentials(
            None if self._is_own_key(sent.header) else sent.header,
            None if held or self._is_own_key(sent.body) else sent.body,
            "&".join(parameters),
        )
        return replace(kept, header=provider.key_prefix + held) if held else kept

    def without_held_key(self, body: bytes, provider: Provider) -> bytes:
        """An error may quote the key that it refuses, and the caller must not learn that one."""
        held = self._provider_keys.get(provider.name)
        return body.replace(held.encode(), b"[the proxy's provider key]") if held else body

    def _is_own_key(self, offered: Any) -> bool:
        if not self._key or not isinstance(offered, str):
            return False
        return hmac.compare_digest(offered.strip().rpartition(" ")[2].encode(errors="replace"), self._key)
