"""Tells what a query asks about. Hiding that would make the results meaningless."""

import re
from typing import Final

from debiasproxy.stages.naming.words import words_of
from debiasproxy.text.case import lowered

# An operator or a pasted address chooses sites. It does not ask about them.
_NOT_ASKED: Final = re.compile(r"(?<!\S)(?:\(?-?(?:site|inurl|source):|-|https?://)\S+", re.IGNORECASE)
_MAX_LENGTH: Final = 2000
_MAX_NAME_WORDS: Final = 6


class Query:
    """A search's words, for asking whether they name something. They are read only when first asked about."""

    __slots__ = ("_asked", "_joined", "_word_edges", "_written")

    def __init__(self, text: str) -> None:
        self._written = text
        self._asked: str | None = None
        self._joined = ""
        self._word_edges = {0: 0}
        """How many words lie before each position of `_joined` at which one starts or ends."""

    def asks_about(self, key: str) -> bool:
        """Whether the query has a name or phrase, given by its `key_of`."""
        self._read()
        if key not in self._joined:
            return False
        return not key.isascii() or self._has_phrase(key) or self._has_phrase(key + "s")

    def spells_out(self, domain: str) -> bool:
        """Whether the query has a domain. Some products are named by theirs: "socket.io rooms"."""
        return lowered(domain) in self._read()

    def matches(self, pattern: re.Pattern[str]) -> bool:
        """Whether a pattern is found in what the query asks, in lower case."""
        return pattern.search(self._read()) is not None

    def _has_phrase(self, key: str) -> bool:
        """Whether a few whole words in a row spell it."""
        start = self._joined.find(key)
        while start >= 0:
            first, last = self._word_edges.get(start), self._word_edges.get(start + len(key))
            if first is not None and last is not None and 0 < last - first <= _MAX_NAME_WORDS:
                return True
            start = self._joined.find(key, start + 1)
        return False

    def _read(self) -> str:
        if self._asked is None:
            text = self._written[:_MAX_LENGTH]
            self._asked = lowered(_NOT_ASKED.sub(" ", text) if ":" in text or "-" in text else text)
            words = words_of(self._asked)
            self._joined = "".join(words)
            edge = 0
            for number, word in enumerate(words, 1):
                edge += len(word)
                self._word_edges[edge] = number
        return self._asked
