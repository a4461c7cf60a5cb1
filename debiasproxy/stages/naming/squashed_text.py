"""Finding where a text spells a name, whatever its case, accents and spacing, at the speed of a substring search."""

import re
from collections.abc import Iterator

from debiasproxy.stages.naming.words import key_of

SPELT_AMPERSAND = " &amp; "
_BASES = {
    letter: base for letter in map(chr, range(0xC0, 0x180)) if len(base := key_of(letter)) == 1 and base.isascii()
} | {"ı": "i"}
ACCENTED = "".join(_BASES)
_ACCENTED = re.compile(f"[{ACCENTED}]")
_ASCII = bytes(range(128))
_ANY_LETTER = re.compile(r"\w")
_LOWER = bytes(range(256)).lower()
_NOT_LETTERS = bytes(code for code in range(256) if not bytes([code]).isalnum())
_BLANKED = bytes.maketrans(_NOT_LETTERS, b" " * len(_NOT_LETTERS))


class SquashedText:
    """A text's Latin letters and digits, run together as `key_of` would."""

    __slots__ = ("_foreign", "_plain", "_rest", "has_others", "joined")

    def __init__(self, text: str) -> None:
        # Each change keeps the length, so that positions carry over.
        if "&" in text:
            text = text.replace(SPELT_AMPERSAND, " " * len(SPELT_AMPERSAND))
        encoded = text.encode("utf-8", "replace")
        self.has_others = False
        """Whether it has any letter beyond ASCII. Most texts that are not ASCII have only dashes and quotes."""
        if len(encoded) > len(text) and _ANY_LETTER.search(rest := _beyond_ascii(encoded)):
            self.has_others, self._rest = True, rest
            self._foreign: str | None = None
            for letter in set(_ACCENTED.findall(rest)):
                text = text.replace(letter, _BASES[letter])
            encoded = text.encode("utf-8", "replace")
        self._plain = text
        self.joined = encoded.translate(_LOWER, _NOT_LETTERS).decode()

    def may_have_foreign(self, key: str) -> bool:
        """For a key that is not all ASCII, in a text that `has_others`."""
        if self._foreign is None:
            self._foreign = _beyond_ascii(key_of(self._rest).encode())
        return _beyond_ascii(key.encode()) in self._foreign

    def starts_of(self, key: str) -> Iterator[int]:
        """Each position in the text from which its letters spell `key`."""
        blanked = self._plain.encode("ascii", "replace").translate(_BLANKED)
        position = letters_passed = 0
        index = self.joined.find(key)
        while index >= 0:
            missing = index + 1 - letters_passed
            while missing:  # step over as many characters as letters are missing; the blanks among them did not count
                position, missing = position + missing, blanked.count(b" ", position, position + missing)
            yield position - 1
            letters_passed, index = index + 1, self.joined.find(key, index + 1)


def _beyond_ascii(encoded: bytes) -> str:
    return encoded.translate(None, _ASCII).decode()
