"""Finds each phrase in the photo: a point, the patches that it covers, and a box. The Entities boxes teach it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.loss import box_area, box_overlaps, grounding_loss, intersection_over_union
from modeling_vgp.scorers.phrase_pairs import cosines, either_order
from processors.phrases.features import box_coverage

PLACE_FEATURES = 12
_FREQUENCIES = 4


class Places(NamedTuple):
    """Each is (photos, phrases, ...)."""

    attention: Tensor  # Over the patches, summing to 1.
    inside: Tensor  # For each patch, the logit that it lies in the phrase's box.
    seen: Tensor
    boxes: Tensor  # x0, y0, x1, y1, in fractions of the photo's sides.


def patch_centres(patches: int, device: torch.device | None = None) -> Tensor:
    """(patches, 2): how far across and down each patch of a square grid lies."""
    side = round(patches**0.5)
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.cartesian_prod(steps, steps).flip(-1)


def _mean_and_spread(weights: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    # Sums, since under autocast a matrix product would round a small box's variance away.
    mean, square = ((weights[..., None] * moment).sum(-2) for moment in (centres, centres**2))
    return mean, (square - mean**2).clamp(min=1e-4).sqrt()


class Locator(nn.Module):
    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        width, phrase = config.grounding_size, config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.patches = nn.Linear(config.image_feature_size, width)
        self.positions = nn.Linear(2 * _FREQUENCIES, width, bias=False)
        self.neighbours = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.mixer = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.query = nn.Sequential(nn.Linear(phrase, 2 * width), nn.ReLU(), nn.Linear(2 * width, 2 * width + 1))
        self.box = nn.Sequential(nn.Linear(9 + width + phrase, width), nn.ReLU(), nn.Linear(width, 4))

    def read(self, image_features: Tensor) -> Tensor:
        """Once for each photo, however often its phrases are looked for."""
        count, device = image_features.shape[1], image_features.device
        waves = patch_centres(count, device)[..., None] * torch.pi * torch.arange(1, _FREQUENCIES + 1, device=device)
        patches = self.patches(self.dropout(layer_norm(image_features, image_features.shape[-1:])))
        patches = patches + self.positions(waves.cos().flatten(1).to(patches.dtype))
        around = self.neighbours(patches.mT.unflatten(-1, (round(count**0.5), -1))).flatten(2).mT
        patches = patches + self.mixer(patches + around)
        return layer_norm(patches, patches.shape[-1:])

    def forward(self, phrases: Tensor, patches: Tensor) -> Places:
        width, phrases = patches.shape[-1], layer_norm(phrases, phrases.shape[-1:])
        to_point, to_cover, bias = self.query(phrases).split(width, dim=-1)
        attention = (to_point @ patches.mT / width**0.5).float().softmax(-1)
        inside = (to_cover @ patches.mT / width**0.5 + bias).float()
        seen = attention.to(patches.dtype) @ patches

        centres, covered = patch_centres(patches.shape[1], patches.device), inside.sigmoid().detach() ** 2 + 1e-6
        centre, spread = _mean_and_spread(covered / covered.sum(-1, keepdim=True), centres)
        shape = [centre, spread, *_mean_and_spread(attention.detach(), centres), covered.mean(-1, keepdim=True).sqrt()]
        change = self.box(torch.cat([4 * torch.cat(shape, -1).to(seen.dtype), seen, phrases.to(seen.dtype)], -1))
        shift, stretch = (change.float() / 4).tanh().chunk(2, dim=-1)
        # An even spread over a box has a deviation of half its side, over the root of 3.
        centre, half = (centre + shift / 3).clamp(0, 1), 3**0.5 * spread * (1.5 * stretch).exp()
        return Places(attention, inside, seen, torch.cat([centre - half, centre + half], dim=-1))


def shared_places(places: Places) -> Tensor:
    """(photos, phrases, phrases, `PLACE_FEATURES`): how far two phrases land together, and how surely each does."""
    covered = places.inside.sigmoid()
    both, areas = covered @ covered.mT, covered.square().sum(-1, keepdim=True) + 0.5
    roots = (places.attention + 1e-8).sqrt()
    hits = places.attention @ covered.mT
    features = [
        torch.ones_like(both),
        roots @ roots.mT,
        cosines(places.seen).float(),
        both / (areas + areas.mT - both),
        areas.minimum(areas.mT) / areas.maximum(areas.mT),
        *either_order(hits),
        *either_order(hits.diagonal(dim1=1, dim2=2)[..., None].expand_as(hits)),
        (areas.maximum(areas.mT) / covered.shape[-1]).sqrt(),
    ]
    return torch.cat([torch.stack(features, dim=-1), box_overlaps(places.boxes.detach().clamp(0, 1))[..., :2]], -1)


def placing_loss(places: Places, boxes: Tensor) -> Tensor:
    """A mean over each photo's boxed phrases, summed over the photos."""
    spread, boxed = box_coverage(boxes, places.attention.shape[-1]), box_area(boxes) > 0
    covered = (spread * box_area(boxes)[..., None] * spread.shape[-1]).clamp(max=1)
    on_target = (places.attention * spread).sum(-1) / spread.amax(-1).clamp(min=1e-9)
    losses = (
        -on_target.clamp(min=1e-6).log()
        + 4 * binary_cross_entropy_with_logits(places.inside, covered, reduction="none").mean(-1)
        + (places.boxes - boxes).abs().sum(-1)
        + (1 - intersection_over_union(places.boxes, boxes))
    )
    by_photo = (losses * boxed).sum(1) / boxed.sum(1).clamp(min=1)
    return by_photo.sum() + grounding_loss(places.attention, boxes) / 2
