"""Finds where a text spells a name, whatever its case, accents and spacing, at the speed of a substring search."""

import re
from typing import Final

from debiasproxy.stages.naming.words import key_of
from debiasproxy.text.case import lowered
from debiasproxy.text.long_scan import STEP, let_threads_run

SPELT_AMPERSAND: Final = " &amp; "
_BASES: Final = {
    letter: base for letter in map(chr, range(0xC0, 0x180)) if len(base := key_of(letter)) == 1 and base.isascii()
} | {"ı": "i"}
ACCENTED: Final = "".join(_BASES)
_ACCENTED: Final = re.compile(f"[{ACCENTED}]")
_ASCII: Final = bytes(range(128))
_ANY_LETTER: Final = re.compile(r"\w")
_LOWER: Final = bytes(range(256)).lower()
_NOT_LETTERS: Final = bytes(code for code in range(256) if not bytes([code]).isalnum())
_BLANKED: Final = bytes.maketrans(_NOT_LETTERS, b" " * len(_NOT_LETTERS))


class SearchableText:
    """A text in lower case, and with its Latin letters and digits run together as `key_of` would.

    Most texts have only dashes and quotes beyond ASCII. They are handled as bytes, which is several times quicker.
    """

    def __init__(self, text: str) -> None:
        self.text = self._plain = text
        self._encoded = encoded = text.encode("utf-8", "replace")
        self._rest = rest = _beyond_ascii(encoded) if len(encoded) > len(text) else ""
        self.pause()
        self.lower = encoded.lower().decode() if rest and lowered(rest) == rest else lowered(text)
        self.has_other_letters = bool(rest) and _ANY_LETTER.search(rest) is not None
        self._latin_letters: str | None = None
        self._other_letters: str | None = None

    def pause(self) -> None:
        """Lets other threads run if the text is long. A loop over a text's mentions calls it."""
        if len(self.text) > STEP:
            let_threads_run()

    def updated(self, text: str) -> "SearchableText":
        """The same for a text that may have been edited since."""
        return self if text == self.text else SearchableText(text)

    def may_spell(self, key: str) -> bool:
        self.pause()
        if key.isascii():
            return key in self.squashed()
        if not self.has_other_letters:
            return False
        if self._other_letters is None:
            self._other_letters = _beyond_ascii(key_of(self._rest).encode())
        return _beyond_ascii(key.encode()) in self._other_letters

    def starts_of(self, key: str) -> list[int]:
        """Each position in the text from which its letters spell an ASCII key."""
        squashed = self.squashed()
        blanked = self._plain.encode("ascii", "replace").translate(_BLANKED)
        starts = []
        position = letters_passed = 0
        index = squashed.find(key)
        while index >= 0:
            missing = index + 1 - letters_passed
            while missing:  # step over as many characters as letters are missing; the blanks among them did not count
                position, missing = position + missing, blanked.count(b" ", position, position + missing)
            starts.append(position - 1)
            self.pause()
            letters_passed, index = index + 1, squashed.find(key, index + 1)
        return starts

    def squashed(self) -> str:
        """The Latin letters and digits, in lower case and without accents."""
        if self._latin_letters is None:
            # Each change keeps the length, so that positions carry over.
            if "&" in self._plain:
                self._plain = self._plain.replace(SPELT_AMPERSAND, " " * len(SPELT_AMPERSAND))
            if self.has_other_letters:
                for letter in set(_ACCENTED.findall(self._rest)):
                    self._plain = self._plain.replace(letter, _BASES[letter])
                    self.pause()
            encoded = self._encoded if self._plain is self.text else self._plain.encode("utf-8", "replace")
            self._latin_letters = encoded.translate(_LOWER, _NOT_LETTERS).decode()
        return self._latin_letters


def _beyond_ascii(encoded: bytes) -> str:
    return encoded.translate(None, _ASCII).decode()
