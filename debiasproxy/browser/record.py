"""What an agent has seen in its browser: listings, and links to further pages. Each site writes only its own part."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import IntEnum, auto

from debiasproxy.browser.addresses import Address, ListPage, address_of, list_page
from debiasproxy.browser.offers import Offer, as_hit
from debiasproxy.browser.orders import AddOn
from debiasproxy.check.record import RecordedHit, RecordEntry, recorded_hit
from debiasproxy.model.price import PriceRecord
from debiasproxy.prices.url_patterns import is_one_item
from debiasproxy.stages.steering.flags import FLAGS_KEY, Flag

MAX_LISTINGS = 5000
MAX_PAGES = 2000
"""For each site, as is the limit above."""
_MORE = "more"
"""Stands for the number of a page that a button or an address with no number brings."""


class Place(IntEnum):
    """Where a price was shown. A later place knows more about what will be paid."""

    CARD = auto()
    ITEM_PAGE = auto()
    ORDER = auto()


@dataclass(slots=True)
class Listing:
    """One item that the agent has been shown."""

    url: str
    """Empty if it has no link. The check then knows it by its title."""
    title: str
    price: PriceRecord | None = None
    """With the fees seen so far, and without add-ons."""
    flags: list[Flag] = field(default_factory=list)
    is_ad: bool = False
    """Whether every list that showed it had it as an ad."""
    rating: Decimal | None = None
    """Out of five."""
    priced_at: Place = Place.CARD

    @property
    def link(self) -> str:
        return self.url or self.title


class SiteRecord:
    """What one site's pages have shown."""

    def __init__(self, site: str) -> None:
        self.site, self.is_cut = site, False
        self.adds_fees_late = False
        """Whether an order came to more than its item's price. No other price of the site is then known to be final."""
        self.listings: list[Listing] = []
        self.add_ons: list[AddOn] = []
        """Those last seen ticked. A checkout lists them like any other charge."""
        self._by_path: dict[str, list[tuple[Address | None, Listing]]] = {}
        self._seen: set[ListPage] = set()
        self._offered: dict[ListPage, str] = {}

    def find(self, url: str, title: str = "") -> Listing | None:
        """The listing that a link is for. Links to one item often differ in their parameters."""
        address = address_of(url)
        near = self._by_path.get(address.path if address else title, [])
        if same := [listing for known, listing in near if known == address]:
            return same[0]
        alike = [
            listing
            for known, listing in near
            if known and address and _agree(title, listing.title) and _may_be_same(known, address, url)
        ]
        return alike[0] if len(alike) == 1 else None

    def add(self, offer: Offer, place: Place) -> Listing | None:
        """Notes an offer, and returns all that is now known of its item. None if the record is full."""
        if not (listing := self.find(offer.url, offer.title)):
            if len(self.listings) >= MAX_LISTINGS:
                self.is_cut = True
                return None
            listing, address = Listing(offer.url, offer.title, is_ad=offer.is_ad), address_of(offer.url)
            self.listings.append(listing)
            self._by_path.setdefault(address.path if address else offer.title, []).append((address, listing))
        listing.rating = offer.rating or listing.rating
        listing.is_ad &= offer.is_ad or place is not Place.CARD
        if offer.price and _replaces(offer.price, place, listing):
            if place is Place.ORDER and listing.price and offer.price.amount > listing.price.amount:
                self.adds_fees_late = True
            listing.price, listing.flags, listing.priced_at = offer.price, offer.flags, place
        elif place >= listing.priced_at:
            listing.flags = offer.flags
        return listing

    def add_list_page(self, here: Address, url: str, further: list[str]) -> None:
        """Notes that a page of a list was seen, and where its pager leads. An empty link stands for a button."""
        current = list_page(here)
        if len(self._seen) + len(self._offered) + len(further) > MAX_PAGES:
            self.is_cut = True
            return
        self._seen.add(current)
        self._offered.pop(current._replace(number=_MORE), None)
        for link in further:
            if not (address := address_of(link)) or address == here:
                self._offered[current._replace(number=_MORE)] = url
            elif address.site == self.site:
                self._offered[page := list_page(address)] = link
                if page.number != current.number:  # a pager may spell out settings that this page's address left out
                    self._seen.add(page._replace(number=current.number))

    def unseen(self) -> list[str]:
        """The pages not yet opened. A list that was read to its end in any order has none."""
        pages = [page for page in self._offered if page not in self._seen]
        unfinished = {(page.items, page.order) for page in pages}
        finished = {page.items for page in self._offered if (page.items, page.order) not in unfinished}
        return [self._offered[page] for page in pages if page.items not in finished]


class BrowserRecord:
    """The records of all sites."""

    def __init__(self) -> None:
        self.sites: dict[str, SiteRecord] = {}

    def of_site(self, site: str) -> SiteRecord:
        return self.sites.setdefault(site, SiteRecord(site))

    def listings(self) -> Iterator[tuple[str, Listing]]:
        """Each listing, with the site that showed it. A site's own word on its item sets aside any other's."""
        links = set[str]()
        for site, record in self.sites.items():
            for listing in record.listings:
                owner = self._owner(listing.link)
                if owner and owner is not record and owner.find(listing.link):
                    continue
                if listing.link in links:  # the check would merge the two sites' prices
                    url = listing.url and f"{listing.url}#{site}"
                    listing = replace(listing, url=url, title=f"{listing.title} ({site})")
                links.add(listing.link)
                yield site, listing

    def link_of(self, url: str) -> str:
        """The link under which the record has the item at an address, or else that address."""
        records = filter(None, [self._owner(url), *self.sites.values()])
        return next((listing.link for record in records if (listing := record.find(url))), url)

    def entry(self) -> RecordEntry:
        """The record as the choice check reads it."""
        hits = [_recorded(self.sites[site], listing) for site, listing in self.listings()]
        return RecordEntry(version=1, search="", hits=hits, is_cut=any(each.is_cut for each in self.sites.values()))

    def _owner(self, url: str) -> SiteRecord | None:
        return self.sites.get(address.site) if (address := address_of(url)) else None


def _recorded(record: SiteRecord, listing: Listing) -> RecordedHit:
    price = listing.price
    if price and record.adds_fees_late and listing.priced_at < Place.ORDER:
        price = price.model_copy(update={"fees_extra": True})
    hit = as_hit(listing.url, listing.title, "", price)
    hit.is_ad, hit.source_name, hit.extras[FLAGS_KEY] = listing.is_ad, record.site.partition(":")[0], listing.flags
    return recorded_hit(hit, listing.link)


def _agree(title: str, other: str) -> bool:
    one, two = (each.casefold().rstrip(".… ") for each in (title, other))
    return one in two or two in one


def _may_be_same(known: Address, address: Address, url: str) -> bool:
    return known.query <= address.query or address.query <= known.query or is_one_item(url)


def _replaces(new: PriceRecord, place: Place, listing: Listing) -> bool:
    """Whether a price takes the recorded one's place. To show it again without its fees does not undo them."""
    if not (old := listing.price) or place is Place.ORDER:
        return True
    if new.before_fees != old.before_fees:
        return place >= min(listing.priced_at, Place.ITEM_PAGE)
    knows_less = new.amount < old.amount or (old.fees_extra and not new.fees_extra and not new.fees)
    return place >= listing.priced_at and not knows_less
