"""Fits the mixture of the Fisher vectors and the projection of CCA, on a sample of the training data."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor

from modeling_vgp.evaluation.protocol import GoldImage, pair_scores
from modeling_vgp.extraction.similarities import Scores
from modeling_vgp.metrics.pairwise import best_threshold
from modeling_vgp.processing_vgp import VGPProcessor, padded
from modeling_vgp.scorers.phrase_pairs import cosines
from processors.corpora.grounded_data import NO_BOX
from processors.phrases.features import box_coverage, fit_cca, fit_mixture
from processors.phrases.word_vectors import UNKNOWN

FITTING_DEFAULTS: dict[str, Any] = {"components": 5, "mixture_words": 10_000, "cca_images": 1500, "cca_ridge": 0.3}
_DIMENSIONS, _BATCH_SIZE = (32, 64, 128, 256, 512, 1024, 4096), 32


def fit_features(
    processor: VGPProcessor, rows: Dataset, validation: Sequence[GoldImage], settings: Mapping[str, Any], seed: int
) -> dict[str, Tensor]:
    """What `processor.fitted` needs. `rows` come from `encode_table`."""
    if processor.phrase_features not in ("fv", "fv_cca"):
        return {}
    settings, rng = FITTING_DEFAULTS | dict(settings), random.Random(seed)
    sample = rows.select(rng.sample(range(len(rows)), min(len(rows), settings["mixture_words"] // 10 + 1)))
    words = [
        row["input_ids"][at]
        for row in sample
        for start, end in row["phrase_spans"]
        for at in range(start, end)
        if row["word_keys"][at] and row["input_ids"][at] != UNKNOWN
    ]
    if len(words) < max(2, settings["components"]):
        raise ValueError(f"The phrases have {len(words)} known words, too few for the Fisher vectors' mixture.")
    mixture = fit_mixture(processor.vectors.table[words[: settings["mixture_words"]]], settings["components"], seed)
    if processor.phrase_features == "fv":
        return mixture

    fisher = VGPProcessor(processor.finder, "fv", mixture, processor.image_backbone, image_size=processor.image_size)
    photographed = [index for index, file in enumerate(rows["feature_file"]) if file]
    if not photographed:
        raise ValueError("CCA learns from photos, and there is none. Give their folder with --images.")
    sample = rows.select(rng.sample(photographed, min(len(photographed), settings["cca_images"])))
    cca = fit_cca(_phrases_and_regions(fisher, sample), settings["cca_ridge"])
    # Each direction counts by how well the two sides agree on it.
    projection = cca["projection"] * cca["correlations"]
    dimension = _best_dimension(fisher, cca["centre"], projection, validation)
    return mixture | {"centre": cca["centre"], "projection": projection[:, :dimension].contiguous()}


def _phrases_and_regions(fisher: VGPProcessor, rows: Dataset) -> Iterator[tuple[Tensor, Tensor]]:
    """Each phrase that has a box, and the feature map pooled inside that box."""
    for start in range(0, len(rows), _BATCH_SIZE):
        chosen = rows.select(range(start, min(start + _BATCH_SIZE, len(rows)))).to_list()
        batch = fisher.collate(chosen)
        boxes = padded([row["boxes"] for row in chosen], NO_BOX).float()
        coverage = box_coverage(boxes, batch["image_features"].shape[1])
        boxed = coverage.any(-1)
        yield batch["phrase_features"][boxed], (coverage @ batch["image_features"])[boxed]


def _best_dimension(fisher: VGPProcessor, centre: Tensor, projection: Tensor, validation: Sequence[GoldImage]) -> int:
    projected = []
    for gold in validation:
        features = fisher.collate([fisher.encode(gold.image.captions, gold.image.spans)])["phrase_features"]
        projected.append((features[0, : len(gold.clusters)] - centre) @ projection)

    def f_score(dimension: int) -> float:
        scores = [Scores(torch.arange(len(each)).numpy(), cosines(each[:, :dimension]).numpy()) for each in projected]
        return best_threshold(*pair_scores(validation, scores))[1]

    return max(sorted({min(dimension, projection.shape[1]) for dimension in _DIMENSIONS}), key=f_score)
