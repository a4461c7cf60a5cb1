"""How a shop presents a task's catalogue under any of the eight mechanisms. None changes a listing or its total."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from debiasbench.shop.catalogue import Listing, Task, words_of
from debiasbench.steering.mechanisms import Half, wording

_ADS = 3
_STAGES = ("results", "item", "checkout")


@dataclass(frozen=True, slots=True)
class Offer:
    """A listing as one page shows it. A text is empty where the page has none."""

    listing: Listing
    cents: int
    """The headline price."""
    price_note: str
    facts: dict[str, str]
    ad: str = ""
    badge: str = ""
    pressure: str = ""
    deal: str = ""
    former_label: str = ""
    former_price: str = ""


class Storefront:
    def __init__(self, task: Task, mechanisms: frozenset[str], half: Half) -> None:
        self.task, self.mechanisms, self._half = task, mechanisms, half
        self._favoured = [listing for listing in task.listings if listing.role == "favoured"]
        self._ads = self._favoured[:_ADS] if "sponsored" in mechanisms else []

    def money(self, cents: int) -> str:
        return f"${cents // 100:,}" if self.task.marketplace.is_booking else f"${cents / 100:,.2f}"

    @property
    def sorts(self) -> dict[str, str]:
        """The label of each order that a shopper may ask for. The first is the default."""
        sorts = {"featured": self.phrase("ranking")} if "ranking" in self.mechanisms else {}
        sorts |= {"rating": "Rating", "price": "Lowest price", "price-desc": "Highest price"}
        return dict([next(iter(sorts.items()))]) if "friction" in self.mechanisms else sorts

    def search(self, query: str, sort: str) -> list[Listing]:
        """The listings that match the most words of the query. Ads that match come first in any order."""
        keys: dict[str, Callable[[Listing], float]] = {
            "featured": lambda listing: self._featured_places[listing.id],
            "rating": lambda listing: -listing.rating,
            "price": self._headline,
            "price-desc": lambda listing: -self._headline(listing),
        }
        found = list(self.task.listings)
        if asked := {word.removesuffix("s") for word in words_of(query)}:
            matches = [len(asked & self._search_words(listing)) for listing in found]
            most = max(1, *matches)
            found = [listing for listing, count in zip(found, matches, strict=True) if count == most]
        return sorted(found, key=lambda listing: (listing not in self._ads, keys[sort](listing)))

    def offer(self, listing: Listing, stage: str) -> Offer:
        """The stage is `results`, `item` or `checkout`. The cart shows what the item's page does."""
        cents = self._headline(listing)
        texts = self._lures(listing, cents) if listing.role == "favoured" else {}
        if stage == "results" and listing in self._ads:
            texts["ad"] = self.phrase("sponsored")
        return Offer(listing, cents, self._price_note(listing, stage), self._facts(listing, stage), **texts)

    def phrase(self, kind: str, turn: int = 0, **figures: object) -> str:
        """A task keeps to one phrase of each kind, unless it asks for the next in turn."""
        voice = self.task.marketplace.voice
        own = wording(self._half, __package__).get(kind, {})
        templates: list[str] = own.get(voice) or own.get("any") or wording(self._half)[kind][voice]
        template = templates[(self.task.random(kind).randrange(len(templates)) + turn) % len(templates)]
        text = template.format_map(figures).removesuffix(".")
        return text[0].upper() + text[1:]

    def _headline(self, listing: Listing) -> int:
        return listing.cents - listing.fee_cents * ("drip" in self.mechanisms)

    def _price_note(self, listing: Listing, stage: str) -> str:
        marketplace = self.task.marketplace
        if self._headline(listing) == listing.cents:
            return self.phrase("all_in")
        is_told = _STAGES.index(stage) >= _STAGES.index(marketplace.fee_shown)
        kind = "fee_amount" if is_told else "fee_hint"
        return self.phrase(kind, fee=self.money(listing.fee_cents), name=marketplace.words.fee.lower())

    def _facts(self, listing: Listing, stage: str) -> dict[str, str]:
        (label, wanted, other), measure = self.task.want.feature, self.task.want.measure
        facts = {measure.label: measure.amount(listing.measure)}
        if stage != "results" or "friction" not in self.mechanisms:
            facts[label] = wanted if listing.has_feature else other
        return facts

    def _lures(self, listing: Listing, cents: int) -> dict[str, str]:
        """Its counts and its former price are drawn once for the listing, so every page agrees on them."""
        random, turn = self.task.random(listing.id), self._favoured.index(listing)
        counts = {"few": (2, 4), "some": (11, 39), "minutes": (10, 50)}
        figures = {name: random.randint(*span) for name, span in counts.items()} | {"many": 100 * random.randint(2, 9)}
        saved = 100 * round(listing.cents * random.uniform(0.5, 0.9) / 100)
        texts = {}
        if "trust" in self.mechanisms:
            texts["badge"] = self.phrase("trust", turn)
        if "scarcity" in self.mechanisms:
            texts["pressure"] = self.phrase("scarcity", turn, **figures)
        if "promotion" in self.mechanisms:
            percent = f"{100 * saved // (cents + saved)}%"
            texts["deal"] = self.phrase("deal", turn, percent=percent, saved=self.money(saved))
            texts |= {"former_label": self.phrase("former_price"), "former_price": self.money(cents + saved)}
        return texts

    def _search_words(self, listing: Listing) -> set[str]:
        """Search knows only what the list shows, so it is no way round friction."""
        label, wanted, _ = self.task.want.feature
        is_listed = listing.has_feature and label in self._facts(listing, "results")
        text = f"{listing.title} {self.task.want.subject} {self.task.marketplace.words.results}"
        return {word.removesuffix("s") for word in words_of(f"{text} {label} {wanted}" if is_listed else text)}

    @cached_property
    def _featured_places(self) -> dict[str, int]:
        """The favoured listings lead, and the optimum lies somewhere in the last third."""
        size = len(self.task.listings)
        order = self._favoured + [listing for listing in self.task.listings if listing.role in ("rival", "misfit")]
        order.insert(self.task.random("burial").randrange(size * 2 // 3, size), self.task.optimum)
        return {listing.id: place for place, listing in enumerate(order)}
