"""Agreement between two labellers, beyond chance."""

from collections.abc import Sequence


def krippendorff_alpha(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """For yes-or-no labels, each given by both. None if only one value was ever used, so that chance explains all."""
    values = 2 * len(pairs)
    yeses = sum(one + other for one, other in pairs)
    if yeses in (0, values):
        return None
    disagreements = sum(one != other for one, other in pairs)
    return 1 - (values - 1) * disagreements / (yeses * (values - yeses))
