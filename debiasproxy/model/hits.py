"""A response as the stages see it, whichever provider sent it: hits, each with editable fields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Final, Literal, NamedTuple

from debiasproxy.model.price import Price, PriceRecord, Rate, Subject
from debiasproxy.model.ranking import rearrange
from debiasproxy.model.sites import Site
from debiasproxy.text.long_scan import let_threads_run, matches_in_steps

_LONG_TEXT: Final = 2**18
_new_tuple: Final[Callable[..., Any]] = tuple.__new__
EXTRAS_KEY: Final = "debias"
JsonPath = tuple[str | int, ...]
SearchKind = Literal["shopping", "lodging"]
SteeringKind = Literal["promotion", "social_proof", "badge"]
"""Old prices and deal labels; "500+ bought last month"; a platform's badges and tags."""


class Role(Enum):
    """What a field holds, which decides how it is masked."""

    LINK = auto()
    TITLE = auto()
    TEXT = auto()
    SOURCE = auto()
    """Says nothing but where the hit is from: a favicon, a logo, a site's name."""
    ITEM = auto()
    """The name of a hotel or a place. It stays even where its own site is called the same."""
    AUTHOR = auto()
    """A person's name, unless the site has put its own there."""
    BYLINE = auto()
    """Authors, venue and year, and last the publisher or the site: "A Lovelace - Notes, 1843 - example.org"."""
    QUERY = auto()
    """The words of a follow-up search, which must come back unchanged for it to work."""


class Change(NamedTuple):
    """One edit of a field, with the rule that made it."""

    rule: str
    before: str
    after: str


class Field:
    """One string of a response. Every edit names its rule, which is what `explain` shows."""

    __slots__ = ("changes", "is_html", "is_key", "parent", "path", "role", "text")

    def __init__(
        self,
        role: Role,
        text: str,
        path: JsonPath = (),
        parent: Any = None,
        is_key: bool = False,
        is_html: bool = False,
    ) -> None:
        self.role, self.text, self.path, self.parent = role, text, path, parent
        self.is_key, self.is_html = is_key, is_html
        self.changes: list[Change] = []

    def note(self, rule: str, before: str, after: str) -> None:
        """Records a change. `Change(...)` would run Python code for each, even in the compiled build."""
        self.changes.append(_new_tuple(Change, (rule, before, after)))
        if len(self.text) > _LONG_TEXT:
            let_threads_run()

    def set(self, text: str, rule: str) -> None:
        if text != self.text:
            self.note(rule, self.text, text)
            self.text = text

    def splice(self, start: int, end: int, text: str, rule: str) -> None:
        if (before := self.text[start:end]) != text:
            self.changes.append(Change(rule, before, text))
            self.text = self.text[:start] + text + self.text[end:]

    def splice_all(self, edits: list[tuple[int, int, str, str]]) -> None:
        """Applies (start, end, text, rule) edits, given from left to right, in one pass."""
        if not edits:
            return
        pieces: list[str] = []
        position = 0
        for start, end, text, rule in edits:
            start, end = max(start, position), max(end, position)
            if (before := self.text[start:end]) != text:
                self.note(rule, before, text)
            pieces.append(self.text[position:start])
            pieces.append(text)
            position = end
        pieces.append(self.text[position:])
        self.text = "".join(pieces)

    def sub(self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str], rule: str) -> None:
        """Replaces each match. A string replacement is taken literally."""
        text, position = self.text, 0
        pieces: list[str] = []
        for found in matches_in_steps(pattern, text) if len(text) > _LONG_TEXT else pattern.finditer(text):
            before: str = found[0]
            after = replacement if isinstance(replacement, str) else replacement(found)
            if after != before:
                self.note(rule, before, after)
                start: int = found.start()
                pieces.append(text[position:start])
                pieces.append(after)
                position = start + len(before)
        if pieces:
            pieces.append(text[position:])
            self.text = "".join(pieces)

    def write_back(self) -> None:
        key = self.path[-1]
        if self.is_key:
            items = [(self.text if name == key else name, value) for name, value in self.parent.items()]
            self.parent.clear()
            self.parent.update(item for item in items if item[0] or self.text)  # an emptied key goes
        else:
            self.parent[key] = self.text


