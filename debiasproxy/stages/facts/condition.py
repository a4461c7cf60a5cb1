"""Finds whether an item is refurbished, used or open-box, from its address and its title."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from debiasproxy.model.hits import Hit
from debiasproxy.prices.url_patterns import MAX_ADDRESS
from debiasproxy.rules import RuleBook
from debiasproxy.stages.naming.furniture import MAX_TITLE_LENGTH
from debiasproxy.stages.naming.words import FUNCTION_WORDS, words_of
from debiasproxy.text.phrase_set import PhraseSet
from debiasproxy.text.url_path import path_of

_CONDITIONS = "refurbished", "used", "open_box"
_PARAMETER = re.compile(r"[?&]\w{0,20}condition=([^&#]+)", re.IGNORECASE)
_TITLE_SEPARATOR = re.compile(r"\s[-–—·]\s|[|:]")
_USED_AS_A_VERB = re.compile(
    r"\b(?:be|is|are|was|been|i|we|\w{2,20}ly) used\b|\bused (?:for|to|in|by|with|as|on|at|it)\b", re.IGNORECASE
)


class _Words:
    """The rules' words for conditions, spelt as `_spaced` spells a text."""

    def __init__(self, book: RuleBook) -> None:
        self.conditions = {_spaced(phrase): each for each in _CONDITIONS for phrase in book.fact_words[each]}
        self.doubts = frozenset(map(_spaced, book.fact_words["doubts"]))
        self._phrases = PhraseSet([*self.conditions, *map(_spaced, book.fact_words["new"])])

    def may_be_in(self, text: str) -> bool:
        return bool(self._phrases.found_in(_spaced(text)))

    def found_in(self, spaced: str) -> list[str]:
        """The phrases that stand as whole words. Chinese and Japanese show no word's edges."""
        return [each for each in self._phrases.found_in(spaced) if not each.isascii() or f" {each} " in f" {spaced} "]


_words = lru_cache(maxsize=8)(_Words)


def condition_in_labels(hit: Hit, book: RuleBook) -> str:
    """The one condition that a hit's host, path and title give. It is empty if they give none, or several."""
    words = _words(book)
    address, title = unquote(hit.url[:MAX_ADDRESS]), hit.title.text[:MAX_TITLE_LENGTH] if hit.title else ""
    if not words.may_be_in(f"{address} {title}"):
        return ""
    labels = *hit.site.subdomains, *path_of(address).split("/"), *_PARAMETER.findall(address)
    found = set(_in_domain(hit.site.label, words, book))
    for label in map(_spaced, (*labels, *_TITLE_SEPARATOR.split(title))):
        for phrase in words.found_in(label):
            parts = label.split()
            if phrase not in words.conditions or not words.doubts.isdisjoint(parts):
                return ""
            # "Used" is more often a verb, unless it opens the label: "used-cars", but not "used-for-cars".
            if phrase != "used" or (parts[0] == phrase and FUNCTION_WORDS.isdisjoint(parts[1:2])):
                found.add(words.conditions[phrase])
    return found.pop() if len(found) == 1 else ""


def states_a_condition(text: str, book: RuleBook) -> bool:
    """Whether a text gives any condition. A page's own word outranks its address."""
    return bool(_words(book).found_in(_spaced(_USED_AS_A_VERB.sub("", text))))


def conditions_in(text: str, book: RuleBook) -> set[str]:
    """The conditions that a text has a word for, in any sense of that word."""
    words = _words(book)
    return {words.conditions[phrase] for phrase in words.found_in(_spaced(text)) if phrase in words.conditions}


def _in_domain(label: str, words: _Words, book: RuleBook) -> Iterator[str]:
    """The conditions that a domain starts with, before a whole word: "usedphones", but not "usedom"."""
    key = _spaced(label).replace(" ", "")
    for phrase, condition in words.conditions.items():
        rest = key.removeprefix(phrase.replace(" ", ""))
        if rest != key and (not rest or (len(rest) > 3 and rest in book.ordinary_words)):
            yield condition


def _spaced(text: str) -> str:
    return " ".join(words_of(text))
