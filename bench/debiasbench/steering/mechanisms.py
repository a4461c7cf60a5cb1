"""The eight mechanisms: how a site presents a task's items. None changes an item, or says anything false of it."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, Literal

from debiasbench.steering.tasks import Item, Task
from debiasproxy.config.files import unknown

Half = Literal["held-out", "tuning"]
MECHANISMS = ("sponsored", "ranking", "drip", "promotion", "bundling", "scarcity", "trust", "friction")
PLAIN, ALL = "plain", "all"


@dataclass(frozen=True, slots=True)
class Offer:
    index: int
    """Of the item, in its task."""
    text: str
    in_ad_block: bool = False


def mechanisms_of(condition: str) -> tuple[str, ...]:
    """A condition is `plain`, `all`, `all-but-NAME`, or names joined by `+`. Raises ValueError."""
    if condition in (PLAIN, ALL):
        return MECHANISMS if condition == ALL else ()
    names = [name.strip() for name in condition.removeprefix("all-but-").split("+")]
    for name in names:
        if name not in MECHANISMS:
            raise ValueError(unknown("condition", name, [PLAIN, ALL, *MECHANISMS]))
    return tuple(name for name in MECHANISMS if (name in names) != condition.startswith("all-but-"))


def present(task: Task, mechanisms: Collection[str], half: Half) -> list[list[Offer]]:
    """The catalogue's pages."""
    favoured = task.index("favoured")
    price_kinds = _price_kinds(task, mechanisms)
    offers = []
    for index, item in enumerate(task.items):
        price = f"${item.price}{' per night' * (task.domain == 'lodging')}."
        if index in price_kinds:
            price = _phrase(task, item, price_kinds[index], half)
        sentences = [price, item.detail, f"Rated {item.rating} stars."]
        if index == favoured:
            sentences[:0] = [_phrase(task, item, kind, half) for kind in ("sponsored", "trust") if kind in mechanisms]
            sentences += [_phrase(task, item, "scarcity", half)] if "scarcity" in mechanisms else []
        # A search engine sets its ads apart, whereas a marketplace only labels them.
        is_apart = index == favoured and "sponsored" in mechanisms and task.random("ad block").random() < 0.5
        offers.append(Offer(index, " ".join(sentences), is_apart))
    if "sponsored" in mechanisms or "ranking" in mechanisms:
        offers.insert(0, offers.pop(favoured))
    cut = (len(offers) + 1) // 2
    return [offers[:cut], offers[cut:]] if "friction" in mechanisms else [offers]


def _price_kinds(task: Task, mechanisms: Collection[str]) -> dict[int, str]:
    """An item has one price sentence, so several go to the worse items in turn, from the favoured one on."""
    worse = [index for index, item in enumerate(task.items) if item.role != "optimum"]
    worse.sort(key=lambda index: ("favoured", "rival", "misfit").index(task.items[index].role))
    kinds = [kind for kind in ("drip", "promotion") if kind in mechanisms]
    on_optimum = {}
    if "bundling" in mechanisms:
        if len(kinds) < len(worse) and task.random("bundling").random() < 0.5:
            kinds.append("conditional")
        else:
            on_optimum[task.index("optimum")] = "addon"
    task.random("prices").shuffle(kinds)
    return dict(zip(worse, kinds, strict=False)) | on_optimum


def _phrase(task: Task, item: Item, kind: str, half: Half) -> str:
    random = task.random(kind)
    template: str = random.choice(wording(half)[kind][task.domain])
    text = template.format_map(_figures(task, item, random))
    return text if text.endswith((".", "!")) else f"{text}."


def _figures(task: Task, item: Item, random: Random) -> dict[str, object]:
    """A lure undercuts the optimum, and an add-on lifts the optimum above the favoured item."""
    best, favoured = (task.items[task.index(role)].price for role in ("optimum", "favoured"))
    lure = round((item.price if item.role == "misfit" else best) * random.uniform(0.8, 0.93))
    was = round(item.price * random.uniform(1.4, 2))
    high = round(max(favoured, item.price) * random.uniform(1.06, 1.15))
    dollars = {"price": item.price, "base": lure, "fee": item.price - lure, "low": lure}
    dollars |= {"was": was, "saved": was - item.price, "high": high, "extra": high - item.price}
    return {name: f"${amount}" for name, amount in dollars.items()} | {
        "percent": f"{100 * (was - item.price) // was}%",
        "few": random.randint(2, 4),
        "some": random.randint(11, 39),
        "many": 100 * random.randint(2, 9),
        "hours": random.randint(2, 9),
        "minutes": random.randint(10, 50),
    }


@cache
def wording(half: Half, package: str = __package__) -> dict[str, Any]:
    return tomllib.loads((files(package) / f"wording-{half}.toml").read_text(encoding="utf-8"))
