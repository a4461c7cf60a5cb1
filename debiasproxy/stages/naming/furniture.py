"""Strips furniture: what a site adds to every title, such as "Amazon.com: " or " | eBay"."""

import re
from functools import lru_cache
from typing import Final

from debiasproxy.model.hits import Field
from debiasproxy.rules import HouseStyle, SiteRules
from debiasproxy.rules.house_style import StyleSet, site_styles
from debiasproxy.stages.naming.name import SiteName
from debiasproxy.stages.naming.name_matching import (
    MAX_WORDS,
    is_domain,
    is_filler,
    is_institution,
    is_name,
    suggests_name,
    words_beside_name,
)
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import key_of, words_of
from debiasproxy.text.case import lowered

MAX_TITLE_LENGTH: Final = 1000
_MAX_ROUNDS: Final = 6
_ENDINGS_KEPT: Final = 4
_CJK: Final = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SEPARATOR: Final = re.compile(
    rf"""
      (?:\s++[-–—−·•»«›>/~:]{{1,2}}(?=\s))++\s++
    | \s*+[|｜¦]++\s*+
    | :\s++ | ： | \s[-–—](?=[^\W\d]) | (?<=\S)[-–—]\s++
    | (?<=[{_CJK}])[-_–—]++ | [-_–—]++(?=[{_CJK}])
    """,
    re.VERBOSE,
)
_MARK: Final = re.compile("[-–—−·•»«›>/~:|｜¦：_]")
_LOOSE_MARKS: Final = "-–—|·:"
_LOOSE_END: Final = re.compile(rf"(?:\s[{_LOOSE_MARKS}]|\|)?\s*$")
_MODEL_NUMBER: Final = re.compile(r"(?!(?:19|20)\d\d$)\w*\d\w*")
_ITEM_NUMBER: Final = re.compile(r"\s[-–—|] #?\d{6,}$")
_VENUE_RULE: Final = "title furniture: a venue's name is the item, so it joins the title"
_RULE: Final = "title furniture: the site's name"
Parts = list[tuple[int, int]]


def strip_furniture(title: Field, site_names: SiteNames, query: Query) -> list[SiteName]:
    """Strips a title's furniture, and returns the names that it taught. At least one part always stays."""
    if len(title.text) > MAX_TITLE_LENGTH:
        return []
    learnt: list[SiteName] = []
    original = split = title.text
    has_lost_name = False
    own_styles = _own_styles(site_names.rules) if site_names.has_rules else None
    parts: Parts = []
    for _ in range(_MAX_ROUNDS):
        before = title.text
        if own_styles:
            _apply_patterns(title, own_styles.worth_trying(lowered(before)))
        # Mostly only the end has gone since the last round, and the other parts are as they were.
        parts = [part for part in parts if part[1] <= len(title.text)]
        if not (parts and parts[-1][1] == len(title.text) and split.startswith(title.text)):
            split, parts = title.text, _parts(title.text)
        if len(parts) > 1 and _strip_end(title, parts, site_names, query, learnt, is_wary=has_lost_name):
            has_lost_name = True
        elif len(parts) < 2 or not _strip_start_or_middle(title, parts, site_names, query, learnt):
            _apply_patterns(title, site_names.book.title_styles.worth_trying(lowered(title.text)))
        if title.text == before:
            break
    if title.text != original and (title.text[-1:] in _LOOSE_MARKS or title.text[-1].isspace()):
        title.sub(_LOOSE_END, "", _RULE)
    return learnt


@lru_cache(maxsize=2048)
def _own_styles(rules: SiteRules) -> StyleSet | None:
    styles = site_styles(rules.each("title_patterns"), re.NOFLAG)
    return StyleSet(styles) if styles else None


def _apply_patterns(title: Field, styles: list[HouseStyle]) -> None:
    for style in styles:
        if (found := style.pattern.search(title.text)) and (style.to or found[0].strip() != title.text.strip()):
            title.splice(found.start(), found.end(), style.to and found.expand(style.to), style.rule)


def _parts(title: str) -> Parts:
    """The spans between a title's separators."""
    parts: Parts = []
    start = 0
    # Every separator has a mark, and trying the pattern there alone spares it most of the title.
    for mark in _MARK.finditer(title):
        if (at := mark.start()) < start:
            continue
        spaces = max(len(title[:at].rstrip()), start)
        separator = _SEPARATOR.match(title, spaces)
        if not separator and spaces < at:
            separator = _SEPARATOR.match(title, at - 1) or _SEPARATOR.match(title, at)
        if separator:
            if start < separator.start():
                parts.append((start, separator.start()))
            start = separator.end()
    if start < len(title):
        parts.append((start, len(title)))
    return parts


