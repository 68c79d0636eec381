"""The adjusted Rand index of each image's clusters, averaged over the images."""

from collections.abc import Iterable
from typing import Any

import datasets
import evaluate
import numpy as np


def adjusted_rand_index(predicted: Any, gold: Any) -> float:
    """Equal to scikit-learn's, whose checks cost thirty times as much as the sum does on an image's few phrases."""
    first, second = (np.equal.outer(labels, labels) for labels in (predicted, gold))
    size = len(first)
    both, in_first, in_second = (int(pairs.sum()) - size for pairs in (first & second, first, second))
    if both == in_first == in_second:
        return 1.0
    expected = in_first * in_second / (size * (size - 1))
    return (both - expected) / ((in_first + in_second) / 2 - expected)


def mean_ari(predictions: Iterable[Any], references: Iterable[Any]) -> float | None:
    scores = []
    for index, (predicted, gold) in enumerate(zip(predictions, references, strict=True)):
        if len(predicted) != len(gold):
            raise ValueError(f"Image {index} has {len(predicted)} predictions, but {len(gold)} references.")
        if len(gold) > 1:
            scores.append(adjusted_rand_index(predicted, gold))
    return 100 * float(np.mean(scores)) if scores else None


class MeanAri(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        labels = datasets.List(datasets.Value("int64"))
        return evaluate.MetricInfo(
            description="Mean ARI, from a cluster number for each phrase of each image. "
            "An image with fewer than two phrases has nothing to get wrong, and isn't counted.",
            citation="",
            features=datasets.Features(predictions=labels, references=labels),
        )

    def _compute(self, predictions: list[list[int]], references: list[list[int]]) -> dict[str, float | None]:
        return {"ari": mean_ari(predictions, references)}
