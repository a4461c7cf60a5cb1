"""Strips furniture: what a site adds to every title, such as "Amazon.com: " or " | eBay"."""

import re
from functools import lru_cache
from typing import Final

from debiasproxy.model.hits import Field
from debiasproxy.rules import HouseStyle, SiteRules
from debiasproxy.rules.house_style import StyleSet, site_styles
from debiasproxy.stages.naming.languages import languages_of_script, zipf
from debiasproxy.stages.naming.name import SiteName
from debiasproxy.stages.naming.name_matching import (
    MAX_WORDS,
    extends_label,
    is_domain,
    is_filler,
    is_institution,
    is_name,
    outlet_word,
    sounds_like_domain,
    suggests_name,
    words_beside_name,
)
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import EVERYDAY, SiteNames
from debiasproxy.stages.naming.title_shape import has_shape_of_name, is_shared_name
from debiasproxy.stages.naming.words import SHOP_AT, is_latin, key_of, words_of
from debiasproxy.text.case import lowered
from debiasproxy.text.html import has_markup, joined_words

MAX_TITLE_LENGTH: Final = 1000
_MAX_ROUNDS: Final = 6
_ENDINGS_KEPT: Final = 4
_CJK: Final = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Dashes, bullets, angle quotes, arrows, lines, shapes, dingbats and emoji. Each divides only between spaces.
_SIGNS: Final = r"\-\u2010-\u2015−－·•‧∙⋅・»«›‹><＞/／\\~～:*\u2190-\u21ff\u2500-\u27bf\U0001f300-\U0001faff"
_SEPARATOR: Final = re.compile(
    rf"""
      (?>\s++[{_SIGNS}]{{1,3}}\ufe0f?(?=\s))++\s++
    | \s*+[|｜¦│┃∣ㅣ丨]++\s*+
    | :\s++ | ： | \s[-–—](?=[^\W\d]) | (?<=\S)[-–—]\s++
    | (?<=[{_CJK}])[-_–—]++ | [-_–—]++(?=[{_CJK}])
    """,
    re.VERBOSE,
)
_MARK: Final = re.compile(f"[{_SIGNS}|｜¦∣ㅣ丨：_]")
_ASCII_MARK: Final = re.compile(r"[-><\\/~:*|]")
_BRACKETED: Final = re.compile(r"^[\[【]([^\]】]{2,40})[\]】]\s*+(?=\S)|(?<=\S)\s?[(\[【]([^()\[\]【】]{2,40})[)\]】]$")
_LOOSE_MARKS: Final = "-–—|·:"
_LOOSE_END: Final = re.compile(rf"(?:\s[{_LOOSE_MARKS}]|\|)?\s*$")
_MODEL_NUMBER: Final = re.compile(r"(?!(?:19|20)\d\d$)\w*\d\w*")
_ITEM_NUMBER: Final = re.compile(r"\s[-–—|] #?\d{6,}$")
_AROUND_A_NAME: Final = re.compile(r"^\W*(?:The )?|[^\w\u0900-\u0e4e]+$")
_VENUE_RULE: Final = "title furniture: a venue's name is the item, so it joins the title"
_RULE: Final = "title furniture: the site's name"
Parts = list[tuple[int, int]]


def strip_furniture(title: Field, site_names: SiteNames, query: Query, body: str = "") -> list[SiteName]:
    """Strips a title's furniture, and returns the names that it taught. At least one part always stays.

    `body` is the hit's text, which may confirm a name.
    """
    if len(title.text) > MAX_TITLE_LENGTH:
        return []
    if (";" not in title.text and "<" not in title.text) or not has_markup(title.text):
        return _strip(title, site_names, query, body)
    # An entity or a tag may hide a separator or split a name. They stay where they make no difference.
    joined = joined_words(title.text)
    plain, marked = Field(title.role, joined), Field(title.role, title.text)
    learnt = _strip(plain, site_names, query, body)
    if not plain.changes:
        return learnt
    _strip(marked, site_names, query, body)
    if joined_words(marked.text) != plain.text:
        title.set(joined, "markup that splits a name")
        marked = plain
    title.text, title.changes = marked.text, title.changes + marked.changes
    return learnt


def strip_shared_ending(titles: list[Field], site_names: SiteNames, query: Query) -> list[SiteName]:
    """Strips the name that ends most of one site's titles, if there is one, and returns what it taught."""
    endings: dict[str, list[tuple[Field, int]]] = {}
    for title in titles:
        if len(title.text) <= MAX_TITLE_LENGTH and len(parts := _parts(title.text)) > 1:
            endings.setdefault(title.text[parts[-1][0] :], []).append((title, parts[-2][1]))
    for part, cuts in endings.items():
        texts, separator = list({title.text for title, _ in cuts}), cuts[0][0].text[cuts[0][1] : -len(part)]
        if len(cuts) * 2 > len(titles) and is_shared_name(texts, separator, part, site_names, query):
            for title, cut in cuts:
                title.splice(cut, len(title.text), "", "title furniture: the end that the site's titles share")
            return list(_taught_by(part, site_names))
    return []


