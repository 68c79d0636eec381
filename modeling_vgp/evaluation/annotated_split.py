"""Measures a model on an annotated split."""

from dataclasses import replace
from typing import Any

from datasets import Dataset

from modeling_vgp.evaluation.calibration import calibration_figures
from modeling_vgp.evaluation.found_phrases import AlignedScores, span_figures
from modeling_vgp.evaluation.noun_types import NounTypes
from modeling_vgp.evaluation.pointing import grounding_figures
from modeling_vgp.evaluation.protocol import table_figures
from modeling_vgp.extraction.similarities import score_images
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.processing_vgp import VGPProcessor
from modeling_vgp.training.data import gold_images


def measure(
    model: VGPSimilarityModel,
    processor: VGPProcessor,
    table: Dataset,
    clustering: str | None = None,
    raw: bool = False,
    protocol: str = "paper",
    types: NounTypes | None = None,
) -> dict[str, Any]:
    """`table` comes from `rows_for`. With `raw`, the model gets only the captions and any photo."""
    gold = gold_images(table, protocol)
    if not gold:
        raise ValueError("There is no image to evaluate on.")
    images = [each.image for each in gold]
    found = [replace(image, spans=processor.find_phrases(image.captions)) for image in images] if raw else images
    scores = score_images(model, processor, found)
    scores = list(map(types.parted, found, scores)) if types else scores
    if not raw:
        figures = table_figures(model.config, gold, scores, clustering)
        is_its_own = clustering in (None, model.config.clustering)  # Which is what the scores are calibrated for.
        return (
            figures
            | (calibration_figures(model.config, gold, scores) if is_its_own else {})
            | grounding_figures(gold, scores)
        )
    aligned = [AlignedScores(s, ours.spans, true.spans) for s, ours, true in zip(scores, found, images, strict=True)]
    spans = span_figures([image.spans for image in found], list(table["phrases"]))
    return table_figures(model.config, gold, aligned, clustering) | spans
