"""Annotated tables to the rows that the trainer batches: one for each image, never one for each pair."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from torch import Tensor

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.evaluation.protocol import GoldImage
from modeling_vgp.processing_vgp import VGPProcessor, padded
from modeling_vgp.scorers.limits import MAX_PHRASES, MAX_TRAINING_PHRASES, check_characters, check_phrases
from modeling_vgp.scorers.loss import IGNORED_LABEL
from modeling_vgp.training.strangers import Strangers
from processors.corpora.grounded_data import (
    NO_BOX,
    NO_CLUSTER,
    AnnotatedPhrases,
    annotated_phrases,
    check_table,
    photo_cells,
    without_photos,
)
from processors.images.tables import cache_table_images
from processors.phrases.places import phrase_key, phrases_at

_SCORED_ONLY_RATE, _FEWER_CAPTIONS_RATE = 0.5, 0.15


def with_feature_files(table: Dataset, processor: VGPProcessor, state: PartialState, strict: bool = True) -> Dataset:
    """The table with each photo's `feature_file` in place of its `image`."""
    if "feature_file" in table.column_names:
        return table
    files = cache_table_images(photo_cells(table), processor.cache_images, state, strict)
    return without_photos(table).add_column("feature_file", [files.get(row) for row in range(len(table))])


def rows_for(config: VGPConfig, table: Dataset, processor: VGPProcessor, state: PartialState, strict: bool) -> Dataset:
    """The rows that such a model can use, with feature files only if it reads them."""
    if not config.takes_image:
        return without_photos(table)
    table = with_feature_files(table, processor, state, strict)
    kept = [row for row, file in enumerate(table["feature_file"]) if file or not config.needs_image]
    if not kept:
        raise ValueError(
            f"The {config.scorer} scorer needs photos, and there is none. Give their folder with --images."
        )
    if len(kept) == len(table):
        return table
    if state.is_main_process:
        warnings.warn(f"Using only the {len(kept)} of {len(table)} images that have a photo.", stacklevel=2)
    return table.select(kept, keep_in_memory=True)


def _rows(
    table: Dataset, scored_only: bool, most_phrases: int, protocol: str
) -> Iterator[tuple[dict[str, Any], AnnotatedPhrases]]:
    check_table(table)
    for number, row in enumerate(table.with_format(None), 1):
        try:
            marked = annotated_phrases(row, scored_only, by_type=protocol == "paper")
            check_characters(row["captions"])
            check_phrases([span for spans in marked.spans for span in spans], most_phrases)
        except ValueError as error:
            # A run shuffles its rows, so the number alone might not find this one in the data.
            raise ValueError(f"Row {number}, which begins {str(row['captions'])[:40]}...: {error}") from error
        yield row, marked


def gold_images(table: Dataset, protocol: str = "paper") -> list[GoldImage]:
    rows = _rows(table, True, MAX_PHRASES, protocol)
    return [GoldImage.from_row(row, row.get("feature_file"), protocol) for row, _ in rows]


def encode_table(table: Dataset, processor: VGPProcessor, config: VGPConfig) -> Dataset:
    """The context scorer learns from every marked phrase, and the paper's scorers from the scored ones."""
    marked = list(_rows(table, processor.phrase_features != "words", MAX_TRAINING_PHRASES, config.protocol))
    if not (rows := list(_encoded(marked, processor))):
        raise ValueError("There is no image with two marked phrases to learn from.")
    if count := round(config.short_row_share * len(rows)):
        short = Strangers(rows, processor.vectors).short_rows([row for row, _ in marked], count)
        rows += _encoded(((row, annotated_phrases(row)) for row in short), processor)
    return Dataset.from_list(rows)


def _encoded(rows: Iterable[tuple[dict[str, Any], AnnotatedPhrases]], processor: VGPProcessor) -> Iterator[Any]:
    for row, marked in rows:
        if len(marked.clusters) > 1:
            phrases = phrases_at(row["captions"], marked.spans)
            keys = [phrase_key(phrase["text"]) for phrase in phrases]
            gold = {"clusters": marked.clusters, "scored": marked.scored, "boxes": marked.boxes}
            places = {"keys": list(map(keys.index, keys)), "phrase_captions": [each["caption"] for each in phrases]}
            encoded = processor.encode(row["captions"], marked.spans)
            yield encoded | gold | places | {"feature_file": row.get("feature_file")}


def _equal(values: Tensor) -> Tensor:
    return values[:, :, None] == values[:, None]


def collate_with_labels(processor: VGPProcessor, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
    batch = processor.collate(rows)
    clusters, keys, captions = (padded([r[name] for r in rows], 0) for name in ("clusters", "keys", "phrase_captions"))
    real, chained = batch["phrase_mask"], clusters != NO_CLUSTER
    ignored = ~(real[:, :, None] & real[:, None]) | torch.eye(real.shape[1], dtype=torch.bool)
    if processor.phrase_features == "words":
        # The data doesn't say whether "the camera" in one caption is "the camera" in another.
        ignored |= _equal(keys) & ~chained[:, :, None] & ~chained[:, None]
        batch["boxes"] = padded([row["boxes"] for row in rows], NO_BOX).float()
        batch["scored"] = padded([row["scored"] for row in rows], False)
    else:
        ignored |= _equal(keys) | _equal(captions)
    return batch | {"labels": (_equal(clusters) & chained[:, None]).long().masked_fill(ignored, IGNORED_LABEL)}


def thin_phrases(batch: Mapping[str, Tensor]) -> Tensor:
    """A random `phrase_mask`, since users give fewer captions than the data does, or only the phrases with boxes."""
    kept, device = batch["phrase_mask"], batch["phrase_mask"].device
    captions = batch["caption_ids"].gather(1, batch["phrase_spans"][..., 0])
    scored_only, fewer = (
        torch.rand(len(kept), 1, device=device) < r for r in (_SCORED_ONLY_RATE, _FEWER_CAPTIONS_RATE)
    )
    dropped = (torch.rand(len(kept), int(captions.max()) + 1, device=device) < 0.5).gather(1, captions)
    return kept & (batch["scored"] | ~scored_only) & ~(fewer & dropped)
