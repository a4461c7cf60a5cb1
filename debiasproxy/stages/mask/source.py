"""A site as one response shows it."""

from collections.abc import Mapping
from typing import NamedTuple

from debiasproxy.model.hits import Hit, Role
from debiasproxy.stages.naming.furniture import MAX_TITLE_LENGTH, strip_furniture
from debiasproxy.stages.naming.name_matching import long_names_in
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import words_of

_TEXT_SEARCHED_FOR_NAMES = 20_000
_TITLE, _TEXT = Role.TITLE, Role.TEXT


class SiteInResponse:
    __slots__ = ("_title_words", "_unread_titles", "identity")

    def __init__(self, identity: SiteNames) -> None:
        self.identity = identity
        self._unread_titles: list[str] = []
        self._title_words: set[str] = set()

    def learn_from(self, hit: Hit, query: Query) -> None:
        """Also strips the furniture, from which most names are learnt."""
        identity = self.identity
        if hit.source_name and identity.infers and "." not in hit.source_name.rstrip("."):
            name = identity.name_from(hit.source_name, "name that the search API gives the source")
            identity = identity.with_names([name])
        for item in hit.fields:
            if item.role is _TITLE:
                if names := strip_furniture(item, identity, query):
                    identity = identity.with_names(names)
                self._unread_titles.append(item.text)
            elif item.role is not _TEXT:
                continue
            if identity.may_shorten_name and (phrases := long_names_in(item.text[:_TEXT_SEARCHED_FOR_NAMES], identity)):
                rule = "name that the domain shortens"
                identity = identity.with_names([identity.name_from(text, rule) for text in dict.fromkeys(phrases)])
        self.identity = identity

    def has_title_word(self, word: str) -> bool:
        """The words of its hits' titles name what it offers."""
        while self._unread_titles:
            self._title_words.update(words_of(self._unread_titles.pop()[:MAX_TITLE_LENGTH]))
        return word in self._title_words


class Wording(NamedTuple):
    alone: str
    after_determiner: str
    """For "an Amazon customer", "our Amazon page"."""


OWN_SITE = Wording("this site", "site")
SOME_SOURCE = Wording("a source", "source")
Wordings = Mapping[SiteInResponse, Wording]
"""The sites to hide in a text, and the words to put for each."""
