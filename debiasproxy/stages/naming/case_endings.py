"""Finds a site's name where a language has given it a case ending: "na Heurece", "Gigantista", "из Википедии"."""

import re
from functools import lru_cache
from typing import Final

from debiasproxy.stages.naming.languages import languages_near, languages_of_script, zipf
from debiasproxy.stages.naming.name import SiteName
from debiasproxy.stages.naming.searchable_text import SearchableText
from debiasproxy.stages.naming.words import key_of, starts_sentence

_WEST_SLAVIC: Final = "a e i u y em om ou ovi owi ie ii iu ia"
_NORDIC: Final = "s"
_WRITTEN_ENDINGS: Final = {
    "cs": _WEST_SLAVIC, "sk": _WEST_SLAVIC, "pl": _WEST_SLAVIC, "sh": "a e i u om em ju ja", "sl": "a e i o u om em ju",
    "da": _NORDIC, "de": _NORDIC, "nb": _NORDIC, "sv": _NORDIC,
    "fi": "n a ta ssa sta lla lta lle ksi an en in on un hin seen issa ista illa ilta ille ia",
    "hu": "t n on en ot et at ban ben ba be bol nal nel nak nek hoz hez tol rol ra re val vel ert ig os",
    "lt": "o os ai oje e ui a u je", "lv": "a as am ai u os", "ro": "ul ului ei",
    "tr": "da de ta te dan den tan ten un in nun nin a e ya ye u i yu yi la le daki deki",
    "ru": "а е и у ы ю я ом ем ой ей ою ью", "uk": "а е и і ї у ю я ом ем ою ею єю ові", "el": "ς ας ου ης",
}  # fmt: skip
_ENDINGS: Final = {language: frozenset(map(key_of, each.split())) for language, each in _WRITTEN_ENDINGS.items()}
_LONG_ENDINGS: Final = frozenset([ending for each in _ENDINGS.values() for ending in each if len(ending) > 2])
"""These tell a case ending even where the language is not known."""
_LAST_CYRILLIC: Final = "\u052f"
_VOWELS: Final = "aeiouyаеиоуыяіьαηο"
# What the last consonants of a stem may turn into before an ending.
_ALTERNATIONS: Final = (
    ("kk", "k"), ("pp", "p"), ("tt", "t"), ("nt", "nn"), ("lt", "ll"), ("rt", "rr"), ("nk", "ng"), ("ek", "k"),
    ("k", "c"), ("g", "z"), ("h", "z"), ("t", "c"), ("t", "d"), ("d", "dz"), ("r", "rz"), ("к", "ц"), ("г", "з"),
)  # fmt: skip
_WORD: Final = r"(?P<word>[^\W\d_]{1,40}+)(?:(?P<mark>[-'’:])(?P<ending>[^\W\d_]{1,5}+))?(?!\w)"
_WORD_HERE: Final = re.compile(rf"(?<!\w){_WORD}")


def inflected_spans(name: SiteName, text: SearchableText, likely: tuple[str, ...]) -> list[tuple[int, int]]:
    """Where a text has the name with an ending of the text's language. `likely` are the site's languages."""
    root, stems = _stems(name.key)
    if len(root) < 3 or root[0] > _LAST_CYRILLIC or not text.may_spell(root):
        return []
    written = text.text
    if root.isascii():
        words = [_WORD_HERE.match(written, start) for start in text.starts_of(root)]
    else:
        words = list(_words_from(name.text[:2]).finditer(written)) if name.text[0].isupper() else []
    spans: list[tuple[int, int]] = []
    for found in words:
        if found and (endings := _endings_in(found, name, stems)):
            script = languages_of_script(found[0])
            languages = script or languages_near(written, found.start(), found.end(), likely)
            known = [_ENDINGS.get(language, frozenset()) for language in languages] if languages else [_LONG_ENDINGS]
            if any(ending in each for each in known for ending in endings) and not _is_word(found, name, languages):
                spans.append(found.span())
    return spans


def _endings_in(found: re.Match[str], name: SiteName, stems: tuple[str, ...]) -> list[str]:
    """What may be the ending, if the word is the name with one."""
    key = key_of(found["word"])
    if found["mark"]:  # "eMAG-on", "Trendyol'da"
        return [key_of(found["ending"])] if key == name.key else []
    return [key[len(stem) :] for stem in stems if key.startswith(stem)] if key != name.key else []


def _is_word(found: re.Match[str], name: SiteName, languages: tuple[str, ...]) -> bool:
    """Whether it is rather an everyday word: one with no capital to mark it as a name, which the language has."""
    if found[0].islower() and name.is_listed and not name.key.isascii():
        return name.is_common
    if found[0].islower() or found[0].isupper():
        return name.is_common or zipf(found["word"], languages) > 0 or len(name.key) < 5
    return starts_sentence(found.string, found.start()) and not found["mark"] and zipf(found[0], languages) >= 4.5


@lru_cache(maxsize=1024)
def _stems(key: str) -> tuple[str, tuple[str, ...]]:
    """The letters that every form of a name starts with, and the stems that take its endings."""
    vowel = key[-1:] if key[-1:] in _VOWELS else ""
    base = root = key.removesuffix(vowel)
    stems = [key, base]
    for old, new in _ALTERNATIONS:
        if base.endswith(old) and len(base) - len(old) >= 3:
            changed = base.removesuffix(old) + new
            stems += [changed, changed + vowel]
            root = root[: len(base) - len(old)]
    return root, tuple(dict.fromkeys(stems))


@lru_cache(maxsize=256)
def _words_from(opening: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?=(?i:{re.escape(opening)})){_WORD}")
