"""Compares words regardless of case, accents, spacing and script."""

import re
import unicodedata
from functools import lru_cache
from typing import Final

from anyascii import anyascii

from debiasproxy.text.case import lowered

_FUNCTION_WORDS: Final = """
    a an and are as at be but by can de del der des di die do does du el for from has have how if in into is it its
    la le not of on or our s than that the this to und vs was we what when where which who why will with you your
"""
FUNCTION_WORDS: Final = frozenset(_FUNCTION_WORDS.split())
AFTER_ESCAPE: Final = r"(?<=\\[nrt])"
"""Text may be JSON, in which a word can start right after the letter of a line break."""
NOT_AN_ESCAPE: Final = r"(?!(?<=\\)[nrt])"
SHOP_AT: Final = r"\b(?:Shop|Buy|Order|Find|Discover|Browse|Explore)\b[^.!?\n]{0,80}? (?:on|at|from) "
"""The start of a sentence that sends the reader to a shop."""
_MARKS: Final = re.compile("[\u0300-\u036f\u064b-\u0655]")
UNSPACED_SCRIPT: Final = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_OTHER_SCRIPT: Final = re.compile("[\u0370-\u1dff\u3040-\ud7af]")
# To `re`, the vowel signs of Indian scripts and of Thai are no part of a word.
_WORD: Final = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+(?:[\u0900-\u0963\u0981-\u0e3a\u0e47-\u0e4e]+[^\W_a-z0-9]*)*")
_SENTENCE_START: Final = re.compile(r"(?:\A|\n|[.!?]\s)[\s#*>\"“\[-]*\Z")
_SPACED: Final = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()
# Consonants that transliteration confuses share a class. Vowels and glides are dropped.
_SOUNDS: Final = str.maketrans("cqgzjxdbfvl", "kkkssstpppr", "aeiouhwy'`")


def words_of(text: str) -> list[str]:
    """Lower-case words without accents. Latin is split from other scripts, which often join it with no space."""
    if text.isascii():
        if text.isalnum():
            return [text.lower()]
        return text.encode().translate(_SPACED).decode().split()
    text = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(lowered(text))


def key_of(text: str) -> str:
    """The words run together, which is what "B&H Photo" and "bhphoto" have in common."""
    return "".join(words_of(text))


def is_latin(text: str) -> bool:
    """Whether a text has no letter of another script."""
    return text.isascii() or _OTHER_SCRIPT.search(text) is None


@lru_cache(maxsize=512)
def sound_of(text: str) -> str:
    """A consonant skeleton that a name keeps in another script: `msn` for both "Amazon" and "アマゾン"."""
    return re.sub(r"(.)\1+", r"\1", key_of(anyascii(text)).translate(_SOUNDS))


def starts_sentence(text: str, position: int) -> bool:
    if position and text[position - 1] == " " and text[position - 2 : position - 1].isalnum():
        return False
    return _SENTENCE_START.search(text, max(position - 24, 0), position) is not None
