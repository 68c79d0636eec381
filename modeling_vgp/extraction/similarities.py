"""Runs a model over images, in such a way that neither the order of the captions nor a repeated one matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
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
# An image with more than two groups of this many phrases is read two groups at a time, which bounds the memory.
_PHRASES_PER_GROUP = 150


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
    boxes: Matrix | None = None  # (rows, 4)
    alone: Matrix | None = None  # As `similarity`, with each pair read without its captions.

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


def _read(model: VGPSimilarityModel, processor: VGPProcessor, images: Sequence[CaptionedImage]) -> Iterator[Scores]:
    rows = [processor.encode(each.captions, each.spans) | {"feature_file": each.feature_file} for each in images]
    output = model(**BatchFeature(processor.collate(rows)).to(device=model.device, dtype=model.dtype))
    similarities, alone, attentions, boxes = (
        iter(() if part is None else part.float().cpu().numpy())
        for part in (output.similarity, output.alone, output.image_attention, output.boxes)
    )
    for image in images:
        size = sum(map(len, image.spans))
        scores = Scores(np.arange(size), next(similarities)[:size, :size])
        if output.alone is not None:
            scores.alone = next(alone)[:size, :size]
        if image.feature_file and output.image_attention is not None:
            scores.attention = next(attentions)[:size]
            scores.boxes = None if output.boxes is None else next(boxes)[:size]
        yield scores


def _read_in_groups(model: VGPSimilarityModel, processor: VGPProcessor, image: CaptionedImage) -> Scores:
    """Every two groups are read together, so each pair is scored. Scores inside a group are the mean of its reads."""
    places = [(caption, span) for caption, spans in enumerate(image.spans) for span in spans]
    groups = np.array_split(np.arange(len(places)), -(-len(places) // _PHRASES_PER_GROUP))
    total, reads = np.zeros((2, len(places), len(places)), np.float32)
    placed: dict[str, Matrix] = {}
    for rows in map(np.concatenate, combinations(groups, 2)):
        spans: list[list[Span]] = [[] for _ in image.captions]
        for caption, span in map(places.__getitem__, rows):
            spans[caption].append(span)
        [part] = _read(model, processor, [CaptionedImage(image.captions, spans, image.feature_file)])
        total[np.ix_(rows, rows)] += part.similarity
        reads[np.ix_(rows, rows)] += 1
        for name, values in (("attention", part.attention), ("boxes", part.boxes)):
            if values is not None:
                placed.setdefault(name, np.zeros((len(places), values.shape[1])))[rows] += values / (len(groups) - 1)
    return Scores(np.arange(len(places)), total / reads, **placed)


@torch.no_grad()
def score_images(
    model: VGPSimilarityModel, processor: VGPProcessor, images: Sequence[CaptionedImage], batch_size: int = BATCH_SIZE
) -> list[Scores]:
    distinct = [_distinct(image, model.config.scorer == "context") for image in images]
    sizes = [sum(map(len, image.spans)) for image, _ in distinct]
    scores = [Scores(rows, np.zeros((0, 0))) for _, rows in distinct]
    for batch in _batches(sizes, [sum(map(len, image.captions)) for image, _ in distinct], batch_size):
        chosen = [distinct[index][0] for index in batch]
        is_large = sizes[batch[-1]] > 2 * _PHRASES_PER_GROUP
        read = (
            [_read_in_groups(model, processor, one) for one in chosen] if is_large else _read(model, processor, chosen)
        )
        for index, each in zip(batch, read, strict=True):
            scores[index] = replace(each, rows=scores[index].rows)
    return scores
