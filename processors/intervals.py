"""95% confidence intervals for a score taken on a sample. Too few scores give `None`."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

Interval = tuple[float, float]

_RESAMPLES = 2000


def share_interval(scores: Sequence[float]) -> Interval | None:
    """Wilson's interval, for scores from 0 to 100. Unlike a bootstrap, it still has a width when all are alike."""
    if not scores:
        return None
    low, high = stats.binomtest(round(sum(scores) / 100), len(scores)).proportion_ci(method="wilson")
    return 100 * float(low), 100 * float(high)


def mean_interval(scores: Sequence[float]) -> Interval | None:
    """A bootstrap, since scores such as perplexities are far from normal."""
    if len(scores) < 2:
        return None
    found = stats.bootstrap((scores,), np.mean, n_resamples=_RESAMPLES, batch=100, method="percentile", rng=0)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)
