"""Judges whether a name, where it stands, means the site: not "size Medium", "Amazon Echo" or "import numpy"."""

import bisect
import re
from functools import lru_cache
from typing import Final

from debiasproxy.rules import SiteRules
from debiasproxy.stages.mask.source import SiteInResponse
from debiasproxy.stages.naming.languages import languages_near, languages_of_script, zipf
from debiasproxy.stages.naming.name import SiteName
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import FUNCTION_WORDS, SHOP_AT, key_of, starts_sentence, words_of

_CONTEXT: Final = 40
_CUE_BEFORE: Final = re.compile(
    r"(?:\b(?:at|on|from|by|via|told|tells|join|visit|shop|about|contact|follow|why"
    r"|bei|auf|sur|chez|su|op|bij|na|hos|på|на"
    r"|(?:according|welcome|subscribe|subscription|new|in|exclusive|back) to|published in|sources?:) (?:the )?"
    r"|[©@(] ?|来源[:：]|返回|关注|据)$",
    re.IGNORECASE,
)
_FALSE_CUES: Final = {" su ": "es", " na ": "pt"}
"""Cues that in these languages are determiners, and so lead up to an ordinary noun: "su marca", "na terra"."""
_LONGEST_CUE: Final = len("subscription to the \n")
_CUE_AFTER: Final = re.compile(
    r"[®™]|报道|记者|客户端|編集部|['’]s\b|,? (?:Inc|LLC|Ltd|Corp)"
    r"| (?:offers|sells|carries|reports|reported|said|says|has reached|may earn|earns|is not responsible|reserves)\b"
    r"| (?i:staff|editors?|editorial|team|members?|membership|app|account|stores?|customers?|readers?|newsletters?"
    r"|magazine|website|exclusive|gift ?cards?|subscribers?)\b"
)
_CODE_BEFORE: Final = re.compile(
    r"(?:[`/\\_$<=]|\w[.-]|\b(?:import|install|add|require|pull|run)(?: -+\w+)* [\"']?|\([\"'])$"
)
_CODE_AFTER: Final = re.compile(r"[`/\\_(=]|[.-][a-z_]|::|\[\w| import\b")
# With a capital, fewer signs count, since prose has "Reuters/Ipsos" and "Amazon-owned".
_IDENTIFIER_BEFORE: Final = re.compile(r"(?:`|\w_|[a-z]\.[a-z]+\.|\bimport (?:\{ ?)?|\w = (?:new )?)$")
_IDENTIFIER_BEFORE_ENDS: Final = "`", "_", ".", "import ", "{", "{ ", "= ", "new ", "\n"
_IDENTIFIER_AFTER: Final = re.compile(r"`|\((?:\)|\w+=|[\"'])|_\w|\.\w+\(")
_NEXT_WORD: Final = re.compile(r"[®™]? (?!\d+[/:]\d)([a-z]?[A-Z0-9][\w+-]*)")
_SHOP_VERB: Final = re.compile(r" (?:has|lists|shows|charges|stocks|prices)\b|,? (?:and|or) [A-Z]|, [A-Z]")
_PREVIOUS_CAPITALISED: Final = re.compile(r"(?<![\w'’])(?!(?:The|At|On|From|By|In|With|To|And)\b)([A-Z][\w'’]*) $")
_MODEL_LIKE: Final = re.compile(r"(?!(?:19|20)\d\d$)[\w-]*(?:\d|[a-z][A-Z])")
_SELLING: Final = (
    "add to cart",
    "add to bag",
    "add to basket",
    "in stock",
    "free shipping",
    "buy now",
    "shop now",
    "warranty",
)
_PRICE: Final = re.compile(r"[$€£]\d+[.,]\d\d\b")
_WORD: Final = re.compile(r"[^\W_]+")
_NEARBY: Final = 400
_SHOP_AT: Final = re.compile(SHOP_AT + "$")
# German gives every noun a capital, so only a determiner, or an adjective's ending, tells "ein Spiegel" from the name.
_GERMAN_NOUN_BEFORE: Final = re.compile(
    r"(?:\b(?i:d(?:er|ie|as|en|em|es)|(?:[dkms]?ein|ihr|unser)(?:e[mnrs]?)?|(?:dies|jed|welch|all|viel)e[mnrs]?"
    r"|[ia]m|ins|zu[mr]|vom|mit|ohne) (?:[a-zäöüß]{3,30}e[mnrs]?,? ){0,2}|(?:^|[.!?] )[A-ZÄÖÜ][a-zäöüß]{2,30}e[rs] )$"
)
_COMPOUND_AFTER: Final = re.compile(r"[- ][A-ZÄÖÜ]")


