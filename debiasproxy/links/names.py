"""Puts the names of shops and sites in place of their placeholders, in a whole text or as it streams."""

import re
from collections.abc import Mapping

from debiasproxy.links.passage import REACH, NotYetKnownError, Passage
from debiasproxy.links.placeholders import PLACEHOLDER, UNFINISHED, with_name

_MAX_NAME = 80
_MARKUP = re.compile(r"[\s\x00-\x1f\x7f\\\"`*|<>\[\]{}/\u202a-\u202e\u2066-\u2069]+")
_MAY_DECIDE = re.compile(r"[\n.!?;。！？}/]")
_LONGEST_UNFINISHED = 250


def plain_name(name: str) -> str:
    """A name as mere words. Sites choose their names, which must not end a JSON string, a link or a table's cell."""
    return _MARKUP.sub(" ", name).strip()[:_MAX_NAME]


class Namer:
    """Names the placeholders of one text, whose links are still masked. It may come in pieces that split no link.

    `names` is by token, and must have a piece's tokens before that piece is pushed.
    """

    def __init__(self, names: Mapping[str, str], owner: str = "") -> None:
        self._names, self._owner = names, owner
        self._text = ""
        self._released = 0
        self._waiting_since: int | None = None
        self.unsure: list[str] = []
        """The placeholders that stay as they were."""

    def push(self, piece: str, *, is_last: bool = False) -> str:
        """Returns the text up to the first placeholder whose meaning depends on what is still to come."""
        text = self._text = self._text + piece
        is_unchanged = self._waiting_since is not None and len(text) - self._waiting_since < _LONGEST_UNFINISHED
        if is_unchanged and not is_last and not _MAY_DECIDE.search(piece):
            return ""
        unfinished = UNFINISHED.search(text, max(len(text) - _LONGEST_UNFINISHED, self._released))
        end = unfinished.start() if unfinished and not is_last else len(text)
        pieces: list[str] = []
        position, passage, self._waiting_since = self._released, None, None
        for found in PLACEHOLDER.finditer(text, position):
            if found.end() > end:
                end = min(end, found.start())
                break
            passage = passage or Passage(text, self._names, self._owner, is_whole=is_last)
            try:
                name = passage.name_of(found)
            except NotYetKnownError:
                end, self._waiting_since = found.start(), len(text)
                break
            if name:
                pieces += text[position : found.start()], with_name(found, name)
                position = found.end()
            elif name is not None:
                self.unsure.append(found[0])
        self._forget_before(end)
        return "".join([*pieces, text[position:end]])

    def _forget_before(self, released: int) -> None:
        surplus = max(released - 2 * REACH, 0)
        self._text, self._released = self._text[surplus:], released - surplus
        if self._waiting_since is not None:
            self._waiting_since -= surplus
