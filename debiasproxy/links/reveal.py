"""Replaces the masked links in a text with their real addresses."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from debiasproxy.links.tokens import (
    LINK_AND_QUERY,
    MAX_LINK_LENGTH,
    TOKEN_LENGTH,
    is_proxy_host,
    link_host,
    may_hold_link,
    token_of,
    with_query,
)
from debiasproxy.model.sites import host_of, is_within, site_of

_CONTEXT_LENGTH = 4096
_MAX_JSON_DEPTH = 4
_JSON_STRING_START = re.compile(r'(?:^|[\[{:,])\s*"$')
_FITS_MARKDOWN = re.compile(r"(?>[^ ()]++|\([^ ()]*+\))*+")
_UNESCAPED_QUOTE = re.compile(r'\\.|(")')
_ESCAPE = re.compile(r"\\(.)")
_LINK_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:/\\._~%[]-?=&+"


class RevealedLink(BaseModel):
    """A masked link's token, with its real URL and that URL's domain."""

    token: str
    url: str
    site: str
    name: str = ""
    """The site as people write it, or an offer's seller. It is empty for a redirect whose shop is not known."""


class Revealed(BaseModel):
    """The answer of POST /v1/reveal."""

    text: str = ""
    data: Any = None
    """The revealed value, if structured data was given in place of a text."""
    links: list[RevealedLink]
    """Each link that was restored, once, in order of appearance."""
    unresolved: list[str]
    """The tokens that are unknown, expired or damaged. Their links stay in `text` as they were."""
    unsure: list[str] = Field(default_factory=list)
    """With `names`, each placeholder that stays as it was, because the answer does not show which shop it means."""


def reveal_text(text: str, urls: Mapping[str, str], public_url: str = "", before: str = "") -> Revealed:
    """Restore the links whose tokens are in `urls`. `before` is what precedes `text`, where it is part of a stream.

    It is one pass, so a restored URL that itself looks like a masked link is left alone.
    """
    whole, position = before + text, len(before)
    pieces: list[str] = []
    links: dict[str, RevealedLink] = {}
    unresolved: dict[str, None] = {}
    for link in LINK_AND_QUERY.finditer(whole, position) if may_hold_link(text) else ():
        token = token_of(link)
        if (url := urls.get(token)) is not None:
            start = link.start() + _ends_an_escape(whole, link.start())
            pieces += whole[position:start], _fitted(with_query(url, link), whole, start)
            position = link.end()
            if token not in links:
                links[token] = RevealedLink(token=token, url=url, site=domain_of(url))
        elif _was_meant_as_link(token, link_host(link), public_url):
            unresolved[token] = None
    pieces.append(whole[position:])
    return Revealed(text="".join(pieces), links=list(links.values()), unresolved=list(unresolved))


def domain_of(url: str) -> str:
    return site_of(host_of(url)).domain


def _ends_an_escape(text: str, position: int) -> bool:
    """Whether the backslash at a link's start is the second of a pair, and not the escape of its slash."""
    if text[position] != "\\":
        return False
    before = text[max(position - _CONTEXT_LENGTH, 0) : position]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1


def _was_meant_as_link(token: str, host: str, public_url: str) -> bool:
    if is_proxy_host(host, public_url):
        return True
    if is_within(host, "reddit.com"):  # /r/learnprogramming has the very shape of a token
        return False
    return len(token) == TOKEN_LENGTH or (abs(len(token) - TOKEN_LENGTH) <= 3 and not token.isalpha())


def _fitted(url: str, text: str, position: int) -> str:
    """The URL, quoted if it would otherwise end the Markdown link or JSON string that it stands in."""
    if text.endswith("](", 0, position) and not _FITS_MARKDOWN.fullmatch(url):
        url = "<" + url.replace("<", "%3C").replace(">", "%3E") + ">"
    if json.dumps(url, ensure_ascii=False)[1:-1] == url:
        return url
    line: str | None = text[max(position - _CONTEXT_LENGTH, 0) : position].rpartition("\n")[2]
    for _ in range(_MAX_JSON_DEPTH):  # a JSON string may itself hold JSON, as a tool call's arguments do
        if (line := _open_json_string(line or "")) is not None:
            url = json.dumps(url, ensure_ascii=False)[1:-1]
    return url


def _open_json_string(line: str) -> str | None:
    """What a line has of the JSON string in which it ends, unescaped. None if it ends in none."""
    quotes = [found.end() for found in _UNESCAPED_QUOTE.finditer(line) if found[1]]
    if len(quotes) % 2 == 0 or not _JSON_STRING_START.search(line[: quotes[-1]][-64:]):
        return None
    return _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], line[quotes[-1] :]).rpartition("\n")[2]


class StreamBuffer:
    """Re-cuts a stream of chunks so that no link straddles two pieces."""

    def __init__(self) -> None:
        self._released = ""
        self._waiting = ""

    def push(self, chunk: str) -> tuple[str, str]:
        """Returns (before, piece): the text that is safe to reveal now, and what came just before it."""
        self._waiting += chunk
        cut = len(self._waiting.rstrip(_LINK_CHARACTERS))
        if len(self._waiting) - cut > 2 * MAX_LINK_LENGTH:
            start, text = len(self._released), self._released + self._waiting
            cut = _harmless_cut(text, start, len(text) - MAX_LINK_LENGTH) - start
        return self._release(cut)

    def finish(self) -> tuple[str, str]:
        return self._release(len(self._waiting))

    def _release(self, length: int) -> tuple[str, str]:
        before, piece, self._waiting = self._released, self._waiting[:length], self._waiting[length:]
        self._released = (before + piece)[-_CONTEXT_LENGTH:]
        return before, piece


def _harmless_cut(text: str, start: int, cut: int) -> int:
    """A place at or before `cut` to end a piece, such that no link is split, lengthened or made up by ending there."""
    links = [link.span() for link in LINK_AND_QUERY.finditer(text, start)]
    while True:
        cut = next((first for first, end in links if first < cut < end), cut)
        real = {first: end for first, end in links if first < cut}
        in_piece = LINK_AND_QUERY.finditer(text, start, cut)
        odd = next((each for each in in_piece if real.get(each.start()) != each.end()), None)
        if not odd:
            return cut
        cut = min(real.get(odd.start(), odd.start("token")), cut - 1)