def means_the_site(
    text: str, start: int, end: int, name: SiteName, source: SiteInResponse, *, compares_sites: bool
) -> bool:
    """Whether the name written from `start` to `end` means the site.

    `compares_sites` is for an answer, where a capitalised name of a hit's site is seldom anything else.
    """
    site_names = source.site_names
    written, book = text[start:end], site_names.book
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    words: list[str] = [written] if written.isalnum() else _WORD.findall(written)
    is_one_word = len(words) == 1 and written.isascii()
    if name.key in book.places or (not is_one_word and site_names.is_venue(words_of(written))):
        return False
    if written.lower() == written.upper():  # a script without capitals gives no sign but the cue
        return not name.is_common or _has_cue(before, after)
    is_plain_phrase = len(words) > 1 and all(_is_ordinary(word, site_names) for word in words)
    if before[-1:] == "@" or (before[-1:] == "#" and not name.is_common):
        return True

    # "Best buy for the money", "El país crece": the name would have these words in capitals.
    small = [word for word in words if word.islower() and word not in FUNCTION_WORDS] if len(words) > 1 else []
    if small and any(is_plain_phrase or word.capitalize() in name.text.split() for word in small):
        return False
    if written.islower():
        if _CODE_BEFORE.search(before) or _CODE_AFTER.match(after):
            return False
        if name.is_common and name.is_listed and name.text == written:  # the site writes itself so: "Shop on noon."
            return not after[:2].strip().isalpha() and _SHOP_AT.search(text, max(start - 100, 0), start) is not None
        if name.is_common or is_plain_phrase or name.key in book.ordinary_words or len(name.key) <= 3:
            return False
        language = _FALSE_CUES.get(before[-4:].lower().rjust(4))
        if language and language in languages_near(text, start, end, site_names.languages):
            before = ""
        return _has_cue(before, after) or not _is_foreign_word(text, start, end, site_names)
    may_be_german = "de" in site_names.languages or not (site_names.has_rules or (before.isascii() and after.isascii()))
    if may_be_german and _is_german_noun(text, start, end, site_names):
        return False
    follows_code = before.endswith(_IDENTIFIER_BEFORE_ENDS) and _IDENTIFIER_BEFORE.search(before)
    if follows_code or _IDENTIFIER_AFTER.match(after) or _is_in_product(text, start, end, source):
        return False
    if name.is_common and (len(words) == 1 or name.is_listed):
        if compares_sites and name.is_listed and not _NEXT_WORD.match(after):
            return not starts_sentence(text, start) or bool(_SHOP_VERB.match(after)) or _has_cue(before, after)
        return _is_cued_word(before, after, site_names)
    if (name.is_common or is_plain_phrase) and not name.is_listed and len(words) == 2:
        # In a heading every word has a capital: "NVIDIA Stock Analysis Today" is not about stockanalysis.com.
        following = _NEXT_WORD.match(after)
        runs_on = following and following[1].lower() not in book.site_words
        return _has_cue(before, after) or not (before.endswith("# ") or _PREVIOUS_CAPITALISED.search(before) or runs_on)
    return True


def brand_spans(text: str, sources: list[SiteInResponse]) -> list[tuple[int, int]]:
    """Where the text has a phrase that the sites' rules list as a brand, in order."""
    spans: list[tuple[int, int]] = []
    for rules in {source.site_names.rules for source in sources if source.site_names.has_rules}:
        if pattern := _brand_pattern(rules):
            spans += [found.span() for found in pattern.finditer(text)]
    return sorted(spans)


def is_within_span(position: int, spans: list[tuple[int, int]]) -> bool:
    index = bisect.bisect(spans, (position + 1, 0)) if spans else 0
    return index > 0 and position < spans[index - 1][1]