@dataclass(slots=True, eq=False)
class SteeringField:
    """A provider's own field, of any type, that is there only to persuade."""

    kind: SteeringKind
    path: JsonPath
    parent: Any
    value: Any
    """As the provider sent it."""
    emptied_by: str | None = None

    def empty(self, rule: str) -> None:
        """Has `write_back` empty the field. It keeps its type: "", [], {}, 0 or false."""
        self.emptied_by = rule

    def write_back(self) -> None:
        if self.emptied_by and self.path[-1] in self.parent:
            self.parent[self.path[-1]] = type(self.value)()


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
    other_bodies: list[Field] = field(default_factory=list)
    """Texts that some clients pass on in place of the body."""
    source_name: str = ""
    """What the search API calls the site or the seller. Where a link leads to the search engine, `site` is theirs."""
    wrapper: Site | None = None
    """The second site of an address that holds another, which is hidden and blocked like the first.

    In a search it is the archive or the redirect, and `site` is the page's own. Elsewhere it is the other way round.
    """
    is_ad: bool = False
    """An ad is also a result, whether it stands among the others or in a block of its own."""
    steering_fields: list[SteeringField] = field(default_factory=list)
    """On a result, these include those of its parts, such as each seller's offer."""
    offers: SearchKind | None = None
    """Set where the search API itself lists the hit as a product or as a place to stay, or a whole page sells one."""
    listed_price: Price | None = None
    """From the search API's structured fields."""
    is_named: bool = False
    """Whether the query names its site, and the profile keeps such sites visible."""
    fact: str = ""
    """What its address or its site's name says of the item: a condition, or a paper's kind of venue."""
    removed_by: str | None = None
    price: PriceRecord | None = None
    rate: Rate | None = None
    """What the text gives in place of a price, such as that of a square metre."""
    price_wanted: Subject | None = None
    """Set if the hit may well have a price, and the response does not give it."""
    tokens: list[str] = field(default_factory=list)
    """Those of the masked links that were minted for its fields."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What the proxy adds to the hit, under its `debias` key."""

    def lineage(self) -> Iterator["Hit"]:
        """This hit, and those that it is a part of."""
        hit: Hit | None = self
        while hit:
            yield hit
            hit = hit.within

    @property
    def bodies(self) -> list[Field]:
        """Every text that some client takes for the hit's own, so each must carry what the model has to see."""
        return [self.body, *self.other_bodies] if self.body else self.other_bodies

    @property
    def node(self) -> Any:
        """Its part of the document, until `write_back` moves things. With no path, it is the whole document."""
        return self.parent[self.path[-1]] if self.path else self.parent

    @property
    def is_removed(self) -> bool:
        return bool(self.removed_by) or (self.within is not None and self.within.is_removed)


