"""The losses. `labels` is (batch, phrases, phrases): 1 for a paraphrase, 0 for none, and -100 to leave a pair out."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from processors.phrases.features import box_coverage

IGNORED_LABEL = -100
OVERLAP_MEASURES = 5


def sample_pairs(labels: Tensor, positive_share: float) -> Tensor:
    """Draw the largest set of a batch's pairs that has the paper's share of positives. Gives flat indices."""
    upper = torch.ones_like(labels, dtype=torch.bool).triu(1)
    positives, negatives = (((labels == label) & upper).flatten().nonzero()[:, 0] for label in (1, 0))
    if len(positives) and len(negatives):
        total = min(len(positives) / positive_share, len(negatives) / (1 - positive_share))
        positives, negatives = (
            indices[torch.randperm(len(indices))[: max(1, round(total * share))]]
            for indices, share in ((positives, positive_share), (negatives, 1 - positive_share))
        )
    return torch.cat([positives, negatives])


def _targets(labels: Tensor, logits: Tensor, smoothing: float) -> Tensor:
    return ((labels == 1).to(logits.dtype) * (1 - smoothing) + smoothing / 2).expand_as(logits)


def sampled_pair_loss(logits: Tensor, labels: Tensor, positive_share: float, smoothing: float = 0.0) -> Tensor:
    """`logits` is (scorers, batch, phrases, phrases), and each scorer learns alone."""
    drawn = sample_pairs(labels, positive_share)
    chosen = logits.flatten(1)[:, drawn]
    targets = _targets(labels.flatten()[drawn], chosen, smoothing)
    return binary_cross_entropy_with_logits(chosen, targets, reduction="sum") / max(1, len(drawn))


def all_pairs_loss(logits: Tensor, labels: Tensor, phrase_mask: Tensor, smoothing: float = 0.0) -> Tensor:
    """`logits` is (layers, batch, phrases, phrases). The last layer counts as much as the others together.

    An image's sum is divided by its phrases, not its pairs: between ARI, a mean by image, and F, a mean by pair.
    """
    losses = binary_cross_entropy_with_logits(logits, _targets(labels, logits, smoothing), reduction="none")
    counted = (labels != IGNORED_LABEL) & phrase_mask[:, :, None] & phrase_mask[:, None]
    by_layer = ((losses * counted).sum((2, 3)) / phrase_mask.sum(1).clamp(min=1)).mean(1)
    return (by_layer[-1] + by_layer[:-1].mean()) / 2


def stranger_loss(logits: Tensor, phrase_mask: Tensor) -> Tensor:
    """For pairs of phrases from different images. Each counts 2.5 times as much as one in `all_pairs_loss`."""
    return 5 * softplus(logits).sum() / phrase_mask.sum().clamp(min=1)


def grounding_loss(attention: Tensor, boxes: Tensor) -> Tensor:
    """How far each phrase's attention is from an even spread over its box, summed over the photos."""
    target = box_coverage(boxes, attention.shape[-1])
    divergence = (target.xlogy(target) - target * attention.clamp(min=1e-9).log()).sum((1, 2))
    return (divergence / target.sum((1, 2)).clamp(min=1)).sum()


def box_area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).prod(-1)


def _intersection(one: Tensor, other: Tensor) -> Tensor:
    return box_area(torch.cat([one[..., :2].maximum(other[..., :2]), one[..., 2:].minimum(other[..., 2:])], dim=-1))


def intersection_over_union(one: Tensor, other: Tensor) -> Tensor:
    shared = _intersection(one, other)
    return shared / (box_area(one) + box_area(other) - shared).clamp(min=1e-9)


def box_overlaps(boxes: Tensor) -> Tensor:
    """For each pair: the intersection over the union, and over the smaller box, and whether the two boxes mostly
    overlap, are the same, or lie one inside the other. `boxes` is (batch, phrases, 4)."""
    one, other = boxes[:, :, None], boxes[:, None]
    of_union = intersection_over_union(one, other)
    of_smaller = _intersection(one, other) / box_area(one).minimum(box_area(other)).clamp(min=1e-9)
    same = of_union > 0.95
    return torch.stack([of_union, of_smaller, of_union > 0.5, same, (of_smaller > 0.98) & ~same], dim=-1)


def overlap_loss(logits: Tensor, boxes: Tensor, phrase_mask: Tensor) -> Tensor:
    """Teaches parts from wholes, and members from groups, with no photo. Weighted as `all_pairs_loss` is."""
    boxed = phrase_mask & (box_area(boxes) > 0)
    counted = (boxed[:, :, None] & boxed[:, None]).triu(1)
    losses = binary_cross_entropy_with_logits(logits, box_overlaps(boxes).to(logits.dtype), reduction="none").mean(-1)
    return (2 * (losses * counted).sum((1, 2)) / phrase_mask.sum(1).clamp(min=1)).mean()
