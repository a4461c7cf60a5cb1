"""The false discovery rate."""

import numpy as np
from numpy.typing import NDArray

from debiasbench.stats.tallies import Floats


def benjamini_hochberg(p_values: Floats, rate: float) -> NDArray[np.bool_]:
    """Which hypotheses to reject, by the step-up rule of Benjamini and Hochberg (1995)."""
    ordered = np.sort(p_values)
    passing = ordered[ordered <= rate * np.arange(1, len(ordered) + 1) / len(ordered)]
    return p_values <= float(passing.max(initial=-1.0))
