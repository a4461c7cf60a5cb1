"""Reads the mandatory fees that are stated right after a price. `charges.py` reads those elsewhere in a text."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from debiasproxy.model.price import Unit
from debiasproxy.prices.amounts import Amount
from debiasproxy.rules.price_hints import Cue

_REACH = 50


class Fees(NamedTuple):
    """The sums of the fees that come on top of a price, and of those that it includes."""

    added: Decimal = Decimal(0)
    included: Decimal = Decimal(0)
    are_extra: bool = False
    """Whether there are others on top, which cannot be added."""


def can_be_added(cues: frozenset[Cue], unit: Unit) -> bool:
    """Whether a charge is for the same unit as the price, and is paid by everyone.

    A charge for the stay, for each person or for some buyers only is no part of a night's rate.
    """
    is_once = unit == "night" and "once" in cues and "night" not in cues
    return not is_once and not cues & ({"night", "stay"} - {unit} | {"other", "unit_price", "unsure"})


def fees_after(
    price: Amount, own_cues: frozenset[Cue], following: Iterable[tuple[Amount, frozenset[Cue]]], unit: Unit
) -> Fees:
    """The fees right after a price: those on top of it, and those within it."""
    added = included = Decimal(0)
    is_uncounted = False
    end = price.end
    for fee, cues in following:
        if fee.start - end > _REACH or "fee" not in cues or fee.value >= price.value:
            break
        end = fee.end
        if "optional" in cues or fee.value == added:  # a snippet often says the same thing twice
            continue
        if not can_be_added(cues, unit):
            is_uncounted |= "added" in cues
        elif "added" in cues:
            added += fee.value
        elif "included" in cues:
            included += fee.value
    is_hinted = not added and bool(own_cues & {"plus_fees", "without_tax"})
    return Fees(added, included, is_uncounted or is_hinted)
