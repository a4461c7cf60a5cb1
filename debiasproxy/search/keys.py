"""Which keys go on to a search API. The proxy's own never does, and one that the proxy holds replaces the caller's."""

import hmac
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from debiasproxy.config.settings import Settings
from debiasproxy.providers import Provider

_NEVER_A_WORD = 20
"""A key of this many characters cannot turn up in a page's text by chance."""


def is_key(offered: Any, key: SecretStr | None) -> bool:
    """Tells whether a value is this key, with or without a scheme such as "Bearer" in front."""
    if not key or not isinstance(offered, str):
        return False
    last_word = offered.strip().rpartition(" ")[2]
    return hmac.compare_digest(last_word.encode(errors="replace"), key.get_secret_value().encode())


class ProviderKeys:
    def __init__(self, settings: Settings) -> None:
        self._own = settings.key
        self._held = {name: key.get_secret_value() for name, key in settings.provider_keys.items()}

    def headers(self, sent: Mapping[str, str], provider: Provider) -> dict[str, str]:
        """Returns the key headers to send."""
        if held := self._held.get(provider.name):
            return provider.header_with(held)
        return {name: key for name in provider.key_headers if (key := sent.get(name)) and not is_key(key, self._own)}

    def forwarded(self, sent: Mapping[str, str], provider: Provider) -> dict[str, str]:
        """Returns the other headers to send."""
        names = provider.forwarded_headers
        return {name: sent[name] for name in names if name in sent and not self._has_own_key(sent[name])}

    def document(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the body's fields to send, with the held key if it goes there."""
        held = provider.key_in_body and self._held.get(provider.name)
        return self.fields(sent, provider) | {provider.key_fields[0]: held} if held else self.fields(sent, provider)

    def parameters(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the query string's fields to send, with the held key if that is the provider's only place for one."""
        held = None if provider.key_headers or provider.key_in_body else self._held.get(provider.name)
        if not sent and not held:
            return {}
        kept = {name: value for name, value in self.fields(sent, provider).items() if not self._has_own_key(value)}
        return kept | ({provider.key_fields[0]: held} if held else {})

    def fields(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the fields without the keys that must not be sent."""
        if sent.keys().isdisjoint(provider.key_fields):
            return sent
        is_held = provider.name in self._held
        return {
            name: value
            for name, value in sent.items()
            if name not in provider.key_fields or not (is_held or self._has_own_key(value))
        }

    def redact(self, body: bytes, provider: Provider, *, is_error: bool) -> bytes:
        """Takes a held key out of an answer. An error may quote it, and any answer may repeat a query string."""
        held = self._held.get(provider.name)
        if held and (is_error or len(held) >= _NEVER_A_WORD):  # some report a failure under a 200
            return body.replace(held.encode(), b"[the proxy's provider key]")
        if held and not provider.key_headers:
            return body.replace(f"={held}".encode(), b"=").replace(f'"{held}"'.encode(), b'""')
        return body

    def _has_own_key(self, value: Any) -> bool:
        # The whole value counts here, or a query that ends in the same word as a plain key would be dropped.
        values = value if isinstance(value, list) else [value]
        return any(is_key(each, self._own) and " " not in each.strip().removeprefix("Bearer ") for each in values)
