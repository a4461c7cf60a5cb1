"""Splits a text into the words, numbers and marks that the guard compares."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from debiasproxy.prices.numerals import plain_digits
from debiasproxy.rules.loading import word_list
from debiasproxy.stages.naming.words import FUNCTION_WORDS

_MORE_FUNCTION_WORDS = """
    about after all also am any been before being both could did each every had he her here him his i just ll m may me
    might more most much must my off only other out over own per re she should so some such their them then there these
    they those through too under up us ve very were while whose would
"""
_FUNCTION_WORDS = FUNCTION_WORDS.union(_MORE_FUNCTION_WORDS.split())
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Japanese, Chinese and Korean, in which each character is taken for a word."""
_TOKEN = re.compile(
    rf"""(?:(?<![^\s(])-(?=\d)|(?<![\w.])\.(?=\d))?\d+(?:[.,']\d+)*
    | [{_UNSPACED}] | (?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u064b-\u0655\u0900-\u0963\u0980-\u0dff])+ | \n | \S""",
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans("’‘“”″−–‑", '\'\'"""---')
_DOTTED = re.compile(r"\b(?:[A-Za-z]\.){2,}")
_CONTRACTION = re.compile(r"(?:\b(?:ca|wo|sha|ai))?n't\b|(?<=\bcan)not\b", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ies|es|(?<!s)s|ing|ed|e|y|(?<=a)ns?)$")
_MONTHS_AND_DAYS = """
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
_SHORT_FORMS = {name: name[:3] for name in _MONTHS_AND_DAYS.split()} | {"sept": "sep"}


class Token(NamedTuple):
    text: str
    lower: str
    stem: str
    """What a word has in common with its other cases and forms."""
    is_attached: bool
    """Whether it follows the token before it with no space."""
    is_number: bool
    is_word: bool
    is_content_word: bool


class Tokens(list[Token]):
    """A text's tokens. Mere spelling is evened out: "U.S." is "US", and "isn't" is "is not"."""

    def __init__(self, text: str) -> None:
        text = plain_digits(unicodedata.normalize("NFKC", re.sub("[™®©]", " ", text).translate(_TYPOGRAPHY)))
        text = _CONTRACTION.sub(" not", _DOTTED.sub(lambda found: found[0].replace(".", ""), text))
        super().__init__(
            _token(found[0], bool(text[found.start() - 1 : found.start()].strip())) for found in _TOKEN.finditer(text)
        )
        self.stems = {token.stem for token in self if token.is_word}

    def at(self, index: int) -> Token:
        """Returns the token at an index, or a line break if that is outside the text."""
        return self[index] if 0 <= index < len(self) else _token("\n", False)


@lru_cache(maxsize=4096)
def _token(text: str, is_attached: bool) -> Token:
    lower, is_word = text.lower(), text[0].isalpha()
    is_content_word = is_word and lower not in _FUNCTION_WORDS
    return Token(text, lower, _stem(text), is_attached, text[-1].isdecimal(), is_word, is_content_word)


def is_ordinary(word: str) -> bool:
    """Tells whether a word in small letters is English, and no name. The masker's list lacks too many for this job."""
    return word in word_list("english-dictionary")


def _stem(word: str) -> str:
    word = word.casefold()
    if word[0] < "\u0250":  # Latin, whose accents come and go
        word = anyascii(word)
    return _SHORT_FORMS.get(word) or _ENDING.sub("", word)
