"""One reading of one page, from its snapshot to its edits and to what the record keeps of it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice

from debiasproxy.browser.addresses import address_of
from debiasproxy.browser.offers import Offer, listed_price, marked_up_price, rating_of, read_terms
from debiasproxy.browser.orders import AddOn, Order, add_on, may_be_order
from debiasproxy.browser.page_text import PageText
from debiasproxy.browser.phrases import PageCleaner
from debiasproxy.browser.record import Listing, Place, SiteRecord
from debiasproxy.browser.snapshot import Card, Control, Edits, Gap, Snapshot
from debiasproxy.config.profiles import Steering
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import cue_reader
from debiasproxy.prices.line import price_line
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.prices.statements import words_of
from debiasproxy.prices.url_patterns import ARTICLE_PATH, is_one_item
from debiasproxy.rules import RuleBook
from debiasproxy.rules.steering import Kind
from debiasproxy.stages.steering.ads import AD_LINE
from debiasproxy.stages.steering.flags import flag_line
from debiasproxy.text.url_path import path_of

_REMOVABLE: tuple[Kind, ...] = ("promotions", "scarcity", "badges")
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


class Visit:
    """Works out a page's edits, and writes what it shows into its site's record."""

    def __init__(self, page: Snapshot, record: SiteRecord, switches: Steering, rules: RuleBook) -> None:
        self._page, self._record, self._switches, self._rules = page, record, switches, rules
        self._text = PageText(page.pieces)
        self._heading = self._main_heading()
        self._title = self._text.of(self._heading)[:200]
        self._edits = Edits(drop_ads=switches.ads == "drop")
        self.counts = Counter[str]()

    def edits(self) -> Edits:
        page, text, switches = self._page, self._text, self._switches
        page.cards = [card for card in page.cards if self._has_price(card)]
        in_cards = {number for card in page.cards for number in range(card.start, card.end)}
        buy_buttons = self._buy_buttons(in_cards)
        known = self._record.find(page.url, self._title)
        if not known and self._is_article(buy_buttons):
            return self._edits
        is_marked = not page.cards and _ITEM_TYPE.search(page.types)  # a list marks up each of its items too
        is_item = bool(known or (self._heading and (buy_buttons or is_one_item(page.url) or is_marked)))
        order = None if known else self._order()
        is_widget = page.is_frame and sum(map(len, text.texts)) <= _WIDGET
        has_extras = any(find_amounts(choice.label) for choice in page.choices)
        if not (is_item or order or page.cards or buy_buttons or is_widget or has_extras):
            return self._edits

        cleaner = PageCleaner(page, text, self._heading, self._rules)
        if switches.promotions:
            cleaner.remove_struck_prices()
        ordered = self._named_in(order) if order else []
        is_order = bool(ordered or (order and not is_item))
        item = self._item(in_cards) if is_item and not is_order else None
        cards = {number: self._card(card) for number, card in enumerate(page.cards) if card.url or not item}
        self._find_ads(cleaner, cards)
        offers = [*cards.values(), *filter(None, [item])]
        for offer in offers:
            offer.price = listed_price(offer, text, self._rules)
        if item and not item.price:
            if page.html is None:
                return Edits(wants_html=True)
            item.price = marked_up_price(page.html, item.url, text, self._rules)
        about = {number: offer for offer in offers for number in offer.pieces}
        if kinds := tuple(kind for kind in _REMOVABLE if getattr(switches, kind)):
            cleaner.remove_phrases(kinds, lambda at: about[at].price if at in about else None, keeps_amounts=is_order)
        self.counts.update(cleaner.removed)
        self._edits.texts = text.edited()

        is_list = len(cards) > 1 and not (item or is_order)  # where a ticked "Under $25" is a filter
        add_ons = [] if is_list else self._add_ons(in_cards, item, is_order=is_order)
        if order and is_order:
            self._settle_order(ordered, order, add_ons)
        else:
            self._note_offers(cards, item, add_ons)
        self._record.is_cut |= page.is_cut and not item
        return self._edits

    def _main_heading(self) -> list[int]:
        """The pieces of the heading that is most like the document's title. A logo may be a heading too."""
        pieces, title = self._page.pieces, words_of(self._page.title)
        in_cards = {card.name_start for card in self._page.cards}
        ranked = []
        for run in self._text.runs((number for number, piece in enumerate(pieces) if piece.heading), Gap.LINE):
            words, is_first_level = words_of(self._text.of(run)), pieces[run[0]].heading == 1
            if is_first_level or (len(words) > 1 and words <= title and run[0] not in in_cards):
                ranked.append((len(words & title) + 2 * is_first_level, -run[0], run))
        return max(ranked)[2] if ranked else []

    def _has_price(self, card: Card) -> bool:
        shown = (number for number in range(card.start, card.end) if not self._page.pieces[number].is_struck)
        lines = self._text.as_lines(shown, keeps_rows=False)
        lines = "\n".join(line for line in lines.splitlines() if len(line) <= _PRICE_LINE)
        return any(not cues & _NO_OFFER for cues in cue_reader(self._rules).read(lines, find_amounts(lines)))

    def _buy_buttons(self, in_cards: set[int]) -> list[Control]:
        buy = _finders(self._rules)[0]
        short = (each for each in self._page.controls if each.end - each.start <= 4 and each.start not in in_cards)
        named = [(each, self._text.name(each.start, each.end)) for each in short]
        words = set(buy.all_in(fold("\n".join(name for _, name in named if len(name) < 40))))
        return [each for each, name in named if any(word in name.lower() for word in words) and buy.is_in(name)]

    def _is_article(self, buy_buttons: list[Control]) -> bool:
        """Whether the page is for reading. Some shops call every page an article, but theirs have buttons that buy."""
        page = self._page
        if ARTICLE_PATH.search(path_of(page.url)):
            return not (_ITEM_TYPE.search(page.types) and any(each.is_button for each in buy_buttons))
        if is_one_item(page.url):
            return False
        if not _ARTICLE_TYPE.search(page.types):
            lengths = [len(text) for text in self._text.texts]
            is_prose = 2 * sum(length for length in lengths if length > _PRICE_LINE) > sum(lengths)
            is_sold = buy_buttons or page.choices or len(page.cards) > 2 or _ITEM_TYPE.search(page.types)
            return is_prose and not (is_sold or page.is_frame or self._order())
        in_cards = sum(card.end - card.start for card in page.cards)
        return not any(each.is_button for each in buy_buttons) and in_cards < len(page.pieces) / 3

    def _order(self) -> Order | None:
        """The cart or the checkout that the page is, if it is one. A list with a cart at its side is none."""
        text, pieces, start = self._text, self._page.pieces, self._heading[0] if self._heading else 0
        numbers = (number for number in range(start, len(pieces)) if not pieces[number].is_struck)
        if not may_be_order("\n".join(text.texts[start : start + _MAX_ORDER]), self._rules):
            return None
        order = Order(text.as_lines(islice(numbers, _MAX_ORDER)), self._rules)
        if order.total is None:
            return None
        above = order.above_total()
        lines = [text.as_lines(range(card.start, card.end)) for card in self._page.cards]
        prices = (min((amount.value for amount in find_amounts(each)), default=0) for each in lines if each in above)
        return order if sum(prices) <= order.total else None

    def _named_in(self, order: Order) -> list[Listing]:
        """The recorded items that an order names."""
        above = order.above_total().casefold()
        named = [each for each in self._record.listings if each.title and each.title.casefold().rstrip(".… ") in above]
        linked = [self._record.find(each.url) for each in self._page.controls if each.url] if len(named) > 1 else []
        named = [each for each in named if any(each is other for other in linked)] or named
        longest = max((each.title for each in named), key=len, default="")
        return [each for each in named if each.title == longest or each.title not in longest]

    def _item(self, in_cards: set[int]) -> Offer:
        """The page's own item: what stands below its heading, apart from other items and from options."""
        options = {number for each in self._page.choices for number in range(each.start, each.end)}
        pieces, length = [], 0
        for number in range(self._heading[-1] + 1 if self._heading else 0, len(self._page.pieces)):
            if number not in in_cards and (number not in options or len(options) > 12):
                pieces.append(number)
                if (length := length + len(self._text.texts[number]) + 1) > _ITEM_TEXT:
                    break
        return Offer(self._page.url, self._title, pieces)

    def _card(self, card: Card) -> Offer:
        return Offer(card.url, self._name_of(card), list(range(card.start, card.end)))

    def _name_of(self, card: Card) -> str:
        """A card's heading, or else the longest text without a price in the links that lead to its item."""
        text = self._text
        spans = [range(card.name_start, card.name_end)]
        if not any(self._page.pieces[number].heading for number in spans[0]):
            inside = (each for each in self._page.controls if card.start <= each.start < card.end)
            spans += [range(each.start, each.end) for each in inside if each.url == card.url]
        names = [text.of(cell) for span in spans for cell in text.runs(span, Gap.CELL)]
        names = [name for name in names if not find_amounts(name)] or [text.name(card.name_start, card.name_end)]
        return max(names, key=len)[:200]

    def _find_ads(self, cleaner: PageCleaner, cards: dict[int, Offer]) -> None:
        page, labels = self._page, cleaner.ad_labels()
        for _, group in groupby(cards, key=lambda number: page.cards[number].group):
            numbers = list(group)
            is_block = cleaner.heads_ads(page.cards[numbers[0]].start)
            for number in numbers:
                card = page.cards[number]
                own = [cell for cell in labels if card.start <= cell[0] < card.end]
                cards[number].is_ad = is_block or bool(own)
                if cards[number].is_ad and self._switches.ads:
                    for cell in own:
                        cleaner.remove_ad_label(cell)
                    cards[number].title = self._name_of(card)
                    self._note(max(card.name_end - 1, card.start), AD_LINE, "ads")
        if self._switches.ads:
            self._edits.ads = [page.cards[number].number for number, offer in cards.items() if offer.is_ad]
            self._edits.others = [page.cards[number].number for number, offer in cards.items() if not offer.is_ad]

    def _add_ons(self, in_cards: set[int], item: Offer | None, *, is_order: bool) -> list[AddOn]:
        """Flags the add-ons that came ticked, and returns all that are ticked."""
        found = []
        for choice in self._page.choices:
            each = add_on(choice, self._rules, is_order=is_order) if is_order or choice.start not in in_cards else None
            if not each or (item and item.price and each.cost == item.price.amount):  # a bundle lists the item too
                continue
            found.append(each)
            if each.is_preselected and self._switches.defaults:
                self._note(choice.end - 1, flag_line([each.flag]), "flagged")
        self._record.add_ons = found or self._record.add_ons
        return found

    def _note_offers(self, cards: dict[int, Offer], item: Offer | None, add_ons: list[AddOn]) -> None:
        for offer in [*cards.values(), *filter(None, [item])]:
            if not offer.price and not self._edits.texts.keys().isdisjoint(offer.pieces):
                offer.price = listed_price(offer, self._text, self._rules)  # a phrase may have hidden it
            offer.rating = rating_of(offer, self._text)
            read_terms(offer, self._text, self._rules)
            stated = list(offer.flags)
            if offer is item:
                offer.flags += {each.flag for each in add_ons if each.is_preselected}.difference(stated)
            listing = self._record.add(offer, Place.ITEM_PAGE if offer is item else Place.CARD)
            price = listing.price if listing and offer.price else offer.price
            has_fees = price and (price.fees or price.fees_extra)
            if not (has_fees or stated) or (at := self._price_piece(offer)) is None:
                continue
            if has_fees and self._switches.fees:
                self._note(at, price_line(price), "fees")
            if stated and self._switches.defaults:
                self._note(at, flag_line(stated), "flagged")
        if cards and not item and (here := address_of(self._page.url)):
            self._record.add_list_page(here, self._page.url, list(self._further_pages()))

    def _settle_order(self, ordered: list[Listing], order: Order, ticked: list[AddOn]) -> None:
        """Records what an order shows its item to cost. With several items, nothing says whose the fees are."""
        earlier = order.charged(self._record.add_ons)
        add_ons = ticked + [each for each in earlier if each not in ticked and not self._has_box_for(each)]
        if len(ordered) != 1 or not (listing := ordered[0]).price:
            return
        flags = sorted({each.flag for each in add_ons if each.is_preselected})
        if price := order.price_of_one(listing.price, add_ons):
            self._record.add(Offer(listing.url, listing.title, [], price, flags), Place.ORDER)
        else:
            listing.flags = [*flags, *(flag for flag in listing.flags if flag not in (*flags, "preselected_add_on"))]

    def _has_box_for(self, earlier: AddOn) -> bool:
        """Whether the page has its own box for an add-on, ticked or not. An amount beside a box is only an offer."""
        labels = (self._text.name(each.start, each.end) for each in self._page.controls if each.is_button)
        return any(amount.value == earlier.cost for label in labels for amount in find_amounts(label))

    def _price_piece(self, offer: Offer) -> int | None:
        """The piece that ends the first cell with the offer's price, or else with any amount."""
        base = offer.price and offer.price.amount - (offer.price.fees or 0)
        cells = [(cell, find_amounts(self._text.of(cell))) for cell in self._text.runs(offer.pieces, Gap.CELL)]
        own = [cell for cell, amounts in cells if any(amount.value == base for amount in amounts)]
        return next((cell[-1] for cell in own or [cell for cell, amounts in cells if amounts]), None)

    def _further_pages(self) -> Iterator[str]:
        """Where the list's pager leads. A button that loads more gives an empty link."""
        page, next_words = self._page, _finders(self._rules)[1]
        for each in page.controls:
            if each.end - each.start > 3 or any(card.start <= each.start < card.end for card in page.cards):
                continue
            name = fold(self._text.name(each.start, each.end)).strip(" ›»→>…")
            is_below = each.start >= page.cards[0].end
            is_worded = name in next_words and (each.url or " " in name)  # a bare "Next" button turns a carousel
            if each.is_next or is_worded or (each.url and is_below and _PAGE_NUMBER.fullmatch(name)):
                yield each.url

    def _note(self, piece: int, text: str, kind: str) -> None:
        self._edits.notes.append((piece, text))
        self.counts[kind] += 1


@lru_cache(maxsize=8)
def _finders(rules: RuleBook) -> tuple[PhraseFinder, frozenset[str]]:
    return PhraseFinder(map(fold, rules.prices.buy)), frozenset(map(fold, rules.prices.next_page))
