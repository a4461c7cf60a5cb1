"""House styles: boilerplate and habits of wording that tell a site as surely as its name."""

import re
from collections.abc import Callable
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


def remove_house_styles(
    item: Field, identities: list[Identity], book: RuleBook, query: Query, *, is_page_text: bool
) -> None:
    original, lower = item.text, item.text.lower()
    styles = [style for identity in identities for style in _boilerplate(identity.rules)] if is_page_text else []
    for identity in identities:
        pairs = _replacements(identity.rules)
        styles += [style for subject, style in pairs if style.may_match(lower) and not query.asks_about(subject)]
    for style in (*styles, *(book.text_styles if is_page_text else ())):
        if style.may_match(lower):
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
def _boilerplate(rules: SiteRules) -> list[HouseStyle]:
    patterns = [
        HouseStyle((), re.compile(each.pattern, re.MULTILINE), each.to, rule) for each, rule in rules.each("patterns")
    ]
    removals = sorted(rules.each("remove"), key=lambda removal: -len(removal[0]))
    # A phrase that runs on into a sentence is no label: "Open in app settings to change it".
    return patterns + [
        _literal(phrase, r"(?! [a-z])[.!]?[ \t]*" if phrase[-1].isalpha() else r"[ \t]*", "", rule)
        for phrase, rule in removals
    ]


@lru_cache(maxsize=2048)
def _replacements(rules: SiteRules) -> list[tuple[str, HouseStyle]]:
    """Each with the key of its phrase, longest first."""
    table = {
        phrase: (to, entry.cite("replace")) for entry in rules.entries for phrase, to in entry.rules.replace.items()
    }
    return [
        (key_of(phrase), _literal(phrase, "", to.replace("\\", "\\\\"), rule))
        for phrase, (to, rule) in sorted(table.items(), key=lambda item: -len(item[0]))
    ]


def _literal(phrase: str, tail: str, to: str, rule: str) -> HouseStyle:
    """Matches whole words, in the case given, with any spacing and either apostrophe."""
    words = phrase.split()
    body = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
    start = f"(?<![{LATIN}])" if re.match(f"[{LATIN}]", phrase) else ""
    end = f"(?![{LATIN}])" if re.match(f"[{LATIN}]", phrase[-1]) else ""
    longest_piece = max(re.split(r"[\s'’]", phrase.lower()), key=len)
    return HouseStyle((longest_piece,), re.compile(start + body + end + tail), to, rule)
