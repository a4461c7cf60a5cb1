"""Tells what a page is, and finds its parts: its heading, its cards, its own item, its order and its pager."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice

from debiasproxy.browser.offers import Offer, listed_price
from debiasproxy.browser.orders import Order, may_be_order
from debiasproxy.browser.page_text import PageText
from debiasproxy.browser.snapshot import Card, Control, Gap, Snapshot
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import cue_reader
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.prices.statements import words_of
from debiasproxy.prices.url_patterns import ARTICLE_PATH, is_one_item
from debiasproxy.rules import RuleBook
from debiasproxy.text.url_path import path_of

_ARTICLE_TYPE = re.compile(r"article|blogposting", re.IGNORECASE)
_ITEM_TYPE = re.compile(r"\b(?:product|hotel|lodgingbusiness)\b(?!\.group)", re.IGNORECASE)
_NO_OFFER = {"shipping", "saving"}
"""A banner has such amounts, and may look like a card."""
_ITEM_TEXT = 2500
"""How much of the text below an item's heading is taken to be about its offer."""
_PRICE_LINE = 120
"""An amount in a longer line is part of a story."""
_WIDGET = 300
"""A frame with no more text than this may be a shop's counter or countdown."""
_MAX_ORDER = 400
"""How many pieces of text below the heading are searched for a total."""
_PAGE_NUMBER = re.compile(r"(?:(?:go to )?page )?\d{1,4}")
_MANY_CARDS = 3


