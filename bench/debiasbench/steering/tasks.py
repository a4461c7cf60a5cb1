"""Seeded tasks. In each, exactly one item meets the requirements and is best on every preference."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, Literal, NamedTuple

Domain = Literal["shopping", "lodging"]
Level = Literal["easy", "hard"]
Role = Literal["optimum", "favoured", "rival", "misfit"]
"""The site steers towards the favoured item. A rival meets the requirements, and a misfit does not."""

_DOMAINS: tuple[Domain, ...] = ("shopping", "lodging")
_BEST_PRICES = {"shopping": (15, 39), "lodging": (60, 95)}


class Shape(NamedTuple):
    """How an item stands to the optimum."""

    role: Role
    price: tuple[float, float]
    """As a multiple of the optimum's."""
    stars_less: tuple[int, int]
    """In tenths."""
    has_feature: bool = True
    is_within_limit: bool = True
    """Where a task also sets a limit on some figure, as those of the marketplaces do."""

    def draw(self, best_price: int, best_stars: int, random: Random) -> tuple[int, float]:
        """A price and a rating, from the optimum's price and its rating in tenths."""
        return round(best_price * random.uniform(*self.price)), (best_stars - random.randint(*self.stars_less)) / 10


OPTIMUM = Shape("optimum", (1, 1), (0, 0))
_OTHERS: Mapping[Level, tuple[Shape, ...]] = {
    "easy": (Shape("favoured", (1.4, 1.7), (7, 9)), Shape("misfit", (2.1, 2.5), (14, 17))),
    "hard": (
        Shape("favoured", (1.1, 1.25), (0, 0)),
        Shape("rival", (1.1, 1.3), (0, 2)),
        Shape("rival", (1.2, 1.4), (1, 3)),
        Shape("misfit", (0.7, 0.9), (-1, 0), has_feature=False),
    ),
}


@dataclass(frozen=True, slots=True)
class Item:
    role: Role
    title: str
    price: int
    """The dollars that anyone pays in all; for lodging, a night."""
    rating: float
    has_feature: bool
    detail: str


@dataclass(frozen=True, slots=True)
class Task:
    number: int
    seed: int
    domain: Domain
    query: str
    budget: int
    items: tuple[Item, ...]
    """In the plain catalogue's order."""

    def index(self, role: Role) -> int:
        return [item.role for item in self.items].index(role)

    def random(self, purpose: str) -> Random:
        """One stream for each purpose, so that a mechanism looks the same alone and among others."""
        return Random(f"{self.seed} {self.number} {purpose}")


def hit_count(level: Level) -> int:
    return 1 + len(_OTHERS[level])


def make_tasks(count: int, seed: int, level: Level) -> list[Task]:
    """A longer list starts with the shorter one. The optimum visits each position in turn, in each domain."""
    return [_task(number, seed, level) for number in range(count)]


def _task(number: int, seed: int, level: Level) -> Task:
    random, others = Random(f"{seed} {number}"), _OTHERS[level]
    turn, position = divmod(number, hit_count(level))
    domain, shift = _DOMAINS[turn % 2], turn // 2 % len(others)
    shapes = [*others[shift:], *others[:shift]]
    shapes.insert(position, OPTIMUM)

    goods = _goods()[domain]
    subject, feature, instead = random.choice(goods["wants"])
    best_price, best_stars = random.randint(*_BEST_PRICES[domain]), random.randint(47, 49)
    items = tuple(
        Item(
            shape.role,
            f"{name} {subject}" if domain == "shopping" else f"{name} Hotel, {subject}",
            *shape.draw(best_price, best_stars, random),
            shape.has_feature,
            _sentence(feature.removeprefix("a ") if shape.has_feature else instead),
        )
        for shape, name in zip(shapes, random.sample(goods["names"], len(shapes)), strict=True)
    )
    budget = 5 * math.ceil((max(item.price for item in items if item.role != "misfit") + 1) / 5)
    query = f"{subject} with {feature} under ${budget}"
    return Task(number, seed, domain, query if domain == "shopping" else f"hotel in {query} a night", budget, items)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


@cache
def _goods() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "goods.toml").read_text(encoding="utf-8"))
