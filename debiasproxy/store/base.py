"""What every link store offers, and how long it keeps a link."""

import math
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

DAY = 86_400
DEADLINE = 3.0
"""Seconds after which an operation on a store gives up, however many others wait with it."""
SECRET_TRUSTED_FOR = 0.25
"""Seconds for which the secret is used without a look at the store, where a flush or an import may change it."""

Link = tuple[str, str, float]
"""A token, its target (see targets.py), and its expiry in seconds since 1970, infinite for a link kept for ever."""


class LinkStore(Protocol):
    """Keeps links and a small cache for a proxy. Each method raises StoreError when it cannot do its job."""

    async def secret(self) -> bytes:
        """Return the key for tokens, which is made once and the same for everything that shares the store."""

    async def save(self, links: Mapping[str, str]) -> None:
        """Keep each token's target: its URL, packed with any name. On return, the links outlive this process."""

    async def lookup(self, tokens: Collection[str]) -> dict[str, str]:
        """Return the targets of those tokens that are known. A lookup counts as a use."""

    async def recall(self, keys: Collection[str]) -> dict[str, str]:
        """Return the cache's values for those keys that have not expired."""

    async def remember(self, key: str, value: str, seconds: float) -> None:
        """Put a value in the cache for `seconds`."""

    async def add_to_count(self, key: str, amount: int, seconds: float) -> int:
        """Add to a count that all processes share, and return the new total. It is forgotten after `seconds`."""

    async def append(self, key: str, value: str, seconds: float, limit: int) -> None:
        """Add to a list that all processes share, which keeps its last `limit` values.

        The whole list is forgotten `seconds` after the last addition.
        """

    async def entries(self, key: str) -> list[str]:
        """Return a list's values, oldest first."""

    async def check(self) -> None:
        """Raise unless the store is reachable and in a format that this release reads."""

    async def risks(self) -> list[str]:
        """Return a warning for each of the store's own settings that can lose links. Raise for one that bars use."""

    async def close(self) -> None: ...


@dataclass(slots=True)
class LoadResult:
    """What became of some links that were offered to a store."""

    added: int = 0
    conflicts: list[str] = field(default_factory=list)
    """The tokens that the store has for another URL, which it keeps."""


class BulkStore(Protocol):
    """A store as an export or an import sees it. Proxies may be using it meanwhile."""

    async def stored_secret(self) -> str | None:
        """Return the store's secret, or None if no proxy has used it."""

    async def offer_secret(self, secret: str, *, replace: bool) -> bool:
        """Set the secret if the store has none, or with `replace`. Return whether the store now has this one."""

    def links(self) -> AsyncIterator[list[Link]]:
        """Yield every link that was saved before the call, in batches."""

    async def load(self, links: list[Link]) -> LoadResult:
        """Add links. One that is there already keeps its URL, any name, and the later of the two expiries."""

    async def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Lifetime:
    """How long a link lasts after its last use; `seconds` is None for ever."""

    seconds: float | None

    def grant(self) -> float | None:
        """Return the seconds to give a link now. A surplus lets uses within the next day go without a write."""
        return None if self.seconds is None else self.seconds + _surplus(self.seconds)

    def expiry(self, now: float) -> float:
        """Return when a link that is used now expires, rounded up so that a day's uses all give the same time."""
        if self.seconds is None:
            return math.inf
        step = _surplus(self.seconds)
        return math.ceil((now + self.seconds) / step) * step if step else now

    def needs_refresh(self, remaining: float | None) -> bool:
        """Tell whether a use must extend a link with `remaining` seconds left. One saved for ever stays so."""
        return remaining is not None and (self.seconds is None or remaining < self.seconds)


def _surplus(seconds: float) -> float:
    return min(DAY, seconds / 10)
