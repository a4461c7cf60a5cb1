"""Collects the names and domains by which a text could tell its site."""

import re
from functools import lru_cache
from typing import Final

from debiasproxy.model.sites import Site, unicode_host
from debiasproxy.rules import RuleBook, SiteRules
from debiasproxy.stages.naming.languages import languages_of_script, languages_of_site, zipf
from debiasproxy.stages.naming.name import SiteName
from debiasproxy.stages.naming.spelt_out_letters import letters_behind
from debiasproxy.stages.naming.words import FUNCTION_WORDS, key_of

# What a firm adds to its name when the plain domain is taken: getzep.com, atmeta.com, notionhq.com.
_DOMAIN_PADDING: Final = re.compile(
    r"^(?:the|get|try|use|join|hello|shop|go|my|at)|(?:online|official|store|shop|app|hq|inc)$"
)
_MAX_GUESSES: Final = 8
SPELT_BY_DOMAIN: Final = "name spelt by the domain"
EVERYDAY: Final = 4.5
"""The Zipf frequency from which a word of another script is likelier to be meant as a word than as a name."""


class SiteNames:
    """A site's names and domains, with what the rules say of it.

    It is shared by every response with its site, so nothing in it changes but what it has learnt of furniture.
    """

    __slots__ = (
        "book", "domain_keys", "domain_stems", "domains", "endings", "fillers", "has_own_products", "has_rules",
        "infers", "keys", "label", "languages", "long_stem", "may_shorten_name", "names", "native_letters",
        "own_words", "rules", "site",
    )  # fmt: skip

    def __init__(self, site: Site, book: RuleBook, names: tuple[SiteName, ...], domains: tuple[str, ...]) -> None:
        self.site, self.book, self.names = site, book, names
        self.domains = domains
        """Its own and its sisters'. `shop.*` stands for that label under any suffix."""
        self.rules = book.for_site(site)
        self.has_rules = bool(self.rules.entries)
        self.has_own_products = bool(self.rules.value("own_products"))
        self.infers = bool(self.rules.value("infer"))
        self.label = label = key_of(site.label)
        self.languages = languages_of_site(site)
        self.long_stem = label[:-2] if len(label) > 8 and label[-1] in "aiou" else ""
        """What a case ending would leave of a long label. It is worth seeking even in a text that looks English."""
        self.native_letters = letters_behind(label, self.languages) if self.infers else ""
        """Those that its name may have where its domain spells them out."""
        self.keys = tuple(name.key for name in names)
        self.domain_stems = tuple(domain.rstrip("*") for domain in domains)
        spelt = [site.host.removeprefix("www."), *domains]
        self.domain_keys = tuple({key_of(domain.replace("*", "com")) for domain in spelt})
        self.fillers: frozenset[str] = _fillers(book)
        """Words that say nothing new beside any site's name."""
        self.own_words = [*site.subdomains, *site.suffix.split("."), *(name.key for name in names if name.is_listed)]
        """Those that say nothing new beside this one's."""
        is_odd_word = len(label) >= 3 and label.isascii() and label[0].isalpha() and label not in book.ordinary_words
        self.may_shorten_name = is_odd_word and self.infers and not self.has_rules
        self.endings: dict[str, tuple[tuple[SiteName, ...], str]] = {}
        """Ends of titles that were found to be its name, with what each teaches and the rule to cite."""

    def name_from(self, text: str, rule: str) -> SiteName:
        return _guessed_name(text, rule, self.book)

    def is_venue(self, words: list[str]) -> bool:
        """Whether words are the name of a hotel or the like, on its own site. To hide it would hide the item."""
        return len(words) > 1 and not self.has_rules and not self.book.venue_words.isdisjoint(words)

    def with_names(self, names: list[SiteName]) -> "SiteNames":
        """A copy that also has the names that a response has taught."""
        return _taught(self, tuple(names)) if names else self

    def with_domain(self, domain: str) -> "SiteNames":
        """A copy that also has another spelling of its domain."""
        return self if domain in self.domains else SiteNames(self.site, self.book, self.names, (*self.domains, domain))


@lru_cache(maxsize=8)
def _fillers(book: RuleBook) -> frozenset[str]:
    return FUNCTION_WORDS | book.site_words | book.places


@lru_cache(maxsize=1024)
def _taught(site_names: SiteNames, names: tuple[SiteName, ...]) -> SiteNames:
    old = site_names.names
    # A short domain is sought only as it is spelt, so "AT&T" still adds to att.com.
    known = {name.key for name in old if name.is_listed or len(name.key) > 3 or name.text != name.key}
    room = _MAX_GUESSES - sum(not name.is_listed for name in old)
    new = {name.key: name for name in names if name.key and name.key not in known and name not in old}
    if not new or room <= 0:
        return site_names
    return SiteNames(site_names.site, site_names.book, (*old, *list(new.values())[:room]), site_names.domains)


@lru_cache(maxsize=1024)
def identify(site: Site, book: RuleBook) -> SiteNames:
    """The names and domains that the rules list for a site, and the names that its domain spells."""
    rules = book.for_site(site)
    names = [SiteName(text, key_of(text), rule, is_listed=True) for text, rule in rules.each("names")]
    names += [SiteName(text, key_of(text), rule, True, True) for text, rule in rules.each("common_names")]
    domain = site.domain.removeprefix("www.") if site.suffix.count(".") else site.domain  # www.gov.uk is on a suffix
    domains = [domain, unicode_host(domain), site.platform]
    domains += [domain for entry in rules.entries for domain in (entry.domain, *entry.rules.also)]
    if rules.value("infer"):
        known = {name.key for name in names}
        names += [name for name in _spelt_by_domain(site, rules, book) if name.key and name.key not in known]
    return SiteNames(site, book, tuple(names), tuple(dict.fromkeys(filter(None, domains))))


def _spelt_by_domain(site: Site, rules: SiteRules, book: RuleBook) -> list[SiteName]:
    keys = [label := key_of(site.label)]
    core = _DOMAIN_PADDING.sub("", label, count=1)
    if len(core) >= 4 and not _is_ordinary(label, book) and not rules.entries and not _is_ordinary(core, book):
        keys.append(core)
    return [_guessed_name(key, SPELT_BY_DOMAIN, book) for key in dict.fromkeys(keys)]


def _guessed_name(text: str, rule: str, book: RuleBook) -> SiteName:
    key = key_of(text)
    is_doubtful = len(key) <= 2 if key.isascii() else " " in text and _is_everyday_phrase(text)
    return SiteName(text, key, rule, is_common=is_doubtful or _is_ordinary(key, book))


def _is_everyday_phrase(text: str) -> bool:
    """Whether a phrase in another script has only everyday words. One in a script with no word list may have."""
    words = [(word, languages_of_script(word)) for word in text.split()]
    return all(not languages or zipf(word, languages) >= EVERYDAY for word, languages in words)


def _is_ordinary(key: str, book: RuleBook) -> bool:
    return key in book.ordinary_words or key in book.places or key in book.site_words or key.isdigit()
