"""What a query asks about. Hiding that would make the results meaningless."""

import re
from functools import cached_property

from debiasproxy.stages.naming.words import words_of

# An operator or a pasted address chooses sites. It does not ask about them.
_NOT_ASKED = re.compile(r"(?<!\S)(?:\(?-?(?:site|inurl|source):|-|https?://)\S+", re.IGNORECASE)
_MAX_LENGTH = 2000
_MAX_NAME_WORDS = 6


class Query:
    def __init__(self, text: str) -> None:
        self._text = _NOT_ASKED.sub(" ", text[:_MAX_LENGTH]).lower()
        self._words = words_of(self._text)

    def asks_about(self, key: str) -> bool:
        if not key.isascii():
            return key in "".join(self._words)
        return key in self._phrases or key + "s" in self._phrases

    def spells_out(self, domain: str) -> bool:
        """Some products are named by their domain: "socket.io rooms"."""
        return domain.lower() in self._text

    @cached_property
    def _phrases(self) -> set[str]:
        starts = range(len(self._words))
        return {"".join(self._words[start : start + n + 1]) for start in starts for n in range(_MAX_NAME_WORDS)}
