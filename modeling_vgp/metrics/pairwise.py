"""Precision, recall and F over pairs of phrases."""

from typing import Any

import datasets
import evaluate
import numpy as np
from sklearn.metrics import precision_recall_curve
from sklearn.metrics import precision_recall_fscore_support


def best_threshold(similarities: Any, gold: Any) -> tuple[float, float]:
    """The threshold with the highest F, and that F. It lies midway to the next lower similarity."""
    if not np.any(gold):
        return 0.5, 0.0
    precision, recall, cuts = precision_recall_curve(gold, similarities)
    scores = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
    best = int(scores.argmax())
    below = cuts[best - 1] if best else cuts[0] - 1e-3
    return (float(cuts[best]) + float(below)) / 2, 100 * float(scores[best])


class Pairwise(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="From each pair's similarity, and 1 if it is a paraphrase or else 0. "
            "A pair counts as found if its similarity is higher than `threshold`.",
            citation="",
            features=datasets.Features(predictions=datasets.Value("float64"), references=datasets.Value("int64")),
        )

    def _compute(self, predictions: list[float], references: list[int], threshold: float = 0.5) -> dict[str, float]:
        found = (np.array(predictions) > threshold).astype(int)
        *scores, _ = precision_recall_fscore_support(references, found, average="binary", zero_division=0)
        return {name: 100 * float(score) for name, score in zip(("precision", "recall", "f1"), scores, strict=True)}
