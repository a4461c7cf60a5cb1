"""From a provider's JSON to neutral hits.

Every string is given to some hit or to the shared text, known to the adapter or not, so that a
field which a provider adds tomorrow is masked too.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from debiasproxy.domains import has_public_suffix, host_of, site_of
from debiasproxy.hits import Field, Hit, JsonPath, Results, Role
from debiasproxy.providers.base import Endpoint

_OWN_LINK_KEYS = ("url", "link", "href")
_WHOLE_URL = re.compile(r"(?:https?:)?//\S+", re.IGNORECASE)
_PATH_OR_DOMAIN = re.compile(r"(?:/|data:|\S*?\.[a-z]{2,}\b)\S*", re.IGNORECASE)
_KEY_ROLES = (
    (
        Role.SOURCE,
        r".*(favicon|logo)s?(url|src)?|icons?(url)?|(og)?(source|site|website|publisher|seller|merchant|store)(name)?"
        r"|.*domains?|host(name)?|netloc|breadcrumbs?|display(ed)?(url|link)",
    ),
    (Role.LINK, r".*(url|link|href|uri|image|thumbnail)s?|src"),
    (Role.TITLE, r".*title|name|headline"),
)


def read_results(document: dict[str, Any], endpoint: Endpoint, query: str, sent: Mapping[str, Any]) -> Results:
    """`sent` is the caller's own request. Where the response only repeats it, there is nothing to hide."""
    reader = _Reader(endpoint, Results(query, document, endpoint.is_search))
    for key, value in document.items():
        if key in endpoint.echo_fields and value == sent.get(key):
            continue
        reader.read_key(document, (key,), None)
        if key in endpoint.result_lists and isinstance(value, list):
            for index in range(len(value)):
                reader.read_result(value, (key, index))
        else:
            reader.read(document, (key,), _role_of(key), None)
    return reader.results


class _Reader:
    def __init__(self, endpoint: Endpoint, results: Results) -> None:
        self._endpoint = endpoint
        self.results = results

    def read_result(self, parent: list[Any], path: JsonPath) -> None:
        node = parent[int(path[-1])]
        if isinstance(node, dict):
            hit = self._add_hit(_own_link(node) or "", parent, path, None, is_result=True)
            self._read_members(node, path, Role.TEXT, hit)
            texts = {item.path[-1]: item for item in hit.fields if item.parent is node and not item.is_key}
            if (name := self._endpoint.body_field) and name not in texts and node.get(name) is None:
                texts[name] = Field(Role.TEXT, "", (*path, name), node)  # written only if a stage has words for it
                hit.fields.append(texts[name])
            hit.body, hit.page_text = texts.get(name), texts.get(self._endpoint.page_text_field)
            hit.title = next((item for item in texts.values() if item.role is Role.TITLE), None)
        elif isinstance(node, str):
            self._add_field(Field(Role.LINK, node, path, parent), self._add_hit(node, parent, path, None, True))
        else:
            self.read(parent, path, Role.TEXT, None)

    def read(self, parent: Any, path: JsonPath, role: Role, hit: Hit | None) -> None:
        node = parent[path[-1]]
        if isinstance(node, str):
            role = _role_of_value(node, role, is_own_link=path[-1] in _OWN_LINK_KEYS)
            if role is Role.LINK and not (hit and hit.url == node):
                hit = self._add_hit(node, parent, path, hit)
            self._add_field(Field(role, node, path, parent), hit)
        elif isinstance(node, list):
            for index in range(len(node)):
                self.read(node, (*path, index), role, hit)
        elif isinstance(node, dict):
            if role is not Role.SOURCE and (url := _own_link(node)):
                hit = self._add_hit(url, parent, path, hit)
            self._read_members(node, path, role, hit)

    def read_key(self, node: dict[str, Any], path: JsonPath, hit: Hit | None) -> None:
        if "." in (key := str(path[-1])):  # an object keyed by address or domain
            self._add_field(Field(Role.LINK if _is_address(key) else Role.TEXT, key, path, node, is_key=True), hit)

    def _read_members(self, node: dict[str, Any], path: JsonPath, role: Role, hit: Hit | None) -> None:
        for key in node:
            self.read_key(node, (*path, key), hit)
            owner = self._add_hit(key, node, (*path, key), hit) if _WHOLE_URL.fullmatch(key) else hit
            self.read(node, (*path, key), role if role is Role.SOURCE else _role_of(key), owner)

    def _add_hit(self, url: str, parent: Any, path: JsonPath, within: Hit | None, is_result: bool = False) -> Hit:
        hit = Hit(url, site_of(host_of(url)), path, parent, is_result, within)
        self.results.hits.append(hit)
        return hit

    def _add_field(self, item: Field, hit: Hit | None) -> None:
        (hit.fields if hit else self.results.shared).append(item)


def _own_link(node: dict[str, Any]) -> str | None:
    return next((node[key] for key in _OWN_LINK_KEYS if isinstance(node.get(key), str) and node[key]), None)


@lru_cache(maxsize=1024)
def _role_of(key: str) -> Role:
    plain = re.sub(r"[\W_]", "", key[-64:]).lower()
    return next((role for role, pattern in _KEY_ROLES if re.fullmatch(pattern, plain)), Role.TEXT)


def _role_of_value(text: str, by_key: Role, *, is_own_link: bool) -> Role:
    if by_key is Role.LINK:  # "image" may as well hold a caption
        is_address = is_own_link or _WHOLE_URL.match(text) or _PATH_OR_DOMAIN.fullmatch(text[:300])
        return Role.LINK if text and is_address else Role.TEXT
    return by_key


def _is_address(text: str) -> bool:
    return bool(_WHOLE_URL.match(text)) or (" " not in text and has_public_suffix(host_of(text)))
