"""Handles the parts of a response that repeat the request: echoed fields, and links to further searches."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from debiasproxy.model.hits import Field, JsonPath, Role
from debiasproxy.providers.common.adapter import Endpoint
from debiasproxy.providers.common.json_paths import text_at, value_at


@dataclass(frozen=True, slots=True)
class RequestFields:
    """A request's fields, before and after its masked links were restored."""

    sent: Mapping[str, Any]
    """The caller's own fields."""
    restored: Mapping[str, Any] = field(default_factory=dict)
    """As they went upstream, with real links for masked ones. Empty if they are the same."""
    base_url: str = ""
    """How the caller reaches this provider through the proxy."""
    schema_words: frozenset[str] = frozenset()
    """Those of the earlier request that started a task, if this one fetches its results."""

    def was_changed(self, name: str) -> bool:
        return bool(self.restored) and name in self.sent and self.restored.get(name) != self.sent[name]

    def page_url(self, endpoint: Endpoint) -> str:
        return text_at(dict(self.restored or self.sent), *endpoint.url_fields)


def settle_echoes(document: dict[str, Any], endpoint: Endpoint, request: RequestFields) -> set[JsonPath]:
    """Puts the caller's words back where the response repeats the request, and returns those paths.

    There is then nothing to hide at them.
    """
    echoes = {tuple(dotted.split(".")): name for dotted, name in endpoint.echoes.items() if name != "*"}
    for dotted in (dotted for dotted, name in endpoint.echoes.items() if name == "*"):
        echoes |= {(*dotted.split("."), name): name for name in request.sent}
    is_verbatim = not any(map(request.was_changed, endpoint.query_fields)) and any(
        map(request.sent.get, endpoint.query_fields)
    )
    settled: set[JsonPath] = {tuple(dotted.split(".")) for dotted in endpoint.corrections if is_verbatim}
    for path, name in echoes.items():
        parent = value_at(document, ".".join(path[:-1]))
        if isinstance(parent, dict) and path[-1] in parent:
            if request.was_changed(name):
                parent[path[-1]] = request.sent[name]
            if parent[path[-1]] == request.sent.get(name):
                settled.add(path)
    return settled


class FollowUps:
    """Points links to further searches at the proxy, and has their parameters masked, since one may name a site."""

    def __init__(self, endpoint: Endpoint, request: RequestFields) -> None:
        self._worded = endpoint.query_fields + endpoint.url_fields + endpoint.domain_fields
        self._request = request
        self._values: dict[str, str] = {}
        self._links: list[tuple[dict[str, Any], str, str, list[tuple[str, str]]]] = []

    def add(self, parent: dict[str, Any], path: JsonPath, route: str) -> list[Field]:
        """Takes one link and its path at the provider, and returns those of its parameters that the stages must see."""
        query = parent[str(path[-1])].partition("?")[2]
        pairs = []
        fields: list[Field] = []
        for name, value in parse_qsl(query, keep_blank_values=True):
            if name.endswith("api_key"):
                continue
            if self._request.was_changed(name) and value == self._request.restored.get(name):
                value = str(self._request.sent[name])
            elif (name in self._worded or "://" in value) and self._is_new(name, value):
                self._values[value] = value
                fields.append(_Parameter(Role.QUERY, value, (*path, name), (self._values, value)))
            pairs.append((name, value))
        self._links.append((parent, str(path[-1]), route, pairs))
        return fields

    def _is_new(self, name: str, value: str) -> bool:
        return value != self._request.sent.get(name) and value not in self._values

    def write_back(self) -> None:
        for parent, key, route, pairs in self._links:
            if parent.get(key):
                query = urlencode([(field, self._values.get(value, value)) for field, value in pairs], safe=":/")
                parent[key] = f"{self._request.base_url}{route}?{query}"


class _Parameter(Field):
    """A parameter's value, as one field for all the links that have it."""

    def write_back(self) -> None:
        values, original = self.parent
        values[original] = self.text
