"""Finds how a text writes a name whose domain has to spell its letters out: "Müller" for mueller.de."""

import re
from functools import lru_cache
from typing import Final

_SPELLINGS: Final = {"ue": "ü", "oe": "öøœ", "ae": "äæ", "aa": "å", "ss": "ß"}
_SPELT_OUT: Final = re.compile("|".join(_SPELLINGS))
# Unicode takes these for letters of their own, not accented ones. Nearly any label has an "o", so the country decides.
_STROKES: Final = {"da": ("o", "ø"), "nb": ("o", "ø"), "pl": ("l", "ł"), "sh": ("d", "đ"), "vi": ("d", "đ")}


def letters_behind(label: str, languages: tuple[str, ...]) -> str:
    """The letters, in both cases, that a domain's label may have spelt in another way."""
    if not languages and not _SPELT_OUT.search(label):
        return ""
    letters = "".join([_SPELLINGS[pair] for pair in _SPELT_OUT.findall(label)])
    for language in languages:
        if language in _STROKES and _STROKES[language][0] in label:
            letters += _STROKES[language][1]
    return letters + letters.replace("ß", "").upper()


def native_spellings(text: str, label: str, letters: str) -> list[re.Match[str]]:
    """Where a text writes the label with any of those letters. The group `suffix` is set where it is a domain."""
    for letter in letters:
        if letter in text:
            return [found for found in _pattern(label).finditer(text) if not found[0].isascii()]
    return []


@lru_cache(maxsize=256)
def _pattern(label: str) -> re.Pattern[str]:
    strokes = dict(_STROKES.values())
    pieces: list[str] = re.findall(f"{_SPELT_OUT.pattern}|.", label)
    options = [f"(?:{re.escape(piece)}|[{_SPELLINGS.get(piece) or strokes.get(piece, piece)}])" for piece in pieces]
    return re.compile(
        rf"(?<!\w)(?P<name>{'[ -]?'.join(options)})(?P<suffix>\.(?-i:[a-z]{{2,3}}))?(?!\w)", re.IGNORECASE
    )
