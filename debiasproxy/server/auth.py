"""The proxy's own key, and which credentials go on to the search API."""

import hmac
from collections.abc import Mapping
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.sites import is_loopback
from debiasproxy.providers import Provider

KEY_HEADER = "X-Debiasproxy-Key"
_NEVER_A_WORD = 20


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


class KeyAuth:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.key.get_secret_value().encode() if settings.key else None
        self._provider_keys = {name: key.get_secret_value() for name, key in settings.provider_keys.items()}

    def admits(self, headers: Mapping[str, str], *other_places: Any) -> bool:
        if not self._key:
            return True
        return any(map(self._is_own_key, (headers.get(KEY_HEADER), headers.get("Authorization"), *other_places)))

    def admit(self, headers: Mapping[str, str], *other_places: Any) -> None:
        if not self.admits(headers, *other_places):
            raise RequestError(
                401,
                "this debiasproxy needs its own key: as the API key, percent-encoded after /k/ at the start of the"
                f" base URL's path, or in an {KEY_HEADER} header",
                {"WWW-Authenticate": "Bearer"},
            )

    def key_headers(self, sent: Mapping[str, str], provider: Provider) -> dict[str, str]:
        """The proxy's own key never leaves it, and a key that the proxy holds replaces the caller's."""
        if held := self._provider_keys.get(provider.name):
            return provider.header_with(held)
        return {name: key for name in provider.key_headers if (key := sent.get(name)) and not self._is_own_key(key)}

    def key_parameters(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """The query string's fields, with the held key if that is the provider's only place for one."""
        held = None if provider.key_headers else self._provider_keys.get(provider.name)
        if not sent and not held:
            return {}
        kept = {
            name: value for name, value in self.without_keys(sent, provider).items() if not self._has_own_key(value)
        }
        return kept | ({provider.key_fields[0]: held} if held else {})

    def without_keys(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        if sent.keys().isdisjoint(provider.key_fields):
            return sent
        is_held = provider.name in self._provider_keys
        return {
            name: value
            for name, value in sent.items()
            if name not in provider.key_fields or not (is_held or self._has_own_key(value))
        }

    def without_held_key(self, body: bytes, provider: Provider, *, is_error: bool) -> bytes:
        """An error may quote the key that it refuses, and any answer may repeat a query string."""
        held = self._provider_keys.get(provider.name)
        if held and (is_error or len(held) >= _NEVER_A_WORD):  # some report a failure under a 200
            return body.replace(held.encode(), b"[the proxy's provider key]")
        if held and not provider.key_headers:
            return body.replace(f"={held}".encode(), b"=").replace(f'"{held}"'.encode(), b'""')
        return body

    def _has_own_key(self, value: Any) -> bool:
        """The whole value counts here, or a query that ends in the same word as a plain key would be dropped."""
        values = value if isinstance(value, list) else [value]
        return any(self._is_own_key(each) and " " not in each.strip().removeprefix("Bearer ") for each in values)

    def _is_own_key(self, offered: Any) -> bool:
        if not self._key or not isinstance(offered, str):
            return False
        return hmac.compare_digest(offered.strip().rpartition(" ")[2].encode(errors="replace"), self._key)
