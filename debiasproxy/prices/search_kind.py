"""Decides whether a search or a page is for shopping or for lodging, and which hits can have a price."""

import re
from collections.abc import Sequence
from functools import lru_cache

from debiasproxy.model.hits import Hit, SearchKind
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.prices.url_patterns import (
    ARTICLE_PATH,
    LODGING_PATH,
    MAX_ADDRESS,
    is_item_path,
    is_list_or_article,
    is_one_item,
)
from debiasproxy.rules import RuleBook
from debiasproxy.text.url_path import path_of

_BUDGET = re.compile(
    r"\b(?:under|below|less than|up to|max|unter|moins de|menos de) (?:[$€£]|\d+ ?(?:[$€£]|dollars|euros?))"
)
_ROUND_UP = re.compile(
    r"\b(?:\d+ (?:best|top|cheapest|beste?n?|meilleurs|mejores)|top \d+|the best)\b|^best\b|\bbuying guide\b| vs\.? "
)
_TEXT_READ = 1500
_SHARE_OF_SHOPS = 0.4


class SearchClassifier:
    """Classifies searches and their hits, by the words and the kinds of site in the rules."""

    def __init__(self, rules: RuleBook) -> None:
        self._rules = rules
        self._words = words = rules.prices.searches
        self._reading_kinds = frozenset(words.reading_kinds)
        self._buying, self._comparing, self._lodging, self._other_subject, self._other_travel, self._buy_button = (
            PhraseFinder(map(fold, phrases))
            for phrases in (
                words.buying,
                words.comparing,
                words.lodging,
                words.other_subjects,
                words.other_travel,
                [phrase for phrase in rules.prices.buy if " " in phrase],  # "reserve" alone is also prose
            )
        )

    def kind(self, query: str, hits: Sequence[Hit]) -> SearchKind | None:
        """Whether the query and its hits make a shopping search, a lodging search, or neither (None)."""
        query, half = query[:_TEXT_READ], len(hits) / 2
        if len(listed := [hit.offers for hit in hits if hit.offers]) >= max(half, 1):
            return listed[0]
        hosts, sellers, products, readings, undecided = self._counted(hits)
        is_buying = self._buying.is_in(query) or _BUDGET.search(fold(query))
        asks_for_lodging, is_comparing = self._lodging.is_in(query), self._comparing.is_in(query)
        is_plain = not (is_buying or asks_for_lodging or is_comparing or hosts >= half)
        for index, text in enumerate(undecided):
            if is_plain and sellers + len(undecided) - index < _SHARE_OF_SHOPS * len(hits):
                return None  # the rest cannot make it a shopping search, so they need not be read
            sellers += self._buy_button.is_in(text[:_TEXT_READ])
        if not hits or (not hosts and not sellers and readings >= half):
            return None
        is_lodging = asks_for_lodging and sellers <= max(hosts, half / 2)
        are_shops = sellers >= _SHARE_OF_SHOPS * len(hits)
        # "Cast" and "policy" are also in "cast iron pan" and "cancellation policy", so the hits can outvote them.
        is_outvoted = hosts >= half if is_lodging else products >= half or (are_shops and (products or is_buying))
        if self._other_subject.is_in(query) and not is_outvoted:
            return None
        if is_lodging:
            titles = sum(bool(hit.title and self._lodging.is_in(hit.title.text[:_TEXT_READ])) for hit in hits)
            return "lodging" if hosts or titles >= half else None
        if self._other_travel.is_in(query) and not products:
            return None
        if hosts > sellers:
            return "lodging" if hosts >= half else None
        return "shopping" if is_buying or are_shops or (sellers and is_comparing) else None

    def is_item(self, hit: Hit) -> bool:
        """Whether a hit is one product or one property."""
        return bool(hit.offers) or (not self._is_for_reading(hit) and is_one_item(hit.url))

    def may_have_price(self, hit: Hit) -> bool:
        """Whether a hit could have a price of its own. A listing or an article has none, whatever amounts it shows."""
        if self.is_item(hit):
            return True
        if self._is_for_reading(hit) or is_list_or_article(hit.url):
            return False
        return not (hit.title and _ROUND_UP.search(fold(hit.title.text[:_TEXT_READ])))

    def sells(self, hit: Hit) -> bool:
        """Whether there is a sign that a hit offers something, be it one item or a list of them."""
        if hit.is_ad or self.is_item(hit):
            return True
        path = path_of(hit.url[:MAX_ADDRESS])
        if self._is_for_reading(hit) or ARTICLE_PATH.search(path):
            return False
        is_seller = self.is_on_a_shop(hit) or "/shop/" in path
        return is_seller or bool(hit.body and self._buy_button.is_in(hit.body.text[:_TEXT_READ]))

    def is_article(self, hit: Hit) -> bool:
        """Whether a hit's address shows that it is for reading."""
        return self._is_for_reading(hit) or bool(ARTICLE_PATH.search(path_of(hit.url[:MAX_ADDRESS])))

    def is_lodging(self, hit: Hit, title: str) -> bool:
        """Whether a page, if it sells anything, sells a stay."""
        is_host = self._kind_of_site(hit) in self._words.lodging_kinds
        return is_host or bool(LODGING_PATH.search(path_of(hit.url[:MAX_ADDRESS]))) or self._lodging.is_in(title[:300])

    def is_on_a_shop(self, hit: Hit) -> bool:
        return self._kind_of_site(hit) in (*self._words.shop_kinds, *self._words.lodging_kinds)

    def speaks_of_buying(self, text: str) -> bool:
        return self._buy_button.is_in(text)

    def _kind_of_site(self, hit: Hit) -> str | None:
        kind: str | None = self._rules.for_site(hit.site).value("kind")
        return kind

    def _is_for_reading(self, hit: Hit) -> bool:
        return self._kind_of_site(hit) in self._reading_kinds

    def _counted(self, hits: Sequence[Hit]) -> tuple[int, int, int, int, list[str]]:
        """Counts the hits that offer lodging, sell something else, are one item, and are for reading.

        Last come the texts of those that are sellers only if they have a button to buy with.
        """
        hosts = sellers = products = readings = 0
        undecided = []
        for hit in hits:
            kind, path = self._kind_of_site(hit), path_of(hit.url)
            is_for_reading = kind in self._reading_kinds
            start = path if len(hit.url) <= MAX_ADDRESS else path_of(hit.url[:MAX_ADDRESS])
            is_item = bool(hit.offers) or (not is_for_reading and is_item_path(start))
            readings += is_for_reading
            products += is_item
            if kind in self._words.lodging_kinds or (is_item and LODGING_PATH.search(path)):
                hosts += 1
            elif is_item or (hit.listed_price and not is_for_reading):
                sellers += 1
            elif not path:  # a search that finds front pages is for the firm, not its goods
                continue
            elif kind in self._words.shop_kinds or "/shop/" in path:
                sellers += 1
            elif hit.body and not is_for_reading:
                undecided.append(hit.body.text)
        return hosts, sellers, products, readings, undecided


search_classifier = lru_cache(maxsize=8)(SearchClassifier)
