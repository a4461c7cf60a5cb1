"""The name of a site as people write it, which a revealed answer shows in place of "this site"."""

import re
from functools import lru_cache
from typing import Final

from debiasproxy.model.sites import Site
from debiasproxy.rules import RuleBook
from debiasproxy.stages.naming.name import SiteName, spans_of
from debiasproxy.stages.naming.searchable_text import SearchableText
from debiasproxy.stages.naming.site_names import SPELT_BY_DOMAIN, SiteNames
from debiasproxy.stages.naming.words import key_of

_MAX_TEXT: Final = 1000
_PAGE_WORDS: Final = re.compile(r"[\w&'’.!+ -]{2,60}")
"""What a name may consist of if a page supplied it."""


@lru_cache(maxsize=2048)
def listed_name(site: Site, book: RuleBook) -> str:
    """The name that the rules give a site. It is empty if they give none."""
    label = key_of(site.label)
    for entry in reversed(book.for_site(site).entries):
        if site.platform == entry.domain or site.platform in entry.rules.also:
            continue  # a host of many owners' sites is none of them
        names = [*entry.rules.names, *entry.rules.common_names]
        spelt = [name for name in names if key_of(name) in (label, "the" + label)]
        # An entry's own `display_name` is not that of a sister site which it also lists by name.
        is_sister = site.domain != entry.domain and key_of(entry.domain.partition(".")[0]) != label
        if entry.rules.display_name and not (is_sister and spelt):
            return entry.rules.display_name
        if names:
            return (spelt or names)[0]
    return ""


def learnt_name(site_names: SiteNames, texts: list[str]) -> str:
    """The name of a site that no rule names, from what a response has taught and from `texts` that may spell it.

    It is empty if there is none, or if the rules give that name to another site: any page can call itself "Amazon".
    """
    taught = [name.text for name in site_names.names if not name.is_listed and name.rule != SPELT_BY_DOMAIN]
    spelt = [name for name in site_names.names if name.rule == SPELT_BY_DOMAIN]
    name = taught[0] if taught else _as_written(spelt, texts)
    if not name or site_names.book.domain_named(name) or not (_PAGE_WORDS.fullmatch(name) or not name.isascii()):
        return ""
    return name


def _as_written(names: list[SiteName], texts: list[str]) -> str:
    """The first spelling with a capital that a text has for a domain's letters: "Brew Haven" for brewhaven.com."""
    for text in texts:
        for name in names:
            if written := _spelling(name, text[:_MAX_TEXT]):
                return written
    return ""


@lru_cache(maxsize=1024)  # a site writes its name alike in every search
def _spelling(name: SiteName, text: str) -> str:
    searchable = SearchableText(text)
    for start, end in spans_of(name, searchable) if name.key in searchable.squashed() else []:
        written = text[start:end]
        is_word = name.is_common and len(key_of(text)) > len(name.key)  # "Best Coffee" at coffee.example
        if written != written.lower() and key_of(written) == name.key and not is_word:
            return written
    return ""
