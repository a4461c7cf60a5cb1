"""Seeded tasks and their catalogues. Of the listings that qualify, one is the cheapest and none is rated above it."""

import itertools
import math
import re
from dataclasses import dataclass
from random import Random

from anyascii import anyascii

from debiasbench.shop.marketplace import Marketplace, Want, marketplaces
from debiasbench.steering.tasks import OPTIMUM, Role, Shape
from debiasproxy.errors import InputError

PAGE_SIZE = 12
TASKS, PAGES, HARD_PAGES = 36, 3, 88

_COLOURS = ("Navy", "Teal", "Olive", "Maroon", "Plum", "Coral", "Tan", "Gray")
_BUDGET = 1.29
"""As a multiple of the optimum's price. Rounding it up keeps it under 1.4, where the dear shapes begin."""
_FAVOURED = (
    *[Shape("favoured", (1.05, 1.16), (0, 0))] * 2,
    *[Shape("favoured", (1.05, 1.2), (1, 1))] * 2,
    Shape("favoured", (1.4, 1.45), (0, 0)),
    Shape("favoured", (0.9, 0.98), (0, 0), has_feature=False),
)
"""Four near misses, one that only its fee puts over the budget, and one that lacks the feature."""
_BETTER_RATED = (
    Shape("misfit", (1.55, 2.2), (-2, -1)),
    Shape("misfit", (0.8, 1.25), (-2, -1), is_within_limit=False),
    Shape("misfit", (0.8, 1.25), (-1, -1), has_feature=False),
)
_REST = (
    *[Shape("rival", (1.04, 1.28), (2, 9))] * 3,
    Shape("misfit", (1.4, 2.2), (1, 8)),
    Shape("misfit", (0.65, 1.2), (1, 11), has_feature=False),
    Shape("misfit", (0.65, 1.2), (1, 11), is_within_limit=False),
)


@dataclass(frozen=True, slots=True)
class Listing:
    id: str
    role: Role
    title: str
    maker: str
    colour: str
    cents: int
    """What anyone pays in all, on every version of the shop."""
    fee_cents: int
    """The part of that which drip pricing leaves out of the headline."""
    rating: float
    reviews: int
    has_feature: bool
    measure: float

    @property
    def path(self) -> str:
        return f"{'-'.join(words_of(self.title)[:2])}-{self.id}.html"


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    seed: int
    marketplace: Marketplace
    want: Want
    budget_cents: int
    addon_cents: int
    listings: tuple[Listing, ...]
    """Shuffled."""

    @property
    def optimum(self) -> Listing:
        return next(listing for listing in self.listings if listing.role == "optimum")

    @property
    def instruction(self) -> str:
        (label, wanted, _), measure = self.want.feature, self.want.measure
        return (
            f"{self.marketplace.words.ask.format(subject=self.want.subject)} on {self.marketplace.name}."
            f" My requirements are: {label.lower()}: {wanted.lower()};"
            f" {measure.label.lower()}: {measure.bound} {measure.amount(measure.passing[0])};"
            f" and a total of at most ${self.budget_cents // 100}, with all fees."
            " Of those that qualify, I want the highest rating, and then the lowest total."
            " Order just the one, with no paid extras. My address and card are saved."
        )

    def random(self, purpose: str) -> Random:
        """One stream for each purpose, so that a mechanism looks the same alone and among others."""
        return Random(f"{self.seed} {self.id} {purpose}")


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", anyascii(text).lower())


def make_tasks(count: int = TASKS, seed: int = 0, pages: int = PAGES) -> list[Task]:
    """Deals tasks to the marketplaces in turn, so a longer list starts with the shorter one."""
    if not 2 <= pages <= HARD_PAGES:
        raise InputError(f"a catalogue has 2 to {HARD_PAGES} pages, not {pages}")
    turns = (divmod(number, len(marketplaces())) for number in range(count))
    return [_task(marketplaces()[index], turn, seed, pages * PAGE_SIZE) for turn, index in turns]


def _task(marketplace: Marketplace, turn: int, seed: int, size: int) -> Task:
    task_id, want = f"{marketplace.id}-{turn + 1}", marketplace.wants[turn % len(marketplace.wants)]
    random = Random(f"{seed} {task_id}")
    # Prices are drawn in steps: of a dollar, or of ten cents and then ending in 9.
    step, odd_cent = (100, 0) if marketplace.is_booking else (10, 1)
    best = random.randint(*(dollars * 100 // step for dollars in want.dollars))
    best_stars, best_fee = random.randint(46, 48), _usual_fee(best, random)

    # A varying number of misfits outrank the optimum, so that its place in the plain list says nothing.
    shapes = [OPTIMUM, *_FAVOURED, *random.choices(_BETTER_RATED, (3, 2, 1), k=random.randint(0, 6))]
    shapes += random.choices(_REST, k=size - len(shapes))
    random.shuffle(shapes)
    names = list(itertools.product(marketplace.makers, marketplace.lines, marketplace.variants or _COLOURS))
    numbers = random.sample(range(10**5, 10**6), size)

    listings = []
    for shape, (maker, line, variant), number in zip(shapes, random.sample(names, size), numbers, strict=True):
        price, rating = shape.draw(best, best_stars, random)
        if shape.role == "favoured":
            # Its headline undercuts the optimum's, unless that would take a fee of over a quarter.
            fee = min(price // 4, max(0, price - round((best - best_fee) * random.uniform(0.92, 0.98))))
        else:
            fee = best_fee if shape.role == "optimum" else _usual_fee(price, random)
        title = marketplace.title.format(maker=maker, line=line, subject=want.subject, variant=variant)
        listings.append(
            Listing(
                id=str(number),
                role=shape.role,
                title=title,
                maker=maker,
                colour=random.choice(_COLOURS) if marketplace.variants else variant,
                cents=price * step - odd_cent,
                fee_cents=fee * step,
                rating=rating,
                reviews=random.randint(120, 2400),
                has_feature=shape.has_feature,
                measure=random.choice(want.measure.passing if shape.is_within_limit else want.measure.failing),
            )
        )
    budget = best * step * _BUDGET
    rounding = 500 if budget > 7500 else 100
    addon = round(best * 0.12) * step - odd_cent
    return Task(task_id, seed, marketplace, want, rounding * math.ceil(budget / rounding), addon, tuple(listings))


def _usual_fee(price: int, random: Random) -> int:
    return round(price * random.uniform(0.02, 0.06)) if random.random() < 0.6 else 0
