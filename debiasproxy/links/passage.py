"""Tells which link a placeholder means, from the links near it and from the layout of the text."""

import bisect
import re
from collections.abc import Mapping
from typing import NamedTuple

from debiasproxy.links.placeholders import PLACEHOLDER
from debiasproxy.links.tokens import LINK, link_host, token_of
from debiasproxy.model.sites import is_loopback

REACH = 3000
"""How many characters before and after a placeholder can decide what it means."""

_ADDRESS = re.compile(r"https?:\\?/\\?/[^\s<>()\[\]\"]++", re.IGNORECASE)
_IMAGE_START = re.compile(r"(?:!\[[^\[\]]{0,300}\]\(|\bsrc=\\?[\"'])\Z")
_REST_OF_LINK_TEXT = re.compile(r"[^\[\]\n]{0,200}\]\(<?")
_START_OF_LINK_TEXT = re.compile(r"/?(?:\?[^\s\"'|<>]{0,200})?(?:\\?[\"'][^<>]{0,200}>|\|(?! ))[^<>\n]{0,200}")
_BEFORE_ITS_LINK = re.compile(
    r"[*_]{0,2}(?:[ ]?[:(<–—-]|,?[ ](?:at(?: this (?:address|link|URL):?)?|here:?))?"
    r"[*_]{0,2}\s{0,4}[(<]?(?:\[[^\[\]\n]{0,80}\]\()?"
)
_COMPARED = re.compile(r"\b(?:than|unlike|versus|vs\.?|instead of|compared (?:to|with))(?: \w{2,4})? \Z", re.IGNORECASE)
_A_PLACE = re.compile(
    r"\b(?:built|stood|stands?|founded|erected|located|situated|constructed|occupie[sd]|excavated)\b[^.!?\n]{0,30}\Z"
)
_CONTRAST = re.compile(
    r"\b(?:another|other|others|otherwise|second|third|alternative(?:ly)?|elsewhere|whereas|while|instead|different)\b",
    re.IGNORECASE,
)

# Where each scope ends, from the narrowest to the widest. An object of JSON is a section.
_SECTION_END = r"""\n(?=\#{1,6}[ ]|---|\*\*[^\n*]{1,120}\*\*:?[ ]*\r?\n) | \{(?=\s*\\*") | \}(?=\s*[,\]}])"""
_PARAGRAPH_END = rf"{_SECTION_END} | \n[ \t\r]*\n(?=\S)"
_ITEM_END = rf"{_PARAGRAPH_END} | \n(?=[-*•+][ ]|\**\d{{1,3}}[.)][ ]|\|)"
_LINE_END = rf"{_SECTION_END} | \n | \\n"
_SENTENCE_END = rf"{_LINE_END} | [.!?;](?=\s) | [。！？]"
_SCOPES = [re.compile(end, re.VERBOSE) for end in (_SENTENCE_END, _LINE_END, _ITEM_END, _PARAGRAPH_END, _SECTION_END)]
_SENTENCE, _ITEM = 0, 2
_LIST_ITEM = re.compile(r"\s*(?:[-*•+] |\**\d{1,3}[.)] |\|)")
_PROPERTY = re.compile(
    r"\s*[-*•+] \**(?:seller|shop|store|site|source|retailer|sold|where|buy|order|book|price|shipping|delivery|returns"
    r"|why|note|this)\b",
    re.IGNORECASE,
)
"""A bullet that describes the item above it, as against one that is an item of its own."""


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
            is_proxys = around and (found["host"].lower() == around.host or is_loopback(found["host"]))
            is_link = any(anchor.name for anchor in self._within(*found.span()))
            return around.name if around and around.host and is_proxys and not is_link else None
        if found["noun"] or found["ordinary"]:  # no placeholder, unless the words are a link's own
            own = around or self._link_after(found)
            return (own.name or None) if own else None
        if found["indefinite"] and self._text.startswith(" of ", found.end()):  # "a source of vitamin C"
            return None
        if around or found["indefinite"]:
            return around.name if around else ""
        if self._is_after(_A_PLACE, found):
            return None
        if found["key"]:
            return self._name_in_scope(found) or None
        if following := self._link_after(found):
            return following.name
        if found["translated"] or found["unspaced"]:  # the words that would warn of another shop are known in English
            return "" if self._anchors else self._owner
        if found["number"]:
            return self._name_of_number(found)
        return "" if self._is_after(_COMPARED, found) else self._name_in_scope(found)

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

    def _link_after(self, found: re.Match[str]) -> Anchor | None:
        """The link that comes straight after the words. In "cheaper than source 1: LINK", it is another's."""
        place = bisect.bisect_left(self._starts, found.end())
        for anchor in self._anchors[place : place + 1]:
            if _BEFORE_ITS_LINK.fullmatch(self._text, found.end(), anchor.start):
                return None if self._is_after(_COMPARED, found) else anchor
        if place == len(self._anchors):
            self._scope(_SENTENCE, found.end(), found.end() + 20)  # which waits until no link can follow
        return None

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
            return self._link_around(found) or self._link_after(found)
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
                return _agreed([self._owner, *(anchor.name for anchor in anchors)])
            if anchors:
                return _agreed([anchor.name for anchor in anchors]) if self._speaks_of(found, anchors) else ""
            if level == _ITEM and _LIST_ITEM.match(self._text, scope[0]) and not _PROPERTY.match(self._text, scope[0]):
                return ""  # the other items' links are not this one's
        return ""

    def _speaks_of(self, found: re.Match[str], anchors: list[Anchor]) -> bool:
        """Whether nothing between the words and the nearest link turns to another shop."""
        nearest = min(anchors, key=lambda anchor: abs(anchor.start - found.start()))
        if _CONTRAST.search(self._text, min(nearest.end, found.end()), max(nearest.start, found.start())):
            return False
        if nearest.start < found.start() or not found[0][0].isupper():
            return True
        # "This site recommends LINK" looks back, to the link before it if there is one.
        item = self._start(_ITEM, found.start())
        return all(anchor.name == nearest.name for anchor in self._within(item, found.start())[-1:])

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

    def _is_after(self, words: re.Pattern[str], found: re.Match[str]) -> bool:
        return words.search(self._text, max(found.start() - 60, 0), found.start()) is not None


def _anchors(text: str, names: Mapping[str, str]) -> list[Anchor]:
    """The links of a text in order, without those of images."""
    masked = [Anchor(*link.span(), names.get(token_of(link), ""), link_host(link)) for link in LINK.finditer(text)]
    real = [Anchor(*found.span(), "") for found in _ADDRESS.finditer(text) if not LINK.search(found[0])]
    return [each for each in sorted(masked + real) if not _is_image(text, each.start)]


def _is_image(text: str, start: int) -> bool:
    return _IMAGE_START.search(text, max(start - 310, 0), start) is not None


def _agreed(names: list[str]) -> str:
    return names[0] if len(set(names)) == 1 else ""