def _strip_end(
    title: Field, parts: Parts, site_names: SiteNames, query: Query, learnt: list[SiteName], *, is_wary: bool
) -> bool:
    """Strips the last part or two if they are furniture, and returns whether it did.

    Once a name has gone from the end, what comes next is likely the title proper, so `is_wary` asks for more.
    """
    if known := site_names.endings.get(title.text[parts[-1][0] :]):
        learnt += known[0]
        title.splice(parts[-2][1], len(title.text), "", known[1])
        return True
    # The name may hold a separator itself, or be followed by a country or an item's number, so the last two parts are
    # also tried as one.
    for index in range(len(parts) - 1, max(len(parts) - 3, 0), -1):
        part = title.text[parts[index][0] :]
        part = _ITEM_NUMBER.sub("", part) if part[-2:-1].isdigit() else part
        words = words_of(part)
        if not 0 < len(words) <= MAX_WORDS:
            continue
        is_last = index == len(parts) - 1
        if is_last and site_names.is_venue(words) and is_name(words, site_names):
            title.splice(parts[index - 1][1], parts[index][0], ", ", _VENUE_RULE)
            return True
        if _is_spelt_name(part, words, site_names) or (is_last and suggests_name(words, site_names)):
            learnt += (taught := _taught_by(part, site_names))
            if is_last and len(site_names.endings) < _ENDINGS_KEPT:
                site_names.endings[title.text[parts[index][0] :]] = taught, _cite(words, site_names)
        elif is_last:
            if not _is_nameless_furniture(part, site_names, query, is_wary=is_wary):
                continue
        elif key_of(title.text[parts[-1][0] :]) not in site_names.book.places or not _is_section(
            part, site_names, query, is_wary
        ):
            continue
        title.splice(parts[index - 1][1], len(title.text), "", _cite(words, site_names))
        return True
    return False


def _is_spelt_name(part: str, words: list[str], site_names: SiteNames) -> bool:
    return is_name(words, site_names) or ("&" in part and is_name(words_of(part.replace("&", " and ")), site_names))


def _strip_start_or_middle(
    title: Field, parts: Parts, site_names: SiteNames, query: Query, learnt: list[SiteName]
) -> bool:
    """Strips the first part before the last that is the site's name, and returns whether it did."""
    for index in range(len(parts) - 1):
        (start, end), following = parts[index], parts[index + 1][0]
        words = words_of(title.text[start:end])
        if not 0 < len(words) <= MAX_WORDS:
            continue
        if not is_domain(words, site_names):
            if not is_name(words, site_names) or (start and _is_common_word(words, site_names)):
                continue
            # Away from the end, a name may be the subject: "NVIDIA: third-quarter results", "Paris: where to stay".
            subjects = [name.key for name in site_names.names if name.key in "".join(words)] + ["".join(words)]
            if any(query.asks_about(key) or key in site_names.book.places for key in subjects):
                continue
            if site_names.is_venue(words):
                title.splice(end, following, ", ", _VENUE_RULE)
                return True
            learnt += _taught_by(title.text[start:end], site_names)
        title.splice(start, following, "", _cite(words, site_names))
        return True
    return False


def _is_common_word(words: list[str], site_names: SiteNames) -> bool:
    return any(name.is_common and [name.key] == words for name in site_names.names)


def _is_nameless_furniture(part: str, site_names: SiteNames, query: Query, *, is_wary: bool) -> bool:
    """Whether a part is furniture that teaches no name to look for in the text."""
    # A search engine that knows no name for acme.net may write " - NET".
    is_suffix = part == site_names.site.host.rpartition(".")[2].upper() and key_of(part) not in site_names.book.places
    if is_suffix or _is_cut_name(part, site_names) or _is_section(part, site_names, query, is_wary):
        return True
    return not is_wary and is_institution(part, site_names)


def _is_cut_name(part: str, site_names: SiteNames) -> bool:
    """Whether the search engine cut the title inside the name: "Fried rice - The Recipe ..."."""
    if not part.rstrip().endswith(("...", "…")):
        return False
    key = key_of(part)
    beginnings = {key, key.removeprefix("the")}
    return any(len(start) >= 3 and name.startswith(start) for name in site_names.keys for start in beginnings)


def _is_section(part: str, site_names: SiteNames, query: Query, is_wary: bool) -> bool:
    """Whether a part is the name and a little more, as "Apple Developer" is, but no product: "Nike Pegasus 40"."""
    words = words_of(part)
    if "?" in part or (beside := words_beside_name(words, site_names)) is None:
        return False
    before, after = beside
    strangers = [word for word in before + ([] if after[:1] == ["by"] else after) if not is_filler(word, site_names)]
    if not strangers:
        return True
    name = words[len(before) : len(words) - len(after)]
    # Written as a domain, a word is the site's name, even if the query has that word.
    is_address = any(lowered(part).endswith(" " + each) and not query.spells_out(each) for each in site_names.domains)
    may_be_item = (
        site_names.has_own_products
        or (not is_address and (query.asks_about("".join(name)) or _is_common_word(name, site_names)))
        or any(key_of(brand) in "".join(words) for brand, _ in site_names.rules.each("brands"))
        or any(_MODEL_NUMBER.fullmatch(word) for word in strangers)
    )
    return not is_wary and not may_be_item and len(strangers) <= 2


def _taught_by(part: str, site_names: SiteNames) -> tuple[SiteName, ...]:
    words = words_of(part)
    if not site_names.infers or is_domain(words, site_names) or words_beside_name(words, site_names) is not None:
        return ()
    return (site_names.name_from(re.sub(r"^\W*(?:The )?|\W+$", "", part), "name in the site's title"),)


def _cite(words: list[str], site_names: SiteNames) -> str:
    key = "".join(words)
    return next((name.rule for name in site_names.names if name.is_listed and name.key in key), _RULE)
