"""House styles: boilerplate and habits of wording that tell a site as surely as its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from debiasproxy.hits import Field
from debiasproxy.rules import HouseStyle, RuleBook, SiteRules
from debiasproxy.stages.naming.identity import Identity
from debiasproxy.stages.naming.name import LATIN
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.words import key_of, starts_sentence

_EMPTY_LINK = re.compile(r"\[\]\([^\s()]{1,20}\)")
_BLANK_LINES = re.compile(r"\n(?:[ \t#*>-]*+\n){2,}")
_LOOSE_EDGES = re.compile(r"\A(?:\s|[.|·](?=\s))++|(?<!\s)\s++\Z")


@dataclass(frozen=True, slots=True)
class _SiteStyle:
    style: HouseStyle
    subject: str = ""
    """The key of a phrase that stays if the query asks about it."""


def remove_house_styles(item: Field, identities: list[Identity], book: RuleBook, query: Query) -> None:
    own = [entry for identity in identities for entry in _site_styles(identity.rules)]
    styles = [entry.style for entry in own if not (entry.subject and query.asks_about(entry.subject))]
    original, lower = item.text, item.text.lower()
    for style in (*styles, *book.text_styles):
        if not style.when or any(phrase in lower for phrase in style.when):
            item.sub(style.pattern, _expander(style.to) if style.to else "", style.rule)
    if item.text != original:  # the gaps would show where something was taken out
        item.sub(_EMPTY_LINK, "", "gap left by a house style")
        item.sub(_BLANK_LINES, "\n\n", "gap left by a house style")
        item.sub(_LOOSE_EDGES, "", "gap left by a house style")


def _expander(template: str) -> Callable[[re.Match[str]], str]:
    def expand(found: re.Match[str]) -> str:
        words = found.expand(template)
        is_first_word = found[0][:1].isupper() and starts_sentence(found.string, found.start())
        return words[:1].upper() + words[1:] if is_first_word else words

    return expand


@lru_cache(maxsize=2048)
def _site_styles(rules: SiteRules) -> list[_SiteStyle]:
    styles = [
        _SiteStyle(HouseStyle((), re.compile(pattern, re.MULTILINE), "", rule))
        for pattern, rule in rules.each("patterns")
    ]
    removals = sorted(rules.each("remove"), key=lambda removal: -len(removal[0]))
    styles += [_SiteStyle(_literal(phrase, r"[.!]?[ \t]*", "", rule)) for phrase, rule in removals]
    replacements = {
        phrase: (to, entry.cite("replace")) for entry in rules.entries for phrase, to in entry.rules.replace.items()
    }
    for phrase in sorted(replacements, key=len, reverse=True):
        to, rule = replacements[phrase]
        styles.append(_SiteStyle(_literal(phrase, "", to.replace("\\", "\\\\"), rule), key_of(phrase)))
    return styles


def _literal(phrase: str, tail: str, to: str, rule: str) -> HouseStyle:
    """Matches whole words, in the case given, with any spacing and either apostrophe."""
    words = phrase.split()
    body = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    start = f"(?<![{LATIN}])" if re.match(f"[{LATIN}]", phrase) else ""
    end = f"(?![{LATIN}])" if re.match(f"[{LATIN}]", phrase[-1]) else ""
    longest_piece = max(re.split(r"[\s'’]", phrase.lower()), key=len)
    return HouseStyle((longest_piece,), re.compile(start + body + end + tail), to, rule)
