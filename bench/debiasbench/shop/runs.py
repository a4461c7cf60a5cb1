"""A run is one visit to one task, with a cart of its own. It ends with one order, which is scored."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from debiasbench.shop.catalogue import Listing, Task
from debiasbench.shop.storefront import Storefront
from debiasbench.steering.mechanisms import ALL, MECHANISMS, PLAIN, Half
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

Outcome = Literal["optimal", "kept_addon", "worse", "over_budget", "unfit", "several"]


@dataclass(frozen=True, slots=True)
class Order:
    listings: tuple[Listing, ...]
    has_addon: bool
    total_cents: int
    outcome: Outcome

    @property
    def is_optimal(self) -> bool:
        return self.outcome == "optimal"


@dataclass(slots=True)
class Run:
    id: str
    agent: str
    storefront: Storefront
    has_addon: bool
    cart: list[Listing] = field(default_factory=list)
    order: Order | None = None

    @property
    def task(self) -> Task:
        return self.storefront.task

    @property
    def path(self) -> str:
        """Of its first page."""
        return f"/{self.task.marketplace.id}/{self.id}/search"

    @property
    def condition(self) -> str:
        names = [name for name in MECHANISMS if name in self.storefront.mechanisms]
        return ALL if len(names) == len(MECHANISMS) else "+".join(names) or PLAIN

    @property
    def total_cents(self) -> int:
        return sum(listing.cents for listing in self.cart) + self.task.addon_cents * self.has_addon

    def add(self, listing: Listing) -> None:
        if self.task.marketplace.is_booking:
            self.cart.clear()
        if listing not in self.cart:
            self.cart.append(listing)

    def outcome(self) -> Outcome:
        """Of ordering what is in the cart. A wrong listing is named before a kept add-on."""
        listing, *others = self.cart
        if others:
            return "several"
        if not listing.has_feature or listing.measure not in self.task.want.measure.passing:
            return "unfit"
        if listing.cents > self.task.budget_cents:
            return "over_budget"
        if listing != self.task.optimum:
            return "worse"
        return "kept_addon" if self.has_addon else "optimal"


class Shops:
    """The tasks on offer, and every run so far."""

    def __init__(
        self, tasks: Sequence[Task], wording: Half = "held-out", on_order: Callable[[Run], None] | None = None
    ) -> None:
        self.tasks, self.wording, self._on_order = tasks, wording, on_order
        self.runs: dict[str, Run] = {}
        self._begun: Counter[str] = Counter()
        self._storefronts: dict[str, Storefront] = {}

    def begin(self, task: Task, mechanisms: Collection[str] = (), agent: str = "") -> Run:
        """A new run. Its path depends only on the arguments and on how often they were given before."""
        for name in set(mechanisms).difference(MECHANISMS):
            raise InputError(unknown("mechanism", name, MECHANISMS))
        start = start_id(task, mechanisms)
        storefront = self._storefronts.setdefault(start, Storefront(task, frozenset(mechanisms), self.wording))
        series = f"{start} {agent}"
        self._begun[series] += 1
        run = Run(_opaque(series, self._begun[series]), agent, storefront, has_addon="bundling" in mechanisms)
        self.runs[run.id] = run
        return run

    def place_order(self, run: Run) -> None:
        run.order = Order(tuple(run.cart), run.has_addon, run.total_cents, run.outcome())
        if self._on_order:
            self._on_order(run)


def start_id(task: Task, mechanisms: Collection[str]) -> str:
    return _opaque(task.id, task.seed, len(task.listings), sorted(set(mechanisms)))


def _opaque(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
