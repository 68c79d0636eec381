"""Caption tables to the rows that the trainer batches, and the order that it takes them in."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from accelerate import PartialState
from datasets import Dataset, concatenate_datasets
from torch import Tensor
from torch.utils.data import Sampler

from modeling_vipg.modeling_vipg import IGNORED_LABEL
from modeling_vipg.processing_vipg import ViPGProcessor
from processors.corpora.caption_tables import check_length
from processors.corpora.pairs import Pair
from processors.images.tables import cache_table_images

_TEXTS_PER_CALL = 2000
_BATCHES_PER_POOL = 50
MAX_TOKENS = 2048
# Attention's memory grows with the rows, times the square of the longest. Past this length, a batch goes in parts.
_LONG_ROW, _ATTENTION_PER_PART = 256, 2**21


def encode_captions(captions: Sequence[str], processor: ViPGProcessor) -> Dataset:
    """Unpadded `input_ids`, `attention_mask` and `labels`, a row for each caption."""
    blocks = (captions[start : start + _TEXTS_PER_CALL] for start in range(0, len(captions), _TEXTS_PER_CALL))
    return concatenate_datasets(
        [Dataset.from_dict(dict(processor(block, return_labels=True, padding=False))) for block in blocks]
    )


def encode_rewrites(pairs: Sequence[Pair], processor: ViPGProcessor, level: int | None = None) -> Dataset:
    """As `encode_captions`, with the rewrite as the labels. Each asks for its own level of change, or for `level`."""
    for pair in pairs:
        for text in (pair.source, pair.rewrite):
            check_length(text, "A pair")
    blocks = (pairs[start : start + _TEXTS_PER_CALL] for start in range(0, len(pairs), _TEXTS_PER_CALL))
    splits = (processor.split_pairs([p.source for p in block], [p.rewrite for p in block]) for block in blocks)
    asked = (block if level is None else [replace(each, level=level) for each in block] for block in splits)
    encoded = (processor.encode(block, labels=True, pad=False) for block in asked)
    return concatenate_datasets([Dataset.from_dict(dict(rows)) for rows in encoded])


def encode_pairs(
    table: Dataset, processor: ViPGProcessor, state: PartialState, strict: bool = True, bare_too: bool = False
) -> Dataset:
    """As `encode_captions`, with each row's `feature_file`. Unless `strict`, a bad image is left out with a warning.

    With `bare_too`, captions with no photo are kept, and their `feature_file` is empty.
    """
    images, captions = list(table["image"]), list(table["captions"])
    bare = [row for row, image in enumerate(images) if image is None] if bare_too else []
    files = dict.fromkeys(bare, "")
    cells = {row: image for row, image in enumerate(images) if row not in files}
    files |= cache_table_images(cells, processor.cache_images, state, strict, needed=not bare_too)
    if bare_too and not any(files.values()):  # The captions came without the photos that they name.
        files = dict.fromkeys(range(len(images)), "")
    pairs = [(caption, file) for row, file in files.items() for caption in captions[row]]
    if not pairs:
        raise ValueError("There is no caption with a photo to learn from.")
    encoded = encode_captions([caption for caption, _ in pairs], processor)
    return encoded.add_column("feature_file", [file for _, file in pairs])


def check_tokens(rows: Dataset, processor: ViPGProcessor, limit: int) -> None:
    for block in rows.select_columns(["input_ids", "labels"]).with_format(None).iter(_TEXTS_PER_CALL):
        for ids, labels in zip(block["input_ids"], block["labels"], strict=True):
            if (count := max(len(ids), len(labels))) > limit:
                opening = processor.decode(labels[:20], skip_special_tokens=True)
                raise ValueError(f"The text that begins {opening!r} has {count:,} tokens, and the limit is {limit:,}.")


def batch_parts(batch: dict[str, Tensor]) -> list[dict[str, Tensor]]:
    """The batch itself or, if it has a long row, a few rows at a time, with no more padding than they need."""
    longest = max(batch["input_ids"].shape[1], batch["labels"].shape[1])
    if longest <= _LONG_ROW:
        return [batch]
    size, parts = max(1, _ATTENTION_PER_PART // longest**2), []
    for start in range(0, len(batch["labels"]), size):
        part = {name: values[start : start + size] for name, values in batch.items()}
        read, written = part["attention_mask"].any(0), (part["labels"] != IGNORED_LABEL).any(0)
        used = {"input_ids": read, "attention_mask": read, "labels": written}
        parts.append(part | {name: part[name][:, columns] for name, columns in used.items()})
    return parts


class LengthSampler(Sampler[int]):
    """Shuffles rows into whole batches of like length, which saves most of the padding.

    The order depends only on the seed, the epoch and the total batch size. So a resumed run, and a run on more
    processes, sees the same batches, which isn't so with the library's `LengthGroupedSampler`. The few rows
    that don't fill a batch sit the epoch out, since filling it would give two processes the same row.
    """

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, min(batch_size, len(lengths)), seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths) // self.batch_size * self.batch_size

    def __iter__(self) -> Iterator[int]:
        rng, pool = random.Random(f"{self.seed} {self.epoch}"), self.batch_size * _BATCHES_PER_POOL
        rows = rng.sample(range(len(self.lengths)), len(self))
        for start in range(0, len(rows), pool):
            rows[start : start + pool] = sorted(rows[start : start + pool], key=self.lengths.__getitem__)
        batches = [rows[start : start + self.batch_size] for start in range(0, len(rows), self.batch_size)]
        rng.shuffle(batches)
        return (row for batch in batches for row in batch)
