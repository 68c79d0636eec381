"""How often a phrase is placed right in its photo, beside always answering with the centre or the whole photo."""

from collections.abc import Sequence

import torch
from torch import Tensor

from modeling_vgp.evaluation.protocol import GoldImage
from modeling_vgp.extraction.similarities import Scores
from modeling_vgp.scorers.grounding import patch_centres
from modeling_vgp.scorers.loss import box_area, intersection_over_union


def _pointing(points: Tensor, boxes: Tensor) -> float:
    return 100 * float(((boxes[:, :2] <= points) & (points <= boxes[:, 2:])).all(1).float().mean())


def _box_accuracy(found: Tensor, boxes: Tensor) -> float:
    return 100 * float((intersection_over_union(found, boxes) >= 0.5).float().mean())


def grounding_figures(gold: Sequence[GoldImage], scores: Sequence[Scores]) -> dict[str, float]:
    """Over the boxed phrases that were read with a photo. A point is the centre of the patch most attended to."""
    truths, points, found = [], [], []
    for image, each in zip(gold, scores, strict=True):
        if each.attention is not None:
            truths.append(torch.tensor(image.boxes))
            points.append(patch_centres(each.attention.shape[1])[each.attention[each.rows].argmax(1)])
            found += [] if each.boxes is None else [torch.tensor(each.boxes[each.rows])]
    if not truths or not (boxed := box_area(torch.cat(truths)) > 0).any():
        return {}
    boxes = torch.cat(truths)[boxed]
    figures = {
        "pointing": _pointing(torch.cat(points)[boxed], boxes),
        "pointing_at_centre": _pointing(torch.tensor([0.5, 0.5]), boxes),
    }
    if found:
        figures["box_accuracy"] = _box_accuracy(torch.cat(found)[boxed], boxes)
        figures["box_accuracy_of_whole_photo"] = _box_accuracy(torch.tensor([0.0, 0.0, 1.0, 1.0]), boxes)
    return figures
