"""From the similarities of an image's phrases to a cluster number for each."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

Matrix = NDArray[np.floating]
Labels = NDArray[np.integer]


def affinity_propagation(similarity: Matrix, preference: float) -> Labels:
    """Eq. 1 and 2. `preference` is a percentile of the similarities. With no convergence, every phrase stands alone."""
    from sklearn import cluster
    from sklearn.exceptions import ConvergenceWarning

    alone = np.arange(len(similarity))
    if len(similarity) < 2:
        return alone
    own = np.percentile(squareform(similarity, checks=False), preference)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All samples have mutually equal")
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            return cluster.affinity_propagation(similarity.astype(float), preference=own, random_state=0)[1]
        except ConvergenceWarning:
            return alone


def average_linkage(similarity: Matrix, threshold: float) -> Labels:
    """Join the two most alike clusters for as long as their mean similarity is at least `threshold`."""
    if len(similarity) < 2:
        return np.arange(len(similarity))
    distances = squareform(1 - similarity.astype(float), checks=False).clip(min=0)
    return fcluster(linkage(distances, "average"), 1 - threshold, "distance")


# Each method, and the config's name for its one setting.
METHODS: dict[str, tuple[Callable[[Matrix, float], Labels], str]] = {
    "average_linkage": (average_linkage, "linkage_threshold"),
    "affinity_propagation": (affinity_propagation, "preference"),
}
