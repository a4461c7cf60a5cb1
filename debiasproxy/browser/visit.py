"""One reading of one page, from its snapshot to its edits and to what the record keeps of it."""

from collections import Counter
from itertools import groupby

from debiasproxy.browser.addresses import address_of
from debiasproxy.browser.offers import Offer, listed_price, marked_up_price, rating_of, read_terms
from debiasproxy.browser.orders import AddOn, Order, add_on
from debiasproxy.browser.outline import Outline
from debiasproxy.browser.page_text import PageText
from debiasproxy.browser.phrases import PageCleaner
from debiasproxy.browser.record import Listing, Place, SiteRecord
from debiasproxy.browser.snapshot import Card, Edits, Gap, Snapshot
from debiasproxy.config.profiles import Steering
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.line import price_line
from debiasproxy.rules import RuleBook
from debiasproxy.rules.steering import Kind
from debiasproxy.stages.steering.ads import AD_LINE
from debiasproxy.stages.steering.flags import flag_line

_REMOVABLE: tuple[Kind, ...] = ("promotions", "scarcity", "badges")
_MAX_ADD_ONS = 50


class Visit:
    """Works out a page's edits, and writes what it shows into its site's record."""

    def __init__(self, page: Snapshot, record: SiteRecord, switches: Steering, rules: RuleBook) -> None:
        self._page, self._record, self._switches, self._rules = page, record, switches, rules
        self._text = PageText(page.pieces)
        self._outline = Outline(page, self._text, rules)
        self._edits = Edits(drop_ads=switches.ads == "drop")
        self.counts = Counter[str]()

    def edits(self) -> Edits:
        page, text, outline, switches = self._page, self._text, self._outline, self._switches
        is_recorded = self._record.find(page.url, outline.title) is not None
        if not (is_recorded or outline.is_for_shopping()):
            return self._edits
        is_item = outline.is_item(is_recorded=is_recorded)
        order = None if is_recorded else outline.order
        ordered = self._named_in(order) if order else []
        if is_item and not ordered:
            order = None  # an item's page may show a total too
        item = outline.item() if is_item and not order else None

        cleaner = PageCleaner(page, text, outline, self._rules)
        if switches.promotions:
            cleaner.remove_struck_prices()
        cards = {card: outline.offer_in(card) for card in outline.cards if card.url or not item}
        self._find_ads(cleaner, cards)
        offers = [*cards.values(), *filter(None, [item])]
        for offer in offers:
            offer.price = listed_price(offer, text, self._rules)
        if item and not item.price:
            if page.html is None:
                return Edits(wants_html=True)
            item.price = marked_up_price(page.html, item.url, text, self._rules)
        if kinds := tuple(kind for kind in _REMOVABLE if getattr(switches, kind)):
            prices = {number: offer.price for offer in offers for number in offer.pieces}
            cleaner.remove_phrases(kinds, prices, keeps_amounts=order is not None)
        self.counts.update(cleaner.removed)
        self._edits.texts = text.edited()

        is_list = len(cards) > 1 and not (item or order)  # where a ticked "Under $25" is a filter
        add_ons = [] if is_list else self._add_ons(item, is_order=order is not None)
        if order:
            self._settle_order(ordered, order, add_ons)
            return self._edits
        for offer in offers:
            self._note_offer(offer, Place.ITEM_PAGE if offer is item else Place.CARD, add_ons)
        if cards and not item and (here := address_of(page.url)):
            self._record.add_list_page(here, page.url, list(outline.further_pages()))
            self._record.is_cut |= page.is_cut
        return self._edits

    def _named_in(self, order: Order) -> list[Listing]:
        """The recorded items that an order names."""
        above = order.above_total().casefold()
        titled = [(each, each.title.casefold().rstrip(".… ")) for each in self._record.listings if each.title]
        named = [each for each, title in titled if title in above]
        named = named or [each for each, title in titled if each.price and order.names_below_total(title, each.price)]
        linked = [self._record.find(each.url) for each in self._page.controls if each.url] if len(named) > 1 else []
        named = [each for each in named if any(each is other for other in linked)] or named
        longest = max((each.title for each in named), key=len, default="")
        return [each for each in named if each.title == longest or each.title not in longest]

    def _find_ads(self, cleaner: PageCleaner, cards: dict[Card, Offer]) -> None:
        labels = cleaner.ad_labels()
        for _, members in groupby(cards, key=lambda card: card.group):
            group = list(members)
            is_block = cleaner.heads_ads(group[0].start)
            for card in group:
                own = [cell for cell in labels if card.start <= cell[0] < card.end]
                cards[card].is_ad = is_block or bool(own)
                if cards[card].is_ad and self._switches.ads:
                    for cell in own:
                        cleaner.remove_ad_label(cell)
                    cards[card].title = self._outline.name_of(card)
                    self._note(max(card.name_end - 1, card.start), AD_LINE, "ads")
        if self._switches.ads:
            self._edits.ads = [card.number for card, offer in cards.items() if offer.is_ad]
            self._edits.others = [card.number for card, offer in cards.items() if not offer.is_ad]

    def _add_ons(self, item: Offer | None, *, is_order: bool) -> list[AddOn]:
        """Flags the add-ons that came ticked, and returns all that are ticked."""
        found = []
        for choice in self._page.choices:
            is_own = is_order or choice.start not in self._outline.in_cards
            each = add_on(choice, self._rules, is_order=is_order) if is_own else None
            if not each or (item and item.price and each.cost == item.price.amount):  # a bundle lists the item too
                continue
            found.append(each)
            if each.is_preselected and self._switches.defaults:
                self._note(choice.end - 1, flag_line([each.flag]), "flagged")
        costs = {each.cost for each in found}
        earlier = [each for each in self._record.add_ons if each.cost not in costs | self._outline.amounts_offered]
        self._record.add_ons = (found + earlier)[:_MAX_ADD_ONS]
        return found

    def _note_offer(self, offer: Offer, place: Place, add_ons: list[AddOn]) -> None:
        """Records an offer, and puts its payable price and its terms beside its price."""
        if not offer.price and not self._edits.texts.keys().isdisjoint(offer.pieces):
            offer.price = listed_price(offer, self._text, self._rules)  # a phrase may have hidden it
        offer.rating = rating_of(offer, self._text)
        read_terms(offer, self._text, self._rules)
        stated = list(offer.flags)
        if place is Place.ITEM_PAGE:
            offer.flags += sorted({each.flag for each in add_ons if each.is_preselected}.difference(stated))
        listing = self._record.add(offer, place)
        price = listing.price if listing and offer.price else offer.price
        has_fees = price and (price.fees or price.fees_extra)
        if not (has_fees or stated) or (at := self._price_piece(offer)) is None:
            return
        if has_fees and self._switches.fees:
            self._note(at, price_line(price), "fees")
        if stated and self._switches.defaults:
            self._note(at, flag_line(stated), "flagged")

    def _settle_order(self, ordered: list[Listing], order: Order, ticked: list[AddOn]) -> None:
        """Records what an order shows its item to cost. With several items, nothing says whose the fees are."""
        add_ons = ticked + [each for each in order.charged(self._record.add_ons) if each not in ticked]
        if len(ordered) != 1 or not (listing := ordered[0]).price:
            return
        flags = sorted({each.flag for each in add_ons if each.is_preselected})
        if price := order.price_of_one(listing.price, add_ons):
            self._record.add(Offer(listing.url, listing.title, [], price, flags), Place.ORDER)
        else:
            listing.flags = [*flags, *(flag for flag in listing.flags if flag not in (*flags, "preselected_add_on"))]

    def _price_piece(self, offer: Offer) -> int | None:
        """The piece that ends the first cell with the offer's price, or else with any amount."""
        base = offer.price and offer.price.before_fees
        cells = [(cell, find_amounts(self._text.of(cell))) for cell in self._text.runs(offer.pieces, Gap.CELL)]
        own = [cell for cell, amounts in cells if any(amount.value == base for amount in amounts)]
        return next((cell[-1] for cell in own or [cell for cell, amounts in cells if amounts]), None)

    def _note(self, piece: int, text: str, kind: str) -> None:
        self._edits.notes.append((piece, text))
        self.counts[kind] += 1
