"""Fills in a title that is cut or empty, with the words of the page's path. The path's shape never shows."""

import re
from itertools import accumulate
from urllib.parse import unquote

from debiasproxy.model.hits import Field, Hit
from debiasproxy.prices.url_patterns import MAX_ADDRESS
from debiasproxy.rules import RuleBook
from debiasproxy.stages.naming.furniture import MAX_TITLE_LENGTH
from debiasproxy.stages.naming.name_matching import is_name
from debiasproxy.stages.naming.site_names import SiteNames, identify
from debiasproxy.stages.naming.words import FUNCTION_WORDS, key_of, words_of

_RULE = "profile: facts (the words of the path)"
_CUT = re.compile(r" ?(?:\.\.\.|…)(?=$| [-–—|·] )")
_BLANK = re.compile(r"\W*+(?:untitled|no title|home|product|(?:https?://|www\.)\S++)?\W*+", re.IGNORECASE)
_PATH = re.compile(r"(?:\w+:)?(?://[^/?#]*)?([^?#]*)")
_FILE_ENDING = re.compile(r"\.[a-z]{1,5}$")
# Two numbers in a row may have been one: "1-7l" for "1.7 l". Gigabytes come whole.
_SPLIT_NUMBER = re.compile(r"(?<![^\W_])\d++(?>[-_]\d++(?!gb)[^\W_]*+)++", re.IGNORECASE)
_POSSESSIVE = re.compile(r"(?<=[a-z]{3})-s(?=-)")
_TOKEN = re.compile(r"[^\s_+-]+")
_WORD = re.compile(r"[^\W\d_]{1,24}(?:'s)?[,،]?|[^\W\d_]{0,4}\d{1,4}[^\W\d_]{0,4}")
_SECTION_WORDS = frozenset(
    words_of("product products detail details item view page index default article content show")
)
_ANCHOR = 12
"""How many of a cut title's last letters the path must have too."""
_LONG_SLUG = 60
"""A site may have cut a slug of this length inside its last word: "again" for "against"."""
_TEXT_READ = 2000
_MOST_WORDS = 20


def complete_title(hit: Hit, book: RuleBook) -> None:
    """Adds what the path says beyond a cut title, or puts the path's subject for a title that says nothing."""
    if not (title := hit.title) or len(title.text) > MAX_TITLE_LENGTH:
        return
    if ("..." in title.text or "…" in title.text) and (cut := _CUT.search(title.text)):
        _continue(title, cut, _slugs(hit), identify(hit.site, book))
    elif title.text.count(" ") < 4:
        identity, words = identify(hit.site, book), words_of(title.text)
        if _BLANK.fullmatch(title.text) or (is_name(words, identity) and _may_go(words, identity)):
            subjects = [" ".join(_subject(slug, identity)) for slug in reversed(_slugs(hit))]
            if subject := max(subjects, key=len, default=""):
                title.set(subject[0].upper() + subject[1:], _RULE)


def _may_go(name: list[str], identity: SiteNames) -> bool:
    """Whether a title that is the site's name is furniture. A hotel's or a place's name is the item."""
    return not identity.is_venue(name) and "".join(name) not in identity.book.places


def _slugs(hit: Hit) -> list[list[str]]:
    """The tokens of each part of the path that has several. "?" stands for one that is in doubt."""
    path = found[1] if (found := _PATH.match(hit.url[:MAX_ADDRESS])) else ""
    slugs = []
    for part in unquote(_FILE_ENDING.sub("", path)).split("/"):
        if len(tokens := _TOKEN.findall(_SPLIT_NUMBER.sub("?", _POSSESSIVE.sub("'s", part)))) > 1:
            if len(part) >= _LONG_SLUG and not _has_word(hit.body, tokens[-1]):
                tokens[-1] = "?"
            slugs.append(tokens)
    return slugs


def _has_word(body: Field | None, word: str) -> bool:
    return body is not None and key_of(word) in words_of(body.text[:_TEXT_READ])


def _continue(title: Field, cut: re.Match[str], slugs: list[list[str]], identity: SiteNames) -> None:
    start = title.text[: cut.start()]
    if len(anchor := key_of(start)[-_ANCHOR:]) < _ANCHOR:
        return
    for slug in slugs:
        keys = list(map(key_of, slug))
        if (position := "".join(keys).find(anchor)) < 0:
            continue
        position += _ANCHOR
        index, end = next((index, end) for index, end in enumerate(accumulate(map(len, keys))) if end >= position)
        rest_of_word = keys[index][len(keys[index]) - (end - position) :]
        if rest_of_word and not (rest_of_word.isalpha() and cut[0][0] != " "):
            return
        words = _plain_words(slug, index + 1, identity)
        long_words = [word for word in start.split() if len(word) > 3]
        if not any(map(str.islower, long_words)):
            words = [word if word in FUNCTION_WORDS else word[0].upper() + word[1:] for word in words]
        if words or rest_of_word:
            title.splice(*cut.span(), " ".join([rest_of_word, *words]), _RULE)
        return


def _subject(slug: list[str], identity: SiteNames) -> list[str]:
    """A slug's words after any leading number or name, if they are enough to say what a page is about."""
    start = next((index for index, token in enumerate(slug) if token.isalpha()), 0)
    words = _plain_words(slug, start + _name_length(slug[start:], identity), identity)
    telling = [word for word in words if word.isalpha() and len(word) > 2 and word.lower() not in _SECTION_WORDS]
    return words if len(telling) > 1 else []


def _plain_words(slug: list[str], start: int, identity: SiteNames) -> list[str]:
    """The words from `start` up to the first identifier, doubtful number or name of the site."""
    words: list[str] = []
    for index, token in enumerate(slug[start : start + _MOST_WORDS], start):
        if not _WORD.fullmatch(token) or _name_length(slug[index:], identity):
            break
        words.append(token)
    # A number at the end is more often the page's than the item's.
    while words and (words[-1].lower() in FUNCTION_WORDS or len(words[-1]) == 1 or _is_serial(words[-1])):
        words.pop()
    return words


def _is_serial(word: str) -> bool:
    return word.isdigit() and not (len(word) == 4 and word.startswith(("19", "20")))


def _name_length(tokens: list[str], identity: SiteNames) -> int:
    """How many of the first tokens spell one of the site's names."""
    spelt = accumulate(map(key_of, tokens[:5]))
    return max((count for count, key in enumerate(spelt, 1) if key in identity.keys), default=0)