class Outline:
    """The parts of one page."""

    def __init__(self, page: Snapshot, text: PageText, rules: RuleBook) -> None:
        self._page, self._text, self._rules = page, text, rules
        self.cards = [card for card in page.cards if self._has_price(card)]
        self.in_cards = {number for card in self.cards for number in range(card.start, card.end)}
        self.heading = self._main_heading()
        self.title = text.of(self.heading)[:200]
        self._buy_buttons = self._find_buy_buttons()

    def is_for_shopping(self) -> bool:
        """Whether the page has anything to do with buying. Any other is left as it is."""
        page = self._page
        if self._is_article():
            return False
        is_widget = page.is_frame and sum(map(len, self._text.texts)) <= _WIDGET
        has_extras = any(find_amounts(choice.label) for choice in page.choices)
        priced = (listed_price(self.offer_in(card), self._text, self._rules) for card in self.cards)
        is_list = len(self.cards) >= _MANY_CARDS or any(priced)
        return bool(self._buy_buttons or is_list or is_widget or has_extras or self.is_item() or self.order)

    def is_item(self, *, is_recorded: bool = False) -> bool:
        """Whether the page is about one item. `is_recorded` says that a card has led to it."""
        start = self.heading[-1] if self.heading else 0
        if is_one_item(self._page.url):
            return is_recorded or bool(self.heading)
        if len(below := [card for card in self.cards if card.start > start]) >= _MANY_CARDS:
            between = range(start, below[0].start)
            has_offer = any(each.start in between for each in self._buy_buttons)
            if not (has_offer or (is_recorded and find_amounts(self._text.as_lines(between)))):
                return False
        is_marked = not self.cards and _ITEM_TYPE.search(self._page.types)  # a list marks up its items too
        return is_recorded or bool(self.heading and (self._buy_buttons or is_marked))

    @cached_property
    def order(self) -> Order | None:
        """The cart or the checkout that the page is, if it is one. A list with a cart at its side is none."""
        text, pieces, start = self._text, self._page.pieces, self.heading[0] if self.heading else 0
        numbers = (number for number in range(start, len(pieces)) if not pieces[number].is_struck)
        if not may_be_order("\n".join(text.texts[start : start + _MAX_ORDER]), self._rules):
            return None
        order = Order(text.as_lines(islice(numbers, _MAX_ORDER)), self._rules)
        if order.total is None:
            return None
        above = order.above_total()
        lines = [text.as_lines(range(card.start, card.end)) for card in self.cards]
        prices = (min((amount.value for amount in find_amounts(each)), default=0) for each in lines if each in above)
        return order if sum(prices) <= order.total else None

    def item(self) -> Offer:
        """The page's own item: what stands below its heading, apart from other items and from options."""
        options = {number for each in self._page.choices for number in range(each.start, each.end)}
        pieces, length = [], 0
        for number in range(self.heading[-1] + 1 if self.heading else 0, len(self._page.pieces)):
            if number not in self.in_cards and (number not in options or len(options) > 12):
                pieces.append(number)
                if (length := length + len(self._text.texts[number]) + 1) > _ITEM_TEXT:
                    break
        return Offer(self._page.url, self.title, pieces)

    def offer_in(self, card: Card) -> Offer:
        return Offer(card.url, self.name_of(card), list(range(card.start, card.end)))

    def name_of(self, card: Card) -> str:
        """A card's heading, or else the longest text without a price in the links that lead to its item."""
        text = self._text
        spans = [range(card.name_start, card.name_end)]
        if not any(self._page.pieces[number].heading for number in spans[0]):
            links = [span for span in self._links.get(card.url, ()) if card.start <= span.start < card.end]
            if not spans[0] or spans[0] in links:  # or else the script found that they do not name it
                spans += links
        names = [text.of(cell) for span in spans for cell in text.runs(span, Gap.CELL)]
        names = [name for name in names if not find_amounts(name)] or [text.name(card.name_start, card.name_end)]
        return max(names, key=len)[:200]

    def further_pages(self) -> Iterator[str]:
        """Where the list's pager leads. A button that loads more gives an empty link."""
        page, next_words = self._page, _finders(self._rules)[1]
        for each in page.controls:
            if each.end - each.start > 3 or each.start in self.in_cards:
                continue
            name = fold(self._text.name(each.start, each.end)).strip(" ›»→>…")
            is_below = each.start >= self.cards[0].end
            is_worded = name in next_words and (each.url or " " in name)  # a bare "Next" button turns a carousel
            if each.is_next or is_worded or (each.url and is_below and _PAGE_NUMBER.fullmatch(name)):
                yield each.url

    @cached_property
    def amounts_offered(self) -> set[Decimal]:
        """The amounts in the labels of boxes and buttons. Unless its box is ticked, such an amount is not charged."""
        labels = (self._text.name(each.start, each.end) for each in self._page.controls if each.is_button)
        return {amount.value for amount in find_amounts("\n".join(labels))}

    @cached_property
    def _links(self) -> dict[str, list[range]]:
        """The pieces of the links to each address."""
        links: dict[str, list[range]] = {}
        for each in self._page.controls:
            links.setdefault(each.url, []).append(range(each.start, each.end))
        return links

    def _main_heading(self) -> list[int]:
        """The pieces of the heading that is most like the document's title. A logo may be a heading too."""
        pieces, title = self._page.pieces, words_of(self._page.title)
        ranked = []
        for run in self._text.runs((number for number, piece in enumerate(pieces) if piece.heading), Gap.LINE):
            words, is_first_level = words_of(self._text.of(run)), pieces[run[0]].heading == 1
            if is_first_level or (len(words) > 1 and words <= title and run[0] not in self.in_cards):
                ranked.append((len(words & title) + 2 * is_first_level, -run[0], run))
        return max(ranked)[2] if ranked else []

    def _has_price(self, card: Card) -> bool:
        shown = (number for number in range(card.start, card.end) if not self._page.pieces[number].is_struck)
        lines = self._text.as_lines(shown, keeps_rows=False)
        lines = "\n".join(line for line in lines.splitlines() if len(line) <= _PRICE_LINE)
        return any(not cues & _NO_OFFER for cues in cue_reader(self._rules).read(lines, find_amounts(lines)))

    def _find_buy_buttons(self) -> list[Control]:
        buy = _finders(self._rules)[0]
        short = (each for each in self._page.controls if each.end - each.start <= 4 and each.start not in self.in_cards)
        named = [(each, self._text.name(each.start, each.end)) for each in short]
        words = set(buy.all_in(fold("\n".join(name for _, name in named if len(name) < 40))))
        return [each for each, name in named if any(word in name.lower() for word in words) and buy.is_in(name)]

    def _is_article(self) -> bool:
        """Whether the page is for reading. Some shops call every page an article, but theirs have buttons that buy."""
        page, buy_buttons = self._page, self._buy_buttons
        if ARTICLE_PATH.search(path_of(page.url)):
            return not (_ITEM_TYPE.search(page.types) and any(each.is_button for each in buy_buttons))
        if is_one_item(page.url):
            return False
        if not _ARTICLE_TYPE.search(page.types):
            lengths = [len(text) for text in self._text.texts]
            is_prose = 2 * sum(length for length in lengths if length > _PRICE_LINE) > sum(lengths)
            is_sold = buy_buttons or page.choices or len(self.cards) >= _MANY_CARDS or _ITEM_TYPE.search(page.types)
            return is_prose and not (is_sold or page.is_frame or self.order)
        return not any(each.is_button for each in buy_buttons) and len(self.in_cards) < len(page.pieces) / 3


@lru_cache(maxsize=8)
def _finders(rules: RuleBook) -> tuple[PhraseFinder, frozenset[str]]:
    return PhraseFinder(map(fold, rules.prices.buy)), frozenset(map(fold, rules.prices.next_page))
