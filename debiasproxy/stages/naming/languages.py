"""Tells a text's language, and how common a word is in it, from the lists of the wordfreq package.

English has a list of its own, in the rules: wordfreq folds case, so it would count "walmart" as a word.
"""

import bisect
import gzip
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Final

from debiasproxy.model.sites import Site

_COUNTRIES: Final = {
    "ca": "cat", "cs": "cz", "da": "dk", "de": "de at ch", "es": "es mx ar cl pe uy", "fi": "fi", "fr": "fr be ch",
    "hu": "hu", "id": "id", "is": "is", "it": "it", "lt": "lt", "lv": "lv", "nb": "no", "nl": "nl be", "pl": "pl",
    "pt": "pt br", "ro": "ro md", "sh": "hr rs ba", "sk": "sk", "sl": "si", "sv": "se", "tr": "tr", "vi": "vn",
}  # fmt: skip
"""The languages in Latin script, each with the domain suffixes of the countries that speak it."""
_SCRIPTS: Final[dict[str, tuple[str, ...]]] = {
    "ARABIC": ("ar", "fa"), "BENGALI": ("bn",), "CJK": ("zh", "ja"), "CYRILLIC": ("ru", "uk", "bg"),
    "DEVANAGARI": ("hi",), "GREEK": ("el",), "HANGUL": ("ko",), "HEBREW": ("he",), "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",), "TAMIL": ("ta",),
}  # fmt: skip
_WORD: Final = re.compile(r"[^\W\d_]+")
_ENGLISH: Final = re.compile(r" (?:the|and|with|from|your|you|this|that|our) ")
_LIKELY_ENGLISH: Final = re.compile(r"\b(?:at|of|for|it|to|by|is)\b", re.IGNORECASE)
_NEARBY: Final = 120
_TELLING_WORDS: Final = 200
_WORDS_PER_VOTE: Final = 5
"""In any language's prose, at least one word in five is among its commonest. Fewer are there by chance."""


def languages_of_site(site: Site) -> tuple[str, ...]:
    """The languages in Latin script that a host suggests, by its country or by a subdomain such as `fi.`."""
    if site.subdomains and site.subdomains[0] in _COUNTRIES:
        return (site.subdomains[0],)
    return _languages_of_country(site.suffix.rpartition(".")[2])


def languages_of_script(word: str) -> tuple[str, ...]:
    """The languages that a word's first letter suggests. There is none for a Latin letter."""
    return _SCRIPTS.get(unicodedata.name(word[0], " ").partition(" ")[0], ())


def is_english(text: str) -> bool:
    """Whether a text has a small word that only English has."""
    return _ENGLISH.search(text) is not None


def languages_near(text: str, start: int, end: int, likely: tuple[str, ...]) -> tuple[str, ...]:
    """The languages that the words around a place may be in: ("en",), others, or none if they do not tell.

    `likely` are the site's own languages, which hold unless the words speak for another.
    """
    nearby = f"{text[max(start - _NEARBY, 0) : start]} {text[end : end + _NEARBY]}"
    if is_english(nearby) or (not likely and nearby.isascii() and _LIKELY_ENGLISH.search(nearby)):
        return ("en",)
    telling = _telling_words()
    words: list[str] = _WORD.findall(nearby.casefold())
    votes = Counter([language for word in words for language in telling.get(word, ())])
    most = max(votes.values(), default=0)
    if likely and most <= max([votes[language] for language in likely]) + 1:
        return likely
    leaders = tuple([language for language, count in votes.items() if count == most])
    if "en" in leaders:
        return ("en",)
    return leaders if len(leaders) <= 2 and most >= max(2, len(words) / _WORDS_PER_VOTE) else ()


@lru_cache(maxsize=4096)
def zipf(word: str, languages: tuple[str, ...]) -> float:
    """A word's highest Zipf frequency in the languages: 3 is once in a million words, 6 once in a thousand.

    It is 0 for a word rarer than 3.
    """
    highest = 0.0
    for language in languages:
        words, ends = _word_list(language)
        if (position := words.find(f"\n{word.casefold()}\n".encode(errors="replace"))) >= 0:
            highest = max(highest, 9 - bisect.bisect(ends, position) / 100)
    return highest


@lru_cache(maxsize=512)
def _languages_of_country(suffix: str) -> tuple[str, ...]:
    return tuple([language for language, suffixes in _COUNTRIES.items() if suffix in suffixes.split()])


@cache
def _telling_words() -> dict[str, list[str]]:
    """The commonest words of each language in Latin script, with the languages that have them."""
    telling: dict[str, list[str]] = {}
    for language in "en", *_COUNTRIES:
        for word in islice(chain.from_iterable(_bands(language)), _TELLING_WORDS):
            telling.setdefault(word.decode(), []).append(language)
    return telling


@cache
def _word_list(language: str) -> tuple[bytearray, list[int]]:
    """A language's words as one text, which takes a tenth of a set's memory, and where each band ends in it."""
    words, ends = bytearray(b"\n"), []
    for band in _bands(language):
        words += b"\n".join([*band, b""])
        ends.append(len(words) - 1)
    return words, ends


def _bands(language: str) -> Iterator[list[bytes]]:
    """A language's words in bands, each a hundredth of a Zipf unit rarer than the last.

    The file is read as `wordfreq.read_cBpack` documents it. Importing that package would cost a search 15 MB and a
    pause, for tokenisers that are not needed here.
    """
    import msgpack

    package = find_spec("wordfreq")
    if not package or not package.origin:
        raise ModuleNotFoundError("the wordfreq package is not installed", name="wordfreq")
    with gzip.open(Path(package.origin).parent / "data" / f"small_{language}.msgpack.gz") as file:
        unpacker = msgpack.Unpacker(file, read_size=4096, raw=True)
        unpacker.read_array_header()
        unpacker.skip()
        yield from unpacker