def strip_leading_name(title: Field, body: str, site_names: SiteNames, query: Query) -> None:
    """Strips a shop's name that is an ordinary word from the start of a title that has no other furniture.

    "Noon Harvest coffee" loses it only if the text tells the reader to shop there, since "Target Practice" is a game.
    """
    for name in site_names.names:
        if name.is_common and title.text[: len(name.text) + 1].lower() == name.text.lower() + " ":
            rest = title.text[len(name.text) + 1 :]
            is_confirmed = re.search(rf"{SHOP_AT}(?i:{re.escape(name.text)})\b", body[:MAX_TITLE_LENGTH])
            is_brand = any(title.text.startswith(brand) for brand, _ in site_names.rules.each("brands"))
            may_be_item = is_brand or query.asks_about(name.key)
            if is_confirmed and rest[:1].isupper() and not may_be_item:
                title.splice(0, len(name.text) + 1, "", name.rule)


def strip_own_section(title: Field, url: str, site_names: SiteNames, query: Query) -> None:
    """Strips a maker's name and one word from a title's end, if the page is filed under that word.

    "Google Maps" could be a product, but at google.com/maps it is the part of the site that the page is on.
    """
    if len(title.text) > MAX_TITLE_LENGTH or len(parts := _parts(title.text)) < 2:
        return
    words = words_of(title.text[parts[-1][0] :])
    if len(words) > 1 and "".join(words[:-1]) in site_names.keys and not query.asks_about(words[-1]):
        folder = "/".join(url.split("/", 4)[3:4])
        if words[-1] == folder or words[-1] in site_names.site.subdomains:
            title.splice(parts[-2][1], len(title.text), "", _cite(words, site_names))


def _strip(title: Field, site_names: SiteNames, query: Query, body: str) -> list[SiteName]:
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
            if len(parts) > 1 and title.text == original and ("|" in original or not original.isascii()):
                has_lost_name = _strip_by_shape(title, parts, site_names, query, learnt, body)
        if title.text == before:
            break
    if not has_lost_name and title.text and (title.text[-1] in ")]】" or title.text[0] in "[【"):
        _strip_bracketed(title, site_names, query)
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
    for mark in (_ASCII_MARK if title.isascii() else _MARK).finditer(title):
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


def _strip_by_shape(
    title: Field, parts: Parts, site_names: SiteNames, query: Query, learnt: list[SiteName], body: str
) -> bool:
    """Strips a last part that has only the shape of a name, and returns whether it did."""
    text, cut, start = title.text, parts[-2][1], parts[-1][0]
    if not has_shape_of_name(text, text[cut:start], text[start:], body, site_names, query):
        return False
    learnt += _taught_by(text[start:], site_names)
    title.splice(cut, len(text), "", "title furniture: an end that has the shape of a site's name")
    return True


def _strip_bracketed(title: Field, site_names: SiteNames, query: Query) -> None:
    """Strips the name in brackets from either end: "【Brew Haven】Descaling". "(Medium)" may be a size."""
    opening = max(map(title.text.rfind, "([【"))
    found = _BRACKETED.match(title.text) or _BRACKETED.search(title.text, max(opening - 1, 0))
    if found and (words := words_of(found[1] or found[2])):
        key = "".join(words)
        is_own = is_domain(words, site_names) or (key in site_names.keys and not _is_common_word(words, site_names))
        if is_own and not query.asks_about(key) and not site_names.has_own_products:
            title.splice(found.start(), found.end(), "", _cite(words, site_names))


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
    name = site_names.name_from(_AROUND_A_NAME.sub("", part), "name in the site's title")
    return (name, *_short_forms(name, site_names))


def _short_forms(name: SiteName, site_names: SiteNames) -> list[SiteName]:
    """What a text may call the site for short: "搜狐" for "搜狐网", "CiNii" for "CiNii Research"."""
    if is_latin(name.text):
        return [
            site_names.name_from(word, name.rule)
            for word in name.text.split()
            if extends_label(key_of(word), site_names)
        ]
    last = outlet_word(name.key, site_names)
    cores = [name.text.removesuffix(last).strip()] if last else name.text.split()
    forms: list[SiteName] = []
    for core in cores:
        is_spelt = sounds_like_domain(key_of(core), site_names)
        if core != name.text and (last or is_spelt):
            is_common = not is_spelt or zipf(core, languages_of_script(core)) >= EVERYDAY
            forms.append(SiteName(core, key_of(core), name.rule, is_common))
    return forms


def _cite(words: list[str], site_names: SiteNames) -> str:
    key = "".join(words)
    return next((name.rule for name in site_names.names if name.is_listed and name.key in key), _RULE)
