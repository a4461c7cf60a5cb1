"""What the reader must know of the request, since a response repeats parts of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from debiasproxy.model.hits import Field, JsonPath, Role
from debiasproxy.providers.common.adapter import Endpoint
from debiasproxy.providers.common.json_paths import text_at, value_at


@dataclass(frozen=True, slots=True)
class RequestFields:
    sent: Mapping[str, Any]
    """The caller's own fields."""
    restored: Mapping[str, Any] = field(default_factory=dict)
    """As they went upstream, with real links for masked ones. Empty if they are the same."""
    base_url: str = ""
    """How the caller reaches this provider through the proxy."""

    def was_changed(self, name: str) -> bool:
        return bool(self.restored) and name in self.sent and self.restored.get(name) != self.sent[name]

    def page_url(self, endpoint: Endpoint) -> str:
        return text_at(dict(self.restored or self.sent), *endpoint.url_fields)


def settle_echoes(document: dict[str, Any], endpoint: Endpoint, asked: RequestFields) -> set[JsonPath]:
    """Puts the caller's words back where the response repeats the request. There is then nothing to hide there."""
    echoes = {tuple(place.split(".")): name for place, name in endpoint.echoes.items() if name != "*"}
    for place in (place for place, name in endpoint.echoes.items() if name == "*"):
        echoes |= {(*place.split("."), name): name for name in asked.sent}
    is_verbatim = not any(map(asked.was_changed, endpoint.query_fields)) and any(
        map(asked.sent.get, endpoint.query_fields)
    )
    settled: set[JsonPath] = {tuple(place.split(".")) for place in endpoint.corrections if is_verbatim}
    for path, name in echoes.items():
        parent = value_at(document, ".".join(path[:-1]))
        if isinstance(parent, dict) and path[-1] in parent:
            if asked.was_changed(name):
                parent[path[-1]] = asked.sent[name]
            if parent[path[-1]] == asked.sent.get(name):
                settled.add(path)
    return settled


class FollowUps:
    """Links to further searches. They must lead to the proxy, and their parameters may name a site."""

    def __init__(self, endpoint: Endpoint, asked: RequestFields) -> None:
        self._worded = endpoint.query_fields + endpoint.url_fields + endpoint.domain_fields
        self._asked = asked
        self._values: dict[str, str] = {}
        self._links: list[tuple[dict[str, Any], str, str, list[tuple[str, str]]]] = []

    def add(self, parent: dict[str, Any], path: JsonPath) -> list[Field]:
        """Returns the fields that the stages must see."""
        address, _, query = parent[str(path[-1])].partition("?")
        pairs = []
        fields: list[Field] = []
        for name, value in parse_qsl(query, keep_blank_values=True):
            if name.endswith("api_key"):
                continue
            if self._asked.was_changed(name) and value == self._asked.restored.get(name):
                value = str(self._asked.sent[name])
            elif (name in self._worded or "://" in value) and self._is_new(name, value):
                self._values[value] = value
                fields.append(_Parameter(Role.QUERY, value, (*path, name), (self._values, value)))
            pairs.append((name, value))
        self._links.append((parent, str(path[-1]), address.rpartition("/")[2], pairs))
        return fields

    def _is_new(self, name: str, value: str) -> bool:
        return value != self._asked.sent.get(name) and value not in self._values

    def write_back(self) -> None:
        for parent, key, name, pairs in self._links:
            if parent.get(key):
                query = urlencode([(field, self._values.get(value, value)) for field, value in pairs], safe=":/")
                parent[key] = f"{self._asked.base_url}/{name}?{query}"


class _Parameter(Field):
    """One field stands for a value in every link that has it."""

    def write_back(self) -> None:
        values, original = self.parent
        values[original] = self.text
