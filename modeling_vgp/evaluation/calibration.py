"""Fits the two logistic regressions that make scores into probabilities, and measures how well they do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.evaluation.protocol import GoldImage, pair_scores
from modeling_vgp.extraction.clustering import Labels, Matrix
from modeling_vgp.extraction.confidence import cluster_evidence, cluster_score
from modeling_vgp.extraction.similarities import Scores

# With fewer right or wrong examples than this, a model keeps the calibration that it has.
_FEWEST, _BINS = 50, 10


def calibrate(config: VGPConfig, gold: Sequence[GoldImage], scores: Sequence[Scores]) -> None:
    """Call it once the config's clustering is tuned."""
    clusters = list(_clusters(config, gold, scores))
    evidence = [cluster_evidence(similarity, rows) for similarity, rows, _ in clusters]
    config.cluster_calibration = _fitted(evidence, [right for *_, right in clusters]) or config.cluster_calibration
    if lone := _lone_pairs(gold, scores):
        slope, shift = config.pair_calibration or (1.0, 0.0)
        logits = (logit(lone[0].clip(1e-7, 1 - 1e-7)) - shift) / slope
        config.pair_calibration = _fitted(logits[:, None], lone[1]) or config.pair_calibration


def calibration_figures(config: VGPConfig, gold: Sequence[GoldImage], scores: Sequence[Scores]) -> dict[str, Any]:
    clusters = list(_clusters(config, gold, scores))
    given = [cluster_score(similarity, rows, config.cluster_calibration) for similarity, rows, _ in clusters]
    lone = _lone_pairs(gold, scores)
    return {
        "cluster_calibration_error": calibration_error(np.array(given), np.array([right for *_, right in clusters])),
        "pair_calibration_error": lone and calibration_error(*lone),
    }


def calibration_error(probabilities: Matrix, truths: Any) -> float | None:
    """The mean gap, in points, between the scores in each tenth of the range and the share of them that are right."""
    if not len(truths):
        return None
    bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bins, probabilities - truths)).sum()) / len(truths)


def _clusters(
    config: VGPConfig, gold: Sequence[GoldImage], scores: Sequence[Scores]
) -> Iterator[tuple[Matrix, Labels, bool]]:
    for image, each in zip(gold, scores, strict=True):
        found = each.clusters(config)
        for members in (found == label for label in np.unique(found)):
            is_right = np.array_equal(members, image.clusters == image.clusters[members.argmax()])
            yield each.similarity, np.unique(each.rows[members]), is_right


def _lone_pairs(gold: Sequence[GoldImage], scores: Sequence[Scores]) -> tuple[Any, Any] | None:
    kept = [(i, replace(s, similarity=s.alone)) for i, s in zip(gold, scores, strict=True) if s.alone is not None]
    return pair_scores([image for image, _ in kept], [each for _, each in kept]) if kept else None


def _fitted(evidence: Any, truths: Any) -> list[float] | None:
    from sklearn.linear_model import LogisticRegression

    if min(right := int(np.sum(truths)), len(truths) - right) < _FEWEST:
        return None
    fit = LogisticRegression(max_iter=1000).fit(evidence, truths)
    return [round(float(weight), 4) for weight in (*fit.coef_[0], *fit.intercept_)]
