"""Finds the price that anyone pays, where it stands beside one for members or one with an add-on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from debiasproxy.prices.amounts import Amount
from debiasproxy.prices.cues import CONDITIONAL, NOT_A_PRICE
from debiasproxy.rules.price_hints import Cue

_NEAR = 120
_BESIDE = 40


def with_base_price(
    amounts: Sequence[Amount], cues: Sequence[frozenset[Cue]], in_title: set[Cue]
) -> list[frozenset[Cue]]:
    """Labels the price that anyone pays as the base and current one, and gives it its neighbours' unit.

    A snippet names the unit once: "$90 a night for members, or $110".
    """
    if "subscription" in in_title:  # it is what is sold
        cues = [each - {"subscription"} for each in cues]
    labelled = [each - {"base"} for each in cues]
    for index in _framed(amounts, cues):
        labelled[index] |= {"framed"}
    first = next((index for index, each in enumerate(cues) if each & CONDITIONAL), None)
    if first is None:  # "otherwise" shows that there is a condition, though no rule knows its wording
        pairs = (
            left for left in range(len(cues) - 1) if _is_alternative(amounts[left : left + 2], cues[left : left + 2])
        )
        first = next(pairs, None)
    if first is None:
        return labelled
    near = [index for index, amount in enumerate(amounts) if abs(amount.start - amounts[first].start) <= _NEAR]
    plain = [index for index in near if not cues[index] & NOT_A_PRICE]
    bases = [index for index in plain if cues[index] & {"base", "regular"}] or plain
    if len({amounts[index].value for index in bases}) == 1:
        rates = (cues[index] for index in near if not cues[index] & (NOT_A_PRICE - CONDITIONAL))
        unit = frozenset[Cue]().union(*rates) & {"night", "stay"}
        for index in bases:
            labelled[index] |= {"base", "current"}
            labelled[index] |= unit if len(unit) == 1 and not cues[index] & {"night", "stay"} else set()
    return labelled


def _is_alternative(amounts: Sequence[Amount], cues: Sequence[frozenset[Cue]]) -> bool:
    is_comparable = amounts[0].value < 2 * amounts[1].value and amounts[1].value < 2 * amounts[0].value
    return is_comparable and "base" in cues[1] - cues[0] and not (cues[0] | cues[1]) & NOT_A_PRICE


def _framed(amounts: Sequence[Amount], cues: Sequence[frozenset[Cue]]) -> Iterator[int]:
    """The amounts that have a higher former price beside them, or a fee on top. Only a price to pay has either."""
    for left, right in pairwise(range(len(amounts))):
        if amounts[right].start - amounts[left].end <= _BESIDE:
            for own, other in (left, right), (right, left):
                if "former" in cues[other] and amounts[own].value < amounts[other].value < 5 * amounts[own].value:
                    yield own
            if cues[right] & {"fee", "charge"} and "optional" not in cues[right]:
                yield left
