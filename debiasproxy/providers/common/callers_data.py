"""Reads the parts of an answer that are in the caller's own schema.

The provider's keys mean nothing there: a "publisher" may be a book's, and a "type" may be anything. What the caller's
schema spells out comes back as it was written, as the names in a query do, and all else is masked as text.
"""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Final

from debiasproxy.model.hits import Field, Hit, JsonPath, Results, Role
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.providers.common.field_roles import FieldRoles, field_infos_under
from debiasproxy.providers.common.link_values import is_address, is_link, is_url, limit_depth, own_link
from debiasproxy.providers.common.sellers import site_of_seller, source_name
from debiasproxy.rules import RuleBook
from debiasproxy.text import jsonio

_BY_SPELLING: Final = FieldRoles()
_OPTION_KEYS: Final = ("enum", "const", "criteria")
_PICTURE: Final = re.compile(r"image|photo|picture|thumbnail|logo|icon", re.IGNORECASE)
_JSON_TEXT: Final = re.compile(r"(\s*(?:```(?:json)?\s*)?)([{\[].*[}\]])(\s*(?:```\s*)?)", re.DOTALL)


def schema_words(fields: Mapping[str, Any]) -> frozenset[str]:
    """Returns the keys and the fixed values of the schemas and the typed questions in a request."""
    words: set[str] = set()
    pending: list[tuple[str, Any, bool]] = [(key, value, False) for key, value in fields.items()]
    while pending:
        key, node, in_schema = pending.pop()
        if not in_schema and (key.lower().endswith("schema") or key == "decisions"):
            node, in_schema = _parsed(node) if isinstance(node, str) else node, True
        if isinstance(node, dict):
            words.update(node if in_schema else ())
            pending += [(name, value, in_schema) for name, value in node.items()]
        elif isinstance(node, list):
            pending += [(key, value, in_schema) for value in node]
        elif isinstance(node, str) and in_schema and key in _OPTION_KEYS:
            words.add(node)
    return frozenset(words)


class _SiteName(Field):
    """A value that is only a site's name. It gets a stand-in, since the schema may not allow an empty string."""

    def __init__(self, text: str, path: JsonPath, parent: Any, stand_in: str) -> None:
        super().__init__(Role.SOURCE, text, path, parent)
        self.stand_in = stand_in

    def write_back(self) -> None:
        self.parent[self.path[-1]] = self.text or self.stand_in


class _FreeKey(Field):
    """A key that the schema left open, as in prices by shop. Two that are masked alike must both keep their values."""

    def write_back(self) -> None:
        masked, number = self.text or "unnamed", 1
        self.text = masked
        while self.text in self.parent and self.text != self.path[-1]:
            number += 1
            self.text = f"{masked} ({number})"
        super().write_back()


class CallersData:
    """Adds the hits and the fields of the caller's own data to one response's results."""

    def __init__(self, results: Results, words: frozenset[str], own_words: str, rules: RuleBook | None) -> None:
        self._results = results
        self._has_schema = bool(words)
        self._words = words.union(own_words.split())
        self._rules = rules
        self._kept: set[str] = set()

    def read(self, parent: Any, path: JsonPath, hit: Hit | None) -> bool:
        """Reads a member if it is structured, or is JSON in a string. Returns False for plain text."""
        node = parent[path[-1]]
        if isinstance(node, (dict, list)):
            self._read(parent, path, "", hit)
            return True
        written = _JSON_TEXT.fullmatch(node) if self._has_schema and isinstance(node, str) else None
        if not written or (data := _parsed(written[2])) is None:
            return False
        holder = {"JSON": data}
        self._read(holder, (*path, "JSON"), "", hit)
        self._results.finishers.append(partial(_write_json, parent, path[-1], written, holder))
        return True

    def read_document(self) -> None:
        """Reads an answer that is the caller's own from its root."""
        self._read_members(self._results.document, (), None)

    def names_any(self, hits: Iterable[Hit]) -> bool:
        """Tells whether a word that was kept spells the site of one of these hits."""
        kept = " ".join([re.sub(r"[\W_]", "", word.lower()) for word in self._kept])
        return any(hit.site.label and hit.site.label.replace("-", "") in kept for hit in hits)

    def _read(self, parent: Any, path: JsonPath, key: str, hit: Hit | None) -> None:
        limit_depth(path)
        node = parent[path[-1]]
        if isinstance(node, list):
            for index in range(len(node)):
                self._read(node, (*path, index), key, hit)
        elif isinstance(node, dict):
            if (url := own_link(node)) and is_link(url):
                hit = self._add_hit(url, parent, path, hit)
            self._read_members(node, path, hit)
        elif isinstance(node, str) and not self._is_kept(node):
            self._read_string(node, parent, path, key, hit)

    def _read_members(self, node: dict[str, Any], path: JsonPath, hit: Hit | None) -> None:
        for key in node:
            member = (*path, key)
            if not self._is_kept(key):
                self._add(_FreeKey(Role.LINK if is_address(key) else Role.TEXT, key, member, node, True), hit)
            self._read(node, member, key, self._add_hit(key, node, member, hit) if is_url(key) else hit)

    def _read_string(self, text: str, parent: Any, path: JsonPath, key: str, hit: Hit | None) -> None:
        role = field_infos_under(_BY_SPELLING, "")[key].role
        if is_url(text) or (role is Role.LINK and is_link(text)):
            owner = hit if hit and hit.url == text else self._add_hit(text, parent, path, hit)
            self._add(Field(Role.LINK, text, path, parent), owner)
        elif role is Role.SOURCE and (stand_in := self._stand_in(text, key, hit)):
            self._add(_SiteName(text, path, parent, stand_in), hit)
        else:
            self._add(Field(Role.TITLE if role is Role.TITLE else Role.TEXT, text, path, parent), hit)

    def _stand_in(self, text: str, key: str, hit: Hit | None) -> str:
        """Returns the words for a value under a key such as "seller", if it is a domain or a site in the rules."""
        site = site_of_seller(source_name(text), self._rules)
        if not site.host:
            return ""
        if hit and any(part.site.label == site.label for part in hit.lineage()):
            return "This site"
        return "" if "publisher" in key.lower() else "A source"  # one that is not the page's is the item's

    def _is_kept(self, text: str) -> bool:
        if text in self._words:
            self._kept.add(text)
        return text in self._words

    def _add_hit(self, url: str, parent: Any, path: JsonPath, within: Hit | None) -> Hit:
        hit = Hit(url, site_of(host_of(url)), path, parent, False, within)
        self._results.hits.append(hit)
        # There may be no list of sources, so the data's own addresses tell which sites to hide in the rest of it.
        if not within and hit.site.host and not any(_PICTURE.search(str(key)) for key in path[-2:]):
            self._results.asked_sites.append(hit.site)
        return hit

    def _add(self, item: Field, hit: Hit | None) -> None:
        (hit.fields if hit else self._results.shared).append(item)


def _parsed(text: str) -> Any:
    try:
        return jsonio.loads(text.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _write_json(parent: Any, key: str | int, written: re.Match[str], holder: dict[str, Any]) -> None:
    if holder["JSON"] != _parsed(written[2]):
        parent[key] = written[1] + jsonio.dumps(holder["JSON"]).decode() + written[3]
