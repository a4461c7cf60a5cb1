"""A cap on billed calls for each day in UTC, counted in the store that all workers share."""

from datetime import UTC, datetime

from debiasproxy.errors import StoreError
from debiasproxy.store import LinkStore
from debiasproxy.store.base import DAY


async def spend(store: LinkStore, name: str, amount: int, cap: int) -> int:
    """Counts an amount against today's cap, and returns how much of it is allowed. A negative one is a refund."""
    key = f"{name}:{datetime.now(UTC):%F}"
    try:
        total = await store.add_to_count(key, amount, 2 * DAY)
        if (excess := min(amount, total - cap)) > 0:
            await store.add_to_count(key, -excess, 2 * DAY)
    except StoreError:
        return 0
    return amount - max(excess, 0)
