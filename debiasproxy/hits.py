"""A response as the stages see it, whichever provider sent it: hits, each with editable fields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from debiasproxy.domains import Site
from debiasproxy.prices.price import PriceRecord, Subject

EXTRAS_KEY = "debias"
JsonPath = tuple[str | int, ...]


class Role(Enum):
    LINK = auto()
    TITLE = auto()
    TEXT = auto()
    SOURCE = auto()
    """Says nothing but where the hit is from: a favicon, a logo, a site's name."""


class Change(NamedTuple):
    rule: str
    before: str
    after: str


@dataclass(slots=True, eq=False)
class Field:
    """One string of a response. Every edit names its rule, which is what `explain` shows."""

    role: Role
    text: str
    path: JsonPath = ()
    parent: Any = None
    is_key: bool = False
    changes: list[Change] = field(default_factory=list)

    def set(self, text: str, rule: str) -> None:
        self.splice(0, len(self.text), text, rule)

    def splice(self, start: int, end: int, text: str, rule: str) -> None:
        self.splice_all([(start, end, text, rule)])

    def splice_all(self, edits: list[tuple[int, int, str, str]]) -> None:
        """Apply (start, end, text, rule) edits, given from left to right, in one pass."""
        pieces: list[str] = []
        position = 0
        for start, end, text, rule in edits:
            start, end = max(start, position), max(end, position)
            if (before := self.text[start:end]) != text:
                self.changes.append(Change(rule, before, text))
            pieces += self.text[position:start], text
            position = end
        self.text = "".join(pieces) + self.text[position:]

    def sub(self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str], rule: str) -> None:
        """Replace each match. A string replacement is taken literally."""

        def recorded(found: re.Match[str]) -> str:
            after = replacement if isinstance(replacement, str) else replacement(found)
            if after != found[0]:
                self.changes.append(Change(rule, found[0], after))
            return after

        self.text = pattern.sub(recorded, self.text)

    def write_back(self) -> None:
        key = self.path[-1]
        if self.is_key:
            items = [(self.text if name == key else name, value) for name, value in self.parent.items()]
            self.parent.clear()
            self.parent.update(items)
        else:
            self.parent[key] = self.text


@dataclass(slots=True, eq=False)
class Hit:
    """A result, or anything else with an address of its own, such as an image or a sitelink."""

    url: str
    site: Site
    path: JsonPath
    parent: Any
    is_result: bool
    within: "Hit | None" = None
    fields: list[Field] = field(default_factory=list)
    title: Field | None = None
    body: Field | None = None
    """The text that every client passes on to the model."""
    page_text: Field | None = None
    """The whole page, where the search API sent it."""
    removed_by: str | None = None
    price: PriceRecord | None = None
    price_wanted: Subject | None = None
    """Set if the hit may well have a price, and the response does not give it."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What the proxy adds to the hit, under its `debias` key."""

    def lineage(self) -> Iterator["Hit"]:
        """This hit, and those that it is a part of."""
        hit: Hit | None = self
        while hit:
            yield hit
            hit = hit.within

    @property
    def is_removed(self) -> bool:
        return any(hit.removed_by for hit in self.lineage())


@dataclass(slots=True)
class Results:
    query: str
    """What the caller asked, in the caller's own words."""
    document: dict[str, Any]
    is_search: bool
    hits: list[Hit] = field(default_factory=list)
    shared: list[Field] = field(default_factory=list)
    """Text that belongs to no one hit, such as an answer."""
    priced: list[Hit] = field(default_factory=list)
    """The hits that get a price line: all those of a shopping or lodging search, and none of any other."""
    asked_sites: list[Site] = field(default_factory=list)
    """The sites behind the request's masked links. They are hidden in the shared text even if they have no hit."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What the proxy adds to the response, under its `debias` key."""

    def remaining(self) -> list[Hit]:
        return [hit for hit in self.hits if not hit.is_removed]

    def fields(self) -> Iterator[Field]:
        yield from self.shared
        for hit in self.remaining():
            yield from hit.fields

    def write_back(self) -> None:
        """Put the edits into the document that the hits were read from."""
        edited = [item for item in self.fields() if item.changes]
        for item in sorted(edited, key=lambda item: item.is_key):  # values first, while their keys still hold
            item.write_back()
        if self.extras:
            self.document[EXTRAS_KEY] = self.extras
        for hit in reversed(self.hits):  # from the end, so that indexes stay valid
            if hit.extras:
                hit.parent[hit.path[-1]][EXTRAS_KEY] = hit.extras
            if hit.removed_by and isinstance(hit.parent, list):
                del hit.parent[int(hit.path[-1])]
            elif hit.removed_by:
                hit.parent[hit.path[-1]] = type(hit.parent[hit.path[-1]])()
