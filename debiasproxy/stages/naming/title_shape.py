"""Judges by a title's shape whether its end is the site's name, where the domain does not spell that name."""

import re
from typing import Final

from debiasproxy.stages.naming.languages import languages_of_script, zipf
from debiasproxy.stages.naming.name_matching import is_filler, outlet_word
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import UNSPACED_SCRIPT, is_latin, key_of, words_of

_MAX_WORDS: Final = 4
_MAX_UNSPACED: Final = 12
_NOT_IN_A_NAME: Final = re.compile(r"[\d?？!！,，、…()（）]|\.\.")
_BARS: Final = re.compile("[|｜¦│_]")
_AS_A_SOURCE: Final = r"(?:©|来源[:：]|出典[:：]|출처 ?:|返回|据) ?{0}|{0} ?(?:报道|记者|讯|編集部|기자)"
_FREQUENT: Final = 4.0


def has_shape_of_name(title: str, separator: str, part: str, body: str, site_names: SiteNames, query: Query) -> bool:
    """Whether a title's last part is a name, by its separator, its last word and the hit's text."""
    is_barred = _BARS.search(separator) is not None
    if is_latin(part):  # after a dash, or with no such word, it may as well be the item's brand
        words = words_of(part) if is_barred and not site_names.has_rules else []
        is_outlet = len(words) > 1 and words[-1] in site_names.book.outlet_words
        return is_outlet and _may_be_name(title, part, site_names, query) and not _is_everyday(part, site_names)
    if not _may_be_name(title, part, site_names, query):
        return False
    if "_" in separator or part.lower().endswith("." + site_names.site.suffix):
        return True
    if word := outlet_word(key_of(part), site_names):
        # One character is also the end of many other words: 网 of 渔网, a fishing net.
        return is_barred or len(word) > 1 or (part not in body and not zipf(part[-2:], languages_of_script(word)))
    if part not in body or _is_everyday(part, site_names):
        return False
    return is_barred or re.search(_AS_A_SOURCE.format(re.escape(part)), body) is not None


def is_shared_name(titles: list[str], separator: str, part: str, site_names: SiteNames, query: Query) -> bool:
    """Whether a part that ends several different titles of one site is its name, and no brand or condition."""
    needed = 2 if _BARS.search(separator) or not is_latin(part) else 3
    if len(titles) < needed or not all(_may_be_name(title, part, site_names, query) for title in titles):
        return False
    return not _is_everyday(part, site_names)


def _may_be_name(title: str, part: str, site_names: SiteNames, query: Query) -> bool:
    """Whether a part is short, and is neither a place nor what the title or the query is about."""
    key = key_of(part)
    if not site_names.infers or site_names.has_own_products or _NOT_IN_A_NAME.search(part):
        return False
    if len(key) < 2 or part.count(" ") >= _MAX_WORDS or (len(key) > _MAX_UNSPACED and UNSPACED_SCRIPT.search(key)):
        return False
    if is_filler(key, site_names) or title.count(part) > 1:
        return False
    return not any(query.asks_about(word) for word in words_of(part) if not is_filler(word, site_names))


def _is_everyday(part: str, site_names: SiteNames) -> bool:
    """Whether each word is an ordinary one, in English or in the language of the script or the site."""
    book, languages = site_names.book, languages_of_script(part) or site_names.languages
    lowest = _FREQUENT if " " in part else 3.0
    for word in part.replace("&", " ").split():
        key = key_of(word)
        if key not in book.ordinary_words and not is_filler(key, site_names) and zipf(word, languages) < lowest:
            return False
    return True
