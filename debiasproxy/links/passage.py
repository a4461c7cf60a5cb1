"""Tells which link a placeholder means, from the links near it and from the layout of the text."""

import bisect
import re
from collections.abc import Mapping
from typing import NamedTuple

from debiasproxy.links import cues
from debiasproxy.links.placeholders import PLACEHOLDER
from debiasproxy.links.tokens import LINK, link_host, token_of
from debiasproxy.model.sites import is_loopback

REACH = 3000
"""How many characters before and after a placeholder can decide what it means."""
_LOOK_BACK = 130

_ADDRESS = re.compile(r"https?:\\?/\\?/[^\s<>()\[\]\"]++", re.IGNORECASE)
IMAGE_KEY = re.compile("image|img|thumb|icon|logo|photo|picture", re.IGNORECASE)
_IMAGE_START = re.compile(rf"(?:!\[[^\[\]]{{0,300}}\]\(|\bsrc=\\?[\"']|(?:{IMAGE_KEY.pattern})\w{{0,12}}\": ?\")\Z")
_REST_OF_LINK_TEXT = re.compile(r"[^\[\]\n]{0,200}\]\(<?")
_OPEN_LINK_TEXT = re.compile(r"[\[>][^\[\]\n]*\Z")
_START_OF_LINK_TEXT = re.compile(r"/?(?:\?[^\s\"'|<>]{0,200})?(?:\\?[\"'][^<>]{0,200}>|\|(?! ))[^<>\n]{0,200}")
_BEFORE_ITS_LINK = re.compile(
    r"[*_]{0,2}(?:[ ]?[:(<–—-]|,?[ ](?:at(?: this (?:address|link|URL):?)?|here:?))?"
    r"(?:(?<=:)[*_]{0,2}\s{0,4}|[*_]{0,2}[ \t]{0,4})"  # without a colon, the next line may be the next item's
    r"[(<]?(?:\[[^\[\]\n]{0,80}\]\()?"
)
_BETWEEN_LISTED_LINKS = re.compile(r"[,;]? (?:and |or )?")
_REFERENCE = re.compile(r"(?:\]| )?(\[\^?\w{1,20}\])(?!\()")

# Where each scope ends, from the narrowest to the widest. An object of JSON is a section, as is an item of HTML.
_SECTION_END = r"""
    \n(?=\#{1,6}[ ]|---|\*\*[^\n*]{1,120}\*\*:?[ ]*\r?\n) | \{(?=\s*\\*") | \}(?=\s*[,\]}]) | </(?:li|tr)>
"""
_PARAGRAPH_END = rf"{_SECTION_END} | \n[ \t\r]*\n(?=\S)"
_ITEM_END = rf"{_PARAGRAPH_END} | \n(?=[-*•+][ ]|\**\d{{1,3}}[.)][ ]|\|)"
_LINE_END = rf"{_SECTION_END} | \n | \\n"
_SENTENCE_END = rf"{_LINE_END} | [.!?;](?=\s) | [。！？]"
_SCOPES = [re.compile(end, re.VERBOSE) for end in (_SENTENCE_END, _LINE_END, _ITEM_END, _PARAGRAPH_END, _SECTION_END)]
_SENTENCE, _LINE, _ITEM = 0, 1, 2


class Anchor(NamedTuple):
    """A link in a text. Its name is empty if the link is unknown, or is not a masked one."""

    start: int
    end: int
    name: str
    host: str = ""


class NotYetKnownError(Exception):
    """The text that will tell what a placeholder means has not arrived."""