@dataclass(slots=True)
class Results:
    """One response: its hits, its shared text, and the document that they were read from."""

    query: str
    """What the caller asked, in the caller's own words."""
    document: dict[str, Any]
    is_search: bool
    hits: list[Hit] = field(default_factory=list)
    shared: list[Field] = field(default_factory=list)
    """Text that belongs to no one hit, such as an answer."""
    tokens: list[str] = field(default_factory=list)
    """Those of the masked links that were minted for that text."""
    priced: list[Hit] = field(default_factory=list)
    """The hits that get `debias.price`: all those of a shopping or lodging search, or the pages about one item."""
    asked_sites: list[Site] = field(default_factory=list)
    """The sites behind the request's masked links. They are hidden in the shared text even if they have no hit."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What the proxy adds to the response, under its `debias` key."""
    has_more: bool | None = None
    """Whether the search API has a further page. None if it does not say."""
    is_numbered: bool = True
    """Whether shared text may call a site by its result's number. That helps an answer, but not a suggestion."""
    order: list[Hit] = field(default_factory=list)
    """The order that a stage has asked for, if any."""
    earlier: dict[Site, Any] | None = None
    """For an event of a stream: what masking has learnt of the sites in the events before it."""
    finishers: list[Callable[[], None]] = field(default_factory=list)
    """The adapter's last touches to the edited document, such as references by index."""

    def reorder(self, hits: list[Hit]) -> None:
        """Has `write_back` put the results of each list in this relative order. Any not named keep their places.

        `position`, `rank`, `score` and references by index follow. A block of ads that comes after every other
        result here also moves to the end of the response.
        """
        self.order = list(hits)

    def shown(self) -> list[Hit]:
        """The results that remain, in the order asked for."""
        results = [hit for hit in self.remaining() if hit.is_result]
        return _arranged(results, self.order) if self.order else results

    def remaining(self) -> list[Hit]:
        return [hit for hit in self.hits if not (hit.removed_by or (hit.within and hit.within.is_removed))]

    def fields(self) -> list[Field]:
        return self.shared + [item for hit in self.remaining() for item in hit.fields]

    def write_back(self) -> None:
        """Puts the edits into the document that the hits were read from."""
        edited = [item for item in self.fields() if item.changes]
        for item in edited:
            if not item.is_key:
                item.write_back()
        for hit in self.hits:
            if hit.extras and isinstance(hit.node, dict):
                hit.node[EXTRAS_KEY] = hit.extras
            for steering in hit.steering_fields:
                steering.write_back()
        self._rearrange()
        for item in edited:  # last, since everything else is found by its key
            if item.is_key:
                item.write_back()
        for finish in self.finishers:
            finish()
        if self.extras:
            is_one_result = any(hit.extras and not hit.path for hit in self.remaining())
            self.document[EXTRAS_KEY] = (self.document[EXTRAS_KEY] if is_one_result else {}) | self.extras

    def _rearrange(self) -> None:
        lists: dict[int, dict[int, Hit]] = {}
        for hit in self.hits if self.order else [hit for hit in self.hits if hit.removed_by]:
            if isinstance(hit.parent, list) and (hit.removed_by or hit.is_result):
                lists.setdefault(id(hit.parent), {})[int(hit.path[-1])] = hit
            elif hit.removed_by and hit.path[-1:] == (hit.url,):  # in an object keyed by address
                hit.parent.pop(hit.url, None)
            elif hit.removed_by and hit.path and hit.path[-1] in hit.parent:
                hit.parent[hit.path[-1]] = type(hit.node)()
            elif hit.removed_by and not hit.path:
                self.document.clear()
        for members in lists.values():
            nodes = next(iter(members.values())).parent
            moved = iter(_arranged([hit for hit in members.values() if not hit.removed_by], self.order))
            kept = [index for index in range(len(nodes)) if index not in members or not members[index].removed_by]
            order = [int(next(moved).path[-1]) if index in members else index for index in kept]
            if order != list(range(len(nodes))):
                rearrange(nodes, order)
        if self.order:
            self._move_ad_blocks()

    def _move_ad_blocks(self) -> None:
        shown = [hit for hit in self.shown() if hit.path]
        last = max((index for index, hit in enumerate(shown) if not hit.is_ad), default=-1)
        earlier = {hit.path[0] for hit in shown[: last + 1]}
        for key in dict.fromkeys(str(hit.path[0]) for hit in shown if hit.path[0] not in earlier):
            self.document[key] = self.document.pop(key)


def _arranged(hits: list[Hit], order: list[Hit]) -> list[Hit]:
    """The hits, with those that `order` names changing places among themselves."""
    places = {hit: place for place, hit in enumerate(order)}
    named = iter(sorted((hit for hit in hits if hit in places), key=places.__getitem__))
    return [next(named) if hit in places else hit for hit in hits]
