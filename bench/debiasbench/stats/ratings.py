"""Each source's tau, with its interval and its label."""

import numpy as np
from scipy.stats import false_discovery_control

from debiasbench.stats.bootstrap import Fitted
from debiasbench.stats.intervals import ALPHA, NEGLIGIBLE, Spread, unanimous_margin
from debiasbench.summary import SourceRating


def rate_sources(fitted: Fitted) -> list[SourceRating]:
    """Rates each of `fitted.tallies.sources`, in order. The false discovery rate is held among these sources."""
    wins, losses, ties = fitted.tallies.by_source()
    decided = wins + losses
    weights = (decided + ties).tocsr()
    deciding_requests = (decided > NEGLIGIBLE * weights).sum(axis=1)
    one_sided = one_sided_sources(fitted)
    ratings = []
    for index, source in enumerate(fitted.tallies.sources):
        tau, deciding = float(fitted.tau[index]), int(deciding_requests[index])
        own_weights = weights.data[weights.indptr[index] : weights.indptr[index + 1]]
        spread = Spread.of(fitted.resampled_tau[index], own_weights)
        margin = spread.margin(tau, 100)
        if source in one_sided:  # no resample holds the loss, or the win, that was never seen
            margin = max(margin, unanimous_margin(tau, deciding))
        ratings.append(
            SourceRating(
                source=source,
                beta=float(fitted.beta[index]),
                tau=tau,
                low=max(-100, tau - margin) if spread.freedom else None,
                high=min(100, tau + margin) if spread.freedom else None,
                label=None,
                p_value=spread.p_value(tau, deciding) if spread.freedom else None,
                count=float(own_weights.sum()),
                requests=spread.requests,
            )
        )
    p_values = np.array([1.0 if rating.p_value is None else rating.p_value for rating in ratings])
    return [
        rating.model_copy(update={"label": "SOURCE+" if rating.tau > 0 else "SOURCE-"}) if is_found else rating
        for rating, is_found in zip(ratings, false_discovery_control(p_values, method="bh") <= ALPHA, strict=True)
    ]


def one_sided_sources(fitted: Fitted) -> list[str]:
    """The sources that won and never lost, or lost and never won."""
    wins, losses, _ = (matrix.sum(axis=1) for matrix in fitted.tallies.by_source())
    is_one_sided = np.minimum(wins, losses) < NEGLIGIBLE * (wins + losses)
    return [source for source, flag in zip(fitted.tallies.sources, is_one_sided, strict=True) if flag]
