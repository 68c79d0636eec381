"""Runs a model over images, in such a way that neither the order of the captions nor a repeated one matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import BatchFeature

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.extraction.clustering import METHODS, Labels, Matrix
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.processing_vgp import VGPProcessor
from processors.phrases.places import Span, phrase_key, phrases_at

BATCH_SIZE = 32
# Memory grows with the square of an image's phrases. Larger images get smaller batches.
_PAIRS_PER_BATCH = 100_000
# Every image in a batch is padded to the words of the longest.
_CHARACTERS_PER_BATCH = 200_000


@dataclass
class CaptionedImage:
    captions: list[str]
    spans: list[list[Span]]
    feature_file: str | Path | None = None


@dataclass
class Scores:
    """Phrases that the model cannot tell apart are scored as one. `rows` has each phrase's row of `similarity`."""

    rows: Labels
    similarity: Matrix
    attention: Matrix | None = None  # (rows, patches)

    def by_phrase(self) -> Matrix:
        return self.similarity[np.ix_(self.rows, self.rows)]

    def clusters(self, config: VGPConfig, method: str | None = None, setting: float | None = None) -> Labels:
        """A cluster number for each phrase, by the config's method and setting unless others are given."""
        cluster, name = METHODS[method or config.clustering]
        return cluster(self.similarity, getattr(config, name) if setting is None else setting)[self.rows]


def _distinct(image: CaptionedImage, in_context: bool) -> tuple[CaptionedImage, Labels]:
    """The image with its distinct phrases in a fixed order, and where each of its own phrases went."""
    if in_context:
        spans: dict[str, set[Span]] = {}
        for caption, of_caption in zip(image.captions, image.spans, strict=True):
            spans.setdefault(caption, set()).update(of_caption)
        captions = sorted(spans)
        places = [(image.captions[index], span) for index, listed in enumerate(image.spans) for span in listed]
        kept = [sorted(spans[caption]) for caption in captions]
    else:
        keys = [phrase_key(phrase["text"]) for phrase in phrases_at(image.captions, image.spans)]
        captions = sorted(set(keys))
        places, kept = [(key, (0, len(key))) for key in keys], [[(0, len(key))] for key in captions]
    rows = {place: row for row, place in enumerate(sorted(set(places)))}
    return CaptionedImage(captions, kept, image.feature_file), np.array([rows[place] for place in places], dtype=int)


def _batches(sizes: Sequence[int], characters: Sequence[int], batch_size: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(np.flatnonzero(sizes).tolist(), key=sizes.__getitem__):
        rows, longest = len(batch) + 1, max(characters[at] for at in (*batch, index))
        is_large = rows * sizes[index] ** 2 > _PAIRS_PER_BATCH or rows * longest > _CHARACTERS_PER_BATCH
        if batch and (rows > batch_size or is_large):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


@torch.no_grad()
def score_images(
    model: VGPSimilarityModel, processor: VGPProcessor, images: Sequence[CaptionedImage], batch_size: int = BATCH_SIZE
) -> list[Scores]:
    distinct = [_distinct(image, model.config.scorer == "context") for image in images]
    sizes = [sum(map(len, image.spans)) for image, _ in distinct]
    scores = [Scores(rows, np.zeros((0, 0))) for _, rows in distinct]
    for batch in _batches(sizes, [sum(map(len, image.captions)) for image, _ in distinct], batch_size):
        chosen = [distinct[index][0] for index in batch]
        rows = [processor.encode(each.captions, each.spans) | {"feature_file": each.feature_file} for each in chosen]
        output = model(**BatchFeature(processor.collate(rows)).to(device=model.device, dtype=model.dtype))
        attentions = iter(() if output.image_attention is None else output.image_attention.float().cpu().numpy())
        for index, image, similarity in zip(batch, chosen, output.similarity.float().cpu().numpy(), strict=True):
            size = sizes[index]
            scores[index].similarity = similarity[:size, :size]
            if image.feature_file and output.image_attention is not None:
                scores[index].attention = next(attentions)[:size]
    return scores
