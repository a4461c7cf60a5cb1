"""Removes house styles: boilerplate and habits of wording that tell a site as surely as its name."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Final

from debiasproxy.model.hits import Field
from debiasproxy.rules import HouseStyle, SiteRules
from debiasproxy.rules.house_style import StyleSet, site_styles
from debiasproxy.stages.mask.source import StandIns
from debiasproxy.stages.naming.name import LATIN
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.words import key_of, starts_sentence
from debiasproxy.text.case import lowered

_EMPTY_LINK: Final = re.compile(r"\[\]\([^\s()]{1,20}\)")
_BLANK_LINES: Final = re.compile(r"\n(?:[ \t#*>-]*+\n){2,}")
_LOOSE_START: Final = re.compile(r"(?>\s|[.|·](?=\s))++")
_GAP_RULE: Final = "gap left by a house style"


def remove_house_styles(item: Field, lower: str, sites: StandIns, common: StyleSet | None, query: Query) -> None:
    """Rewords the sites' own terms. Given the `common` styles, it also removes those and the sites' boilerplate.

    `lower` is the field's text in lower case.
    """
    styles: list[HouseStyle] = []
    replacements: list[HouseStyle] = []
    for source in sites:
        if not source.site_names.has_rules:
            continue
        rules = source.site_names.rules
        if common is not None and (boilerplate := _boilerplate(rules)):
            styles += boilerplate.worth_trying(lower)
        for subject, style in _replacements(rules):
            if style.when[0] in lower and not query.asks_about(subject):
                replacements.append(style)
    styles += replacements
    if common is not None:
        styles += common.worth_trying(lower)
    original = item.text
    for style in styles:
        item.sub(style.pattern, _expander(style.to) if style.to else "", style.rule)
    if item.text != original:
        _close_gaps(item)


def _close_gaps(item: Field) -> None:
    """Removes the empty links and blank lines that would show where something was taken out."""
    if "[" in item.text:
        item.sub(_EMPTY_LINK, "", _GAP_RULE)
    if "\n" in item.text:
        item.sub(_BLANK_LINES, "\n\n", _GAP_RULE)
    if loose := _LOOSE_START.match(item.text):
        item.splice(0, loose.end(), "", _GAP_RULE)
    item.splice(len(item.text.rstrip()), len(item.text), "", _GAP_RULE)


@lru_cache(maxsize=1024)
def _expander(template: str) -> Callable[[re.Match[str]], str]:
    def expand(found: re.Match[str]) -> str:
        words = found.expand(template) if "\\" in template else template
        is_first_word = found[0][:1].isupper() and starts_sentence(found.string, found.start())
        return words[:1].upper() + words[1:] if is_first_word else words

    return expand


@lru_cache(maxsize=2048)
def _boilerplate(rules: SiteRules) -> StyleSet | None:
    removals = sorted(rules.each("remove"), key=lambda removal: -len(removal[0]))
    # A phrase that runs on into a sentence is no label: "Open in app settings to change it".
    styles = site_styles(rules.each("patterns"), re.MULTILINE) + [
        _literal(phrase, r"(?! [a-z])[.!]?[ \t]*" if phrase[-1].isalpha() else r"[ \t]*", "", rule)
        for phrase, rule in removals
    ]
    return StyleSet(styles) if styles else None


@lru_cache(maxsize=2048)
def _replacements(rules: SiteRules) -> list[tuple[str, HouseStyle]]:
    """A site's `replace` rules, each with the key of its phrase, longest first."""
    table = {
        phrase: (to, entry.cite("replace")) for entry in rules.entries for phrase, to in entry.rules.replace.items()
    }
    return [
        (key_of(phrase), _literal(phrase, "", to.replace("\\", "\\\\"), rule))
        for phrase, (to, rule) in sorted(table.items(), key=lambda item: -len(item[0]))
    ]


def _literal(phrase: str, tail: str, to: str, rule: str) -> HouseStyle:
    """A style that matches a phrase as whole words, in the case given, with any spacing and either apostrophe."""
    words = phrase.split()
    body = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    if re.match(f"[{LATIN}]", phrase):  # after the first letter, since `re` skips quickly to a pattern's opening
        body = f"{body[0]}(?<![{LATIN}].){body[1:]}"
    end = f"(?![{LATIN}])" if re.match(f"[{LATIN}]", phrase[-1]) else ""
    longest_piece = max(re.split(r"[\s'’]", lowered(phrase)), key=len)
    return HouseStyle((longest_piece,), body + end + tail, to, rule)
