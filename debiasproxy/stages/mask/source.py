"""A site as one response shows it, and the words that stand in for it."""

from typing import Final, NamedTuple

from debiasproxy.model.hits import Hit, Role
from debiasproxy.stages.naming.furniture import MAX_TITLE_LENGTH, strip_furniture
from debiasproxy.stages.naming.name_matching import long_names_in
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import words_of

_TITLE: Final = Role.TITLE
_TEXT: Final = Role.TEXT


class SiteInResponse:
    """A site's names, with those that the hits of this response have taught."""

    def __init__(self, site_names: SiteNames) -> None:
        self.site_names = site_names
        self._unread_titles: list[str] = []
        self._title_words: set[str] = set()

    def learn_from(self, hit: Hit, query: Query) -> None:
        """Learns names from a hit, and strips its title's furniture, which teaches most of them."""
        site_names = self.site_names
        if hit.source_name and site_names.infers and "." not in hit.source_name.rstrip("."):
            name = site_names.name_from(hit.source_name, "name that the search API gives the source")
            site_names = site_names.with_names([name])
        for item in hit.fields:
            if item.role is _TITLE:
                if names := strip_furniture(item, site_names, query):
                    site_names = site_names.with_names(names)
                self._unread_titles.append(item.text)
            elif item.role is not _TEXT:
                continue
            if site_names.may_shorten_name and (phrases := long_names_in(item.text, site_names.label)):
                rule = "name that the domain shortens"
                site_names = site_names.with_names([site_names.name_from(text, rule) for text in phrases])
        self.site_names = site_names

    def has_title_word(self, word: str) -> bool:
        """Whether a word is in one of its hits' titles, which name what it offers."""
        while self._unread_titles:
            self._title_words.update(words_of(self._unread_titles.pop()[:MAX_TITLE_LENGTH]))
        return word in self._title_words


class StandIn(NamedTuple):
    """The words that take the place of a site's name."""

    alone: str
    after_determiner: str
    """For "an Amazon customer", "our Amazon page"."""


OWN_SITE: Final = StandIn("this site", "site")
SOME_SOURCE: Final = StandIn("a source", "source")
StandIns = dict[SiteInResponse, StandIn]
"""The sites to hide in a text, and the words to put for each."""
