"""One name of a site, and the ways in which a text may write it."""

import re
import unicodedata
from functools import lru_cache
from typing import Final, NamedTuple

from debiasproxy.stages.naming.searchable_text import ACCENTED, SPELT_AMPERSAND, SearchableText
from debiasproxy.stages.naming.words import AFTER_ESCAPE, UNSPACED_SCRIPT, words_of

LATIN: Final = "A-Za-z0-9À-ÖØ-öø-ɏ"
_GAP: Final = rf"(?:{SPELT_AMPERSAND}|[ \u00a0\u00ad.'’:!-]|[.,!] | ?[&+] ?)?"
# UTF-8 read as Windows-1252 starts with what looks like a letter: "Amazonâ€™s".
_MOJIBAKE: Final = "[Â-ï][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ\ufffd]"
_HANGUL: Final = re.compile("[\uac00-\ud7af]")
_LETTER: Final = f"[A-Za-z0-9{ACCENTED}]"
_LONG: Final = 5
"""A name of this many letters is seldom part of another word by chance."""


class SiteName(NamedTuple):
    """One name of a site, with its `key_of` and the rule to cite for it."""

    text: str
    key: str
    rule: str
    is_common: bool = False
    """It is also an ordinary word, so only its context can tell that the site is meant."""
    is_listed: bool = False
    """A rule gives it, rather than a guess."""


def spans_of(name: SiteName, text: SearchableText) -> list[tuple[int, int]]:
    """Where a text writes the name, from left to right. The spans may overlap."""
    pattern = _pattern(name.text, name.is_listed and not name.is_common)
    spans: list[tuple[int, int]] = []
    if name.key.isascii():
        for start in text.starts_of(name.key):
            text.pause()
            if found := pattern.match(text.text, start):
                spans.append(found.span())
    else:
        while found := pattern.search(text.text, spans[-1][0] + 1 if spans else 0):
            spans.append(found.span())
            text.pause()
    return spans


@lru_cache(maxsize=2048)
def _pattern(text: str, may_be_glued: bool) -> re.Pattern[str]:
    words = words_of(text)
    key = "".join(words)
    if key.isascii():
        if len(words) == 1 and text.islower() and len(key) > 3:
            words = list(key)  # a domain does not show where its words end
        return _shape(tuple(map(len, words)), may_be_glued)
    body = " ?".join(map(re.escape, text.split()))
    is_partly_latin = re.search(f"[{LATIN}]", key)
    whole = _whole(f"(?i:{body})", may_be_glued and len(key) >= _LONG) if is_partly_latin else _other_script(body, key)
    return _or_handle(whole, f"(?i:{key})", len(key))


@lru_cache(maxsize=1024)
def _shape(word_lengths: tuple[int, ...], may_be_glued: bool) -> re.Pattern[str]:
    """A pattern for any name with words of these lengths, for a place where the letters are known to be right.

    Many names share it, so a new site compiles nothing.
    """
    length = sum(word_lengths)
    if set(word_lengths) == {1}:
        body = f"{_LETTER}(?:{_GAP}{_LETTER}){{{length - 1}}}"
    else:
        body = _GAP.join(f"{_LETTER}{{{letters}}}" for letters in word_lengths)
    return _or_handle(_whole(body, may_be_glued and length >= _LONG), f"[A-Za-z0-9]{{{length}}}", length)


def _whole(body: str, may_be_glued: bool) -> str:
    start, end = f"(?:(?<![{LATIN}])|{AFTER_ESCAPE})", f"(?:(?![{LATIN}])|(?={_MOJIBAKE}))"
    if may_be_glued:  # text taken from HTML loses spaces: "Sold byAmazonReturns"
        body += "s?"  # and several languages write a possessive with no apostrophe
        start, end = f"(?:{start}|(?<=[a-z0-9])(?=[A-Z]))", f"(?:{end}|(?<=[a-z])(?=[A-Z0-9]))"
    return start + body + end


def _or_handle(whole: str, key: str, length: int) -> re.Pattern[str]:
    """Also matches a social handle, which runs the name together with other words: @AcmeSupport."""
    return re.compile(rf"{whole}|(?<=[@#]){key}\w*" if length >= _LONG else whole)


def _other_script(body: str, key: str) -> str:
    body = re.sub("[اأإآ]", "[اأإآ]", body)
    if UNSPACED_SCRIPT.search(key):
        return body
    if _HANGUL.search(key):
        return rf"(?<!\w){body}"  # particles follow with no space
    if unicodedata.bidirectional(key[0]) in ("AL", "R"):
        return rf"(?:(?<!\w)|(?<=(?<!\w)[وبلفבלמו])){body}(?!\w)"  # one-letter prepositions are joined on
    return rf"(?<!\w)(?i:{body})(?!\w)"
