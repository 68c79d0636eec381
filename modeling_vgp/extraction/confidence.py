"""A cluster's score: the probability that it holds all the phrases that name its thing, and no other."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from modeling_vgp.extraction.clustering import Labels, Matrix

# No pair is ever taken as surer than this, so a phrase with no rival at all still isn't certain.
_DOUBT = 0.005


def clipped_logit(probabilities: Matrix) -> Matrix:
    return logit(np.clip(probabilities, _DOUBT, 1 - _DOUBT))


def cluster_evidence(similarity: Matrix, rows: Labels) -> Matrix:
    """How well its weakest member fits, how well the best outsider would, and its size."""
    sums, alone = similarity[rows].sum(0), len(rows) == 1
    weakest = 1 if alone else ((sums[rows] - 1) / (len(rows) - 1)).min()
    nearest = np.delete(sums, rows).max(initial=0) / len(rows)
    inner, outer = clipped_logit(np.array([weakest, nearest]))
    return np.array([clipped_logit(np.array(weakest * (1 - nearest))), inner, outer, alone, np.log(len(rows))], float)


def cluster_score(similarity: Matrix, rows: Labels, calibration: Sequence[float] | None) -> float:
    """A model that was never calibrated gives the mean similarity inside, or 1 less a lone phrase's highest."""
    if calibration:
        score = expit(cluster_evidence(similarity, rows) @ calibration[:-1] + calibration[-1])
    elif len(rows) > 1:
        score = (similarity[np.ix_(rows, rows)].sum() - len(rows)) / (len(rows) * (len(rows) - 1))
    else:
        score = 1 - np.delete(similarity[rows[0]], rows[0]).max(initial=0)
    return round(min(1.0, max(0.0, float(score))), 4)