@lru_cache(maxsize=2048)
def _brand_pattern(rules: SiteRules) -> re.Pattern[str] | None:
    brands = sorted((brand for brand, _ in rules.each("brands")), key=len, reverse=True)
    options = "|".join(r"[®™]?\s?".join(map(re.escape, brand.split())) for brand in brands)
    return re.compile(f"(?:{options})(?![a-z]{{2}})", re.IGNORECASE) if brands else None


def _has_cue(before: str, after: str) -> bool:
    """Whether the words beside a name speak of a site: "according to", "staff"."""
    return bool(_CUE_AFTER.match(after) or _CUE_BEFORE.search(before, len(before) - _LONGEST_CUE))


def _is_cued_word(before: str, after: str, site_names: SiteNames) -> bool:
    """Whether a name that is also an ordinary word has a cue, or stands alone as a signature."""
    following = _NEXT_WORD.match(after)
    if following and following[1].lower() not in site_names.book.site_words and not _CUE_AFTER.match(after):
        return False  # "on Medium Heat"
    if _PREVIOUS_CAPITALISED.search(before) and not _CUE_BEFORE.search(before):
        return False  # "the Scottish Parliament's"
    if before.endswith("(") and not after.startswith(")"):
        return False
    is_signature = re.search(r"(?:\A|\n|\s[-–—|] )[# ]*\Z", before) and re.match(r"[ \t]*(?:\n|\Z)", after)
    return bool(is_signature) or _has_cue(before, after)


def _is_foreign_word(text: str, start: int, end: int, site_names: SiteNames) -> bool:
    """Whether a name in lower case is made of ordinary words of the text's language: "disponibile subito".

    The lists have brands too. One that is known the world over is told by being about as common in English.
    """
    written = text[start:end]
    if "." in written or (site_names.has_rules and not site_names.languages and written.isascii()):
        return False
    languages = languages_of_script(written) or languages_near(text, start, end, site_names.languages)
    if languages == ("en",):
        return False
    words: list[str] = _WORD.findall(written)
    return all(zipf(word, languages) > 0 and zipf(word, languages) > zipf(word, ("en",)) + 0.5 for word in words)


def _is_german_noun(text: str, start: int, end: int, site_names: SiteNames) -> bool:
    """Whether a name with a capital stands as an ordinary German noun does: "die Ringe des Saturn"."""
    if not text[start:end].istitle() or _COMPOUND_AFTER.match(text, end):
        return False
    if not _GERMAN_NOUN_BEFORE.search(text[max(start - _CONTEXT, 0) : start]):
        return False
    return "de" in languages_near(text, start, end, site_names.languages) and zipf(text[start:end], ("de",)) >= 3.5


def _is_ordinary(word: str, site_names: SiteNames) -> bool:
    key, book = key_of(word), site_names.book
    return key in book.ordinary_words or key in book.places or key in FUNCTION_WORDS or key.isdigit() or key == "ai"


def _is_in_product(text: str, start: int, end: int, source: SiteInResponse) -> bool:
    """Whether the name is part of what the site makes: "Sony WH-1000XM5", "The Beverly Hilton"."""
    site_names = source.site_names
    book = site_names.book
    following = _NEXT_WORD.match(text, end)
    word = following[1].lower() if following else ""
    if site_names.has_own_products:
        previous = _PREVIOUS_CAPITALISED.search(text, max(start - _CONTEXT, 0), start)
        if previous and key_of(previous[1]) not in book.ordinary_words:
            return True
    if not following or word in FUNCTION_WORDS or word in book.site_words or text.endswith(" | ", 0, start):
        return False
    if (site_names.has_rules and site_names.rules.decider("own_products")) or any(
        name.is_listed for name in site_names.names
    ):
        return site_names.has_own_products and not (word in book.places and len(word) <= 3)
    if word in book.places:
        return False
    # Nobody has said whether this site makes things. A model's name, a title's word or a shop's talk suggest it does.
    if _MODEL_LIKE.match(following[1]) or source.has_title_word(word) or not _is_ordinary(word, site_names):
        return True
    nearby = text[max(start - _NEARBY, 0) : end + _NEARBY].lower()
    return any(phrase in nearby for phrase in _SELLING) or _PRICE.search(nearby) is not None
