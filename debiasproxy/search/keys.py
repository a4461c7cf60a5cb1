"""Which keys go on to a search API. The proxy's own never does, and one in `provider_keys` replaces the caller's."""

import hmac
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from debiasproxy.config.settings import Settings
from debiasproxy.providers import Provider
from debiasproxy.search.request import RestoredSearch
from debiasproxy.text.redaction import Redactor

_USUAL_KEY_FIELDS = "api_key", "apikey", "apiKey", "key", "access_token"
_MAX_KEYS = 8
"""Of one request's different keys, since each costs a pass over the answer."""


def is_key(offered: Any, key: SecretStr | None) -> bool:
    """Tells whether a value is this key, with or without a scheme such as "Bearer" in front."""
    if not key or not isinstance(offered, str):
        return False
    last_word = offered.strip().rpartition(" ")[2]
    return hmac.compare_digest(last_word.encode(errors="replace"), key.get_secret_value().encode())


def callers_keys(searches: list[RestoredSearch]) -> Redactor:
    """Returns what takes the keys that a caller sent with a request's searches out of its answer."""
    provider, parameters = searches[0].request.provider, searches[0].restored.parameters
    sent: list[Any] = [*map(searches[0].request.headers.get, provider.key_headers)]
    if parameters:
        sent += [*map(parameters.get, _USUAL_KEY_FIELDS), *provider.keys_in(parameters)]
    for search in searches:
        if not search.restored.document.keys().isdisjoint(provider.key_fields):
            sent += provider.keys_in(search.restored.document)
    keys = dict.fromkeys([each.strip().rpartition(" ")[2] for each in sent if isinstance(each, str)])
    return Redactor(list(keys)[:_MAX_KEYS], "REDACTED", provider.key_headers + provider.key_fields)


class ProviderKeys:
    """Puts the right key in a request to a search API, and says which must not come back in its answer."""

    def __init__(self, settings: Settings) -> None:
        self._own = settings.key
        self._configured = {name: key.get_secret_value() for name, key in settings.provider_keys.items()}

    def headers(self, sent: Mapping[str, str], provider: Provider) -> dict[str, str]:
        """Returns the key headers to send."""
        if configured := self._configured.get(provider.name):
            return provider.header_with(configured)
        return {name: key for name in provider.key_headers if (key := sent.get(name)) and not is_key(key, self._own)}

    def forwarded(self, sent: Mapping[str, str], provider: Provider) -> dict[str, str]:
        """Returns the other headers to send."""
        names = provider.forwarded_headers
        return {name: sent[name] for name in names if name in sent and not self._has_own_key(sent[name])}

    def document(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the body's fields to send, with the configured key if it goes there."""
        configured = provider.key_in_body and self._configured.get(provider.name)
        kept = self.fields(sent, provider)
        return kept | {provider.key_fields[0]: configured} if configured else kept

    def parameters(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the query string's fields to send, with the configured key if the provider takes it only there."""
        configured = None if provider.key_headers or provider.key_in_body else self._configured.get(provider.name)
        if not sent and not configured:
            return {}
        kept = {name: value for name, value in self.fields(sent, provider).items() if not self._has_own_key(value)}
        return kept | ({provider.key_fields[0]: configured} if configured else {})

    def fields(self, sent: dict[str, Any], provider: Provider) -> dict[str, Any]:
        """Returns the fields without the keys that must not be sent."""
        if sent.keys().isdisjoint(provider.key_fields):
            return sent
        is_configured = provider.name in self._configured
        return {
            name: value
            for name, value in sent.items()
            if name not in provider.key_fields or not (is_configured or self._has_own_key(value))
        }

    def configured_key(self, provider: Provider) -> Redactor | None:
        """Returns what takes the provider's configured key out of an answer, if it has one."""
        if not (configured := self._configured.get(provider.name)):
            return None
        # One that goes in a field may come back under any name.
        return Redactor([configured], "[the proxy's provider key]", provider.key_headers or [""])

    def _has_own_key(self, value: Any) -> bool:
        # The whole value counts here, or a query that ends in the same word as a plain key would be dropped.
        values = value if isinstance(value, list) else [value]
        return any(is_key(each, self._own) and " " not in each.strip().removeprefix("Bearer ") for each in values)
