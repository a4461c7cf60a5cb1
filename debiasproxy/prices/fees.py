"""Mandatory fees that are stated beside a price."""

from collections.abc import Iterable
from decimal import Decimal

from debiasproxy.prices.amounts import Amount
from debiasproxy.prices.price import Unit
from debiasproxy.rules.price_hints import Cue

_REACH = 50


def fees_after(
    price: Amount, following: Iterable[tuple[Amount, frozenset[Cue]]], unit: Unit
) -> tuple[Decimal, Decimal]:
    """The fees right after a price: those on top of it, and those within it."""
    added = included = Decimal(0)
    end = price.end
    for fee, cues in following:
        if fee.start - end > _REACH or "fee" not in cues or fee.value >= price.value:
            break
        end = fee.end
        if cues & ({"night", "stay"} - {unit}):
            continue  # a charge for the stay cannot be added to a night
        if "added" in cues:
            added += fee.value
        elif "included" in cues:
            included += fee.value
    return added, included
