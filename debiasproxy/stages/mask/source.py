"""A site as one response shows it, and the words that stand in for it."""

from typing import Final, NamedTuple

from debiasproxy.model.hits import Field, Hit, Role
from debiasproxy.stages.naming.display_name import learnt_name, listed_name
from debiasproxy.stages.naming.furniture import (
    MAX_TITLE_LENGTH,
    strip_furniture,
    strip_leading_name,
    strip_own_section,
    strip_shared_ending,
)
from debiasproxy.stages.naming.name_matching import long_names_in
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.spelt_out_letters import native_spellings
from debiasproxy.stages.naming.words import words_of
from debiasproxy.text.html import has_markup, joined_words

_TITLE: Final = Role.TITLE
_TEXT: Final = Role.TEXT
_HITS_FOR_SPELLING: Final = 5
_CHANGES_FOR_SPELLING: Final = 10


class SiteInResponse:
    """A site's names, with those that the hits of this response have taught."""

    def __init__(self, site_names: SiteNames) -> None:
        self.site_names = site_names
        self.bare_titles: list[Field] = []
        """Those of its results' titles in which no furniture was found."""
        self.first_url = ""
        self._has_furniture = False
        self._unread_titles: list[str] = []
        self._title_words: set[str] = set()
        self._hits: list[Hit] = []
        self.listed_name = self._display_name = listed_name(site_names.site, site_names.book)

    def learn_from(self, hit: Hit, query: Query) -> None:
        """Learns names from a hit, and strips its title's furniture, which teaches most of them."""
        site_names = self.site_names
        self._hits.append(hit)
        if hit.is_result and not self.first_url:
            self.first_url = hit.url
        if hit.source_name and site_names.infers and "." not in hit.source_name.rstrip("."):
            name = site_names.name_from(hit.source_name, "name that the search API gives the source")
            site_names = site_names.with_names([name])
        if site_names.native_letters:
            site_names = _with_native_spelling(site_names, hit)
        for item in hit.fields:
            if item.role is _TITLE:
                title = item.text
                if names := strip_furniture(item, site_names, query, hit.body.text if hit.body else ""):
                    site_names = site_names.with_names(names)
                if item.text == title and site_names.has_own_products:
                    strip_own_section(item, hit.url, site_names, query)
                elif item.text == title and site_names.has_rules and hit.body:
                    strip_leading_name(item, hit.body.text, site_names, query)
                if item.text != title:
                    self._has_furniture = True
                elif hit.is_result:
                    self.bare_titles.append(item)
                self._unread_titles.append(item.text)
            elif item.role is not _TEXT:
                continue
            if site_names.may_shorten_name and (phrases := long_names_in(item.text, site_names.label)):
                rule = "name that the domain shortens"
                site_names = site_names.with_names([site_names.name_from(text, rule) for text in phrases])
        self.site_names = site_names

    def learn_from_agreement(self, query: Query) -> None:
        """Takes the end that its titles share for its name, if no other name has shown in them."""
        site_names, titles, self.bare_titles = self.site_names, self.bare_titles, []
        if not self._has_furniture and not site_names.has_rules:
            self.site_names = site_names.with_names(strip_shared_ending(titles, site_names, query))

    def display_name(self) -> str:
        """Its name as people write it, or "". Call it after masking, since what that took out shows the spelling."""
        if self._hits and not self._display_name:
            hits, self._hits = self._hits[:_HITS_FOR_SPELLING], []
            texts = [hit.source_name for hit in hits if hit.source_name]
            for item in [item for hit in hits for item in (hit.title, hit.body) if item]:
                texts += [change.before for change in item.changes[:_CHANGES_FOR_SPELLING] if "/" not in change.before]
            self._display_name = learnt_name(self.site_names, texts + [hit.title.text for hit in hits if hit.title])
        return self._display_name

    def has_title_word(self, word: str) -> bool:
        """Whether a word is in one of its hits' titles, which name what it offers."""
        while self._unread_titles:
            self._title_words.update(words_of(self._unread_titles.pop()[:MAX_TITLE_LENGTH]))
        return word in self._title_words


def _with_native_spelling(site_names: SiteNames, hit: Hit) -> SiteNames:
    """Adds the spelling with umlauts or the like that a hit has: of the domain if it has that, or else of the name."""
    texts = [item.text for item in hit.fields if item.role is _TITLE or item.role is _TEXT]
    text = "\n".join([joined_words(each) if each.isascii() and has_markup(each) else each for each in texts])
    spellings = native_spellings(text, site_names.label, site_names.native_letters)
    for found in spellings:
        if found["suffix"]:  # "bücher.de" is the shop, and "Bücher" are books
            return site_names.with_domain(found[0].lower())
    return site_names.with_names([site_names.name_from(found[0], "name spelt by the domain") for found in spellings])


class StandIn(NamedTuple):
    """The words that take the place of a site's name."""

    alone: str
    after_determiner: str
    """For "an Amazon customer", "our Amazon page"."""
    url: str = ""
    """With an address, the words become a link to it, by which they can be revealed wherever they are quoted."""


OWN_SITE: Final = StandIn("this site", "site")
SOME_SOURCE: Final = StandIn("a source", "source")
StandIns = dict[SiteInResponse, StandIn]
"""The sites to hide in a text, and the words to put for each."""