class Passage:
    """A text with its links and its layout. A placeholder gets a name only if all the evidence near it agrees.

    `names` is by token. `owner` is the name of the link beside the text, where the text is a field of an object.
    """

    def __init__(self, text: str, names: Mapping[str, str], owner: str = "", *, is_whole: bool = True) -> None:
        self._text, self._owner, self._is_whole = text, owner, is_whole
        self._anchors = _anchors(text, names)
        self._starts = [anchor.start for anchor in self._anchors]
        self._ends: dict[int, list[int]] = {}
        self._numbered: dict[str, list[tuple[int, str]]] | None = None

    def name_of(self, found: re.Match[str]) -> str | None:
        """Returns the name for a match of PLACEHOLDER, "" if it is unsure, and None if the words mean no shop."""
        around = self._link_around(found)
        if found["host"]:
            around = around if self._is_after(_OPEN_LINK_TEXT, found.start()) else None
            is_proxys = around and (found["host"].lower() == around.host or is_loopback(found["host"]))
            is_link = any(anchor.name for anchor in self._within(*found.span()))
            return around.name if around and around.host and is_proxys and not is_link else None
        if found["noun"] or found["ordinary"]:  # no placeholder, unless the words are a link's own
            own = around or self._link_after(found)
            return (own.name or None) if own else None
        if found["indefinite"] and self._text.startswith(" of ", found.end()):  # "a source of vitamin C"
            return None
        if (
            found["label"]
            and found["label"].startswith(("source", "site"))
            and self._is_after(cues.A_NOUN, found.start())
        ):
            return None
        if around and self._shares_link_text(found):
            return ""
        if around and self._owner and not self._text.startswith(f"[{found[0]}]", found.start() - 1):
            return _agreed([around.name, self._owner])  # in a hit, "[this site's pick](LINK)" may lead anywhere
        if around or found["indefinite"]:
            return around.name if around else ""
        if self._is_after(cues.A_PLACE, found.start()):
            return None
        if found["key"]:
            return self._name_in_scope(found) or None
        if following := self._link_after(found):
            is_shared = self._is_after(cues.NUMBER_BEFORE, found.start())
            return "" if is_shared or self._is_after(cues.ARTICLE_LINK, following.start) else following.name
        if referenced := self._link_referenced(found):
            return referenced.name
        if found["translated"] or found["unspaced"]:  # the words that would warn of another shop are known in English
            return "" if self._anchors else self._owner
        if found["number"]:
            return self._name_of_number(found)
        return "" if self._is_after(cues.COMPARED, found.start()) else self._name_in_scope(found)

    def _link_around(self, found: re.Match[str]) -> Anchor | None:
        """The link in whose text the words stand: in Markdown, in HTML or in Slack's form."""
        place = bisect.bisect_left(self._starts, found.end())
        for anchor in self._anchors[place : place + 1]:
            if _REST_OF_LINK_TEXT.fullmatch(self._text, found.end(), anchor.start):
                return anchor
        for anchor in self._anchors[max(place - 1, 0) : place]:
            is_tag = self._text.endswith(("<", '"', "'"), 0, anchor.start)
            if is_tag and _START_OF_LINK_TEXT.fullmatch(self._text, anchor.end, found.start()):
                return anchor
        return None

    def _shares_link_text(self, found: re.Match[str]) -> bool:
        """Whether a link's text is about another shop as well: "[cheaper than source 2](LINK)"."""
        before = cues.COMPARED, cues.NUMBER_BEFORE
        is_listed = found["number"] and cues.NUMBER_AFTER.match(self._text, found.end())
        return bool(is_listed) or any(self._is_after(words, found.start()) for words in before)

    def _link_after(self, found: re.Match[str]) -> Anchor | None:
        """The link that comes straight after the words. In "cheaper than source 1: LINK", it is another's."""
        place = bisect.bisect_left(self._starts, found.end())
        for anchor in self._anchors[place : place + 1]:
            if _BEFORE_ITS_LINK.fullmatch(self._text, found.end(), anchor.start):
                return None if self._is_after(cues.COMPARED, found.start()) else self._unless_listed(place)
        if place == len(self._anchors):
            self._scope(_SENTENCE, found.end(), found.end() + 20)  # which waits until no link can follow
        return None

    def _unless_listed(self, place: int) -> Anchor:
        """A link, but with no name if another shop's follows at once: "source 1 and source 2 (LINK, LINK)"."""
        anchor = self._anchors[place]
        if not self._is_whole and len(self._text) < anchor.end + len(", and h"):
            raise NotYetKnownError
        for other in self._anchors[place + 1 : place + 2]:
            if _BETWEEN_LISTED_LINKS.fullmatch(self._text, anchor.end, other.start):
                return anchor._replace(name=_agreed([anchor.name, other.name]))
        return anchor

    def _link_referenced(self, found: re.Match[str]) -> Anchor | None:
        """The link that a later line gives for "[this site][1]" or "this site [1]"."""
        if not (reference := _REFERENCE.match(self._text, found.end())):
            return None
        for anchor in self._within(reference.end(), found.end() + REACH):
            start = self._start(_LINE, anchor.start)
            if start > reference.end() and self._text[start : anchor.start].lstrip("-* ").startswith(reference[1]):
                return anchor
        if not self._is_whole and len(self._text) < found.end() + 2 * REACH:
            raise NotYetKnownError
        return Anchor(*reference.span(), "") if reference[0].startswith("]") else None

    def _name_of_number(self, found: re.Match[str]) -> str:
        """A number means nothing by itself, so "source 2" is the shop that it is linked to elsewhere in the text."""
        if self._numbered is None:
            self._numbered = {}
            for other in PLACEHOLDER.finditer(self._text):
                if other["number"] and (anchor := self._own_link(other)):
                    self._numbered.setdefault(other["number"], []).append((other.start(), anchor.name))
        linked, at = self._numbered.get(found["number"], []), found.start()
        first, here, last = (bisect.bisect_left(linked, (place, "")) for place in (at - REACH, at, at + REACH))
        if first == here and not self._is_whole and len(self._text) < at + 2 * REACH:
            raise NotYetKnownError
        return _agreed([name for _, name in linked[first:here] or linked[here:last]])

    def _own_link(self, found: re.Match[str]) -> Anchor | None:
        try:
            return None if self._shares_link_text(found) else self._link_around(found) or self._link_after(found)
        except NotYetKnownError:
            return None

    def _name_in_scope(self, found: re.Match[str]) -> str:
        """The name that the links share in the narrowest scope that has any."""
        # Outside an item, "an unnamed seller" is a remark on them all.
        for level in range(_ITEM + 1 if found["unnamed"] else len(_SCOPES)):
            if not (scope := self._scope(level, *found.span())):
                return ""
            anchors = self._within(*scope)
            if self._owner:
                names = [self._owner, *(anchor.name for anchor in anchors)]
                return "" if self._is_after(cues.ANOTHER, found.start()) else _agreed(names)
            if anchors:
                nearest = min(anchors, key=lambda anchor: abs(anchor.start - found.start()))
                is_meant = self._speaks_of(found, nearest) and not self._is_one_of_several(found, nearest, scope)
                return _agreed([anchor.name for anchor in anchors]) if is_meant else ""
            if (
                level == _ITEM
                and cues.LIST_ITEM.match(self._text, scope[0])
                and not cues.PROPERTY.match(self._text, scope[0])
            ):
                return ""  # the other items' links are not this one's
        return ""

    def _speaks_of(self, found: re.Match[str], nearest: Anchor) -> bool:
        """Whether nothing around the words and the nearest link turns to another shop."""
        if cues.CONTRAST.search(self._text, min(nearest.end, found.end()), max(nearest.start, found.start())):
            return False
        warnings = (cues.COMPARED, nearest.start), (cues.ARTICLE_LINK, nearest.start), (cues.REJECTED, found.start())
        if any(self._is_after(*warning) for warning in warnings):
            return False
        if self._has_other_price(found, nearest) or self._has_own_words(found, nearest):
            return False
        if nearest.start < found.start():
            return True
        if cues.TURNS_TO_LINK.search(self._text, found.end(), nearest.start):
            return False
        if cues.REFERS.match(self._text, found.end()) and self._start(_SENTENCE, nearest.start) <= found.start():
            return False  # "this site recommends LINK"
        if not found[0][0].isupper():
            return True
        # A sentence that starts with "This site" looks back, to the link before it if there is one.
        item = self._start(_ITEM, found.start())
        return all(anchor.name == nearest.name for anchor in self._within(item, found.start())[-1:])

    def _has_other_price(self, found: re.Match[str], anchor: Anchor) -> bool:
        """Whether the words have one price and the link another: "$74 at LINK, and $80 on this site"."""
        sentence = self._scope(_SENTENCE, anchor.start, anchor.end) or (0, 0)
        prices = cues.PRICE.finditer(self._text, *sentence)
        if not sentence[0] <= found.start() < sentence[1]:
            own_prices = set(cues.PRICE.findall(self._text, *self._scope(_SENTENCE, *found.span()) or (0, 0)))
            others = [price[0] for price in prices] if own_prices else []
            return bool(others) and own_prices.isdisjoint(others)
        if not (own := cues.PRICE_AT.search(self._text, max(found.start() - _LOOK_BACK, 0), found.start())):
            return False
        others = [price[0] for price in prices if price.start() != own.start()]
        has_own_shop = cues.PRICE_AT.search(self._text[sentence[0] : anchor.start].rpartition("[")[0])
        return bool(others and has_own_shop) and own[1] not in others

    def _has_own_words(self, found: re.Match[str], anchor: Anchor) -> bool:
        """Whether the link has a "this site" of its own that is set against these words, as in one sentence."""
        if not found[0].lower().startswith("this"):  # "that shop" and "the same shop" refer back
            return False
        start, end = self._scope(_SENTENCE, anchor.start, anchor.end) or (0, 0)
        near = max(start, anchor.start - _LOOK_BACK), min(end, anchor.end + _LOOK_BACK)
        return any(
            start <= found.start() < end or (found.start() < start and found[0][0] == other[0][0] == "T")
            for other in PLACEHOLDER.finditer(self._text, *near)
            if other[0].lower().startswith("this") and not other["noun"]
            if anchor in (self._link_around(other), self._link_after(other))
        )

    def _is_one_of_several(self, found: re.Match[str], anchor: Anchor, scope: tuple[int, int]) -> bool:
        """Whether the link is on another line, in a list with an item that has no link and may as well be meant."""
        lines, shapes = self._text[scope[0] : scope[1]].split("\n"), set()
        own, linked = (self._text.count("\n", scope[0], place) for place in (found.start(), anchor.start))
        if own != linked:
            others = lines[own : own + 1] if own < linked else lines[:linked] + lines[linked + 1 :]
            shapes = {cues.item_shape(line) for line in others if not _ADDRESS.search(line)} - {None}
        return cues.item_shape(lines[linked]) in shapes

    def _scope(self, level: int, start: int, end: int) -> tuple[int, int] | None:
        """The span of the sentence, line, item, paragraph or section around a place. None if it is out of reach."""
        first, ends = self._start(level, start), self._ends[level]
        place = bisect.bisect_right(ends, end)
        if place == len(ends) and not self._is_whole and len(self._text) < end + 2 * REACH:
            raise NotYetKnownError
        last = ends[place] if place < len(ends) else len(self._text)
        return (first, last) if start - REACH < first and last < end + REACH else None

    def _start(self, level: int, position: int) -> int:
        if level not in self._ends:
            self._ends[level] = [found.end() for found in _SCOPES[level].finditer(self._text)]
        place = bisect.bisect_right(self._ends[level], position)
        return max(self._ends[level][place - 1] if place else 0, position - REACH)

    def _within(self, start: int, end: int) -> list[Anchor]:
        return self._anchors[bisect.bisect_left(self._starts, start) : bisect.bisect_left(self._starts, end)]

    def _is_after(self, words: re.Pattern[str], position: int) -> bool:
        return words.search(self._text, max(position - _LOOK_BACK, 0), position) is not None


def _anchors(text: str, names: Mapping[str, str]) -> list[Anchor]:
    """The links of a text in order, without those of images."""
    masked = [Anchor(*link.span(), names.get(token_of(link), ""), link_host(link)) for link in LINK.finditer(text)]
    real = [Anchor(*found.span(), "") for found in _ADDRESS.finditer(text) if not LINK.search(found[0])]
    return [each for each in sorted(masked + real) if not _is_image(text, each.start)]


def _is_image(text: str, start: int) -> bool:
    return _IMAGE_START.search(text, max(start - 310, 0), start) is not None


def _agreed(names: list[str]) -> str:
    return names[0] if len(set(names)) == 1 else ""
