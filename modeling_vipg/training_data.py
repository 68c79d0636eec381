"""Caption tables to the rows that the trainer batches, and the order that it takes them in."""

import io
import random
import warnings
from collections.abc import Iterator, Sequence

from accelerate import PartialState
from datasets import Dataset, concatenate_datasets
from PIL import Image
from torch.utils.data import Sampler
from tqdm.auto import tqdm

from modeling_vipg.processing_vipg import ViPGProcessor
from processors.caption_tables import with_photos
from processors.image_features import open_image

_TEXTS_PER_CALL = 2000
_BATCHES_PER_POOL = 50


def encode_captions(captions: Sequence[str], processor: ViPGProcessor) -> Dataset:
    """Unpadded `input_ids`, `attention_mask` and `labels`, a row for each caption."""
    blocks = (captions[start : start + _TEXTS_PER_CALL] for start in range(0, len(captions), _TEXTS_PER_CALL))
    return concatenate_datasets(
        [Dataset.from_dict(dict(processor(block, return_labels=True, padding=False))) for block in blocks]
    )


def encode_pairs(table: Dataset, processor: ViPGProcessor, state: PartialState, strict: bool = True) -> Dataset:
    """As `encode_captions`, with each row's `feature_file`. Unless `strict`, a bad image is left out with a warning.

    A model that reads facts also learns from captions with no photo, whose `feature_file` is empty.
    """
    pairs = []
    if processor.object_scope == "facts":
        rows = zip(table["image"], table["captions"], strict=True)
        pairs = [(caption, "") for image, captions in rows if image is None for caption in captions]
        table = with_photos(table)
    if state.num_processes > 1:  # Each process encodes a share, then finds the rest in the cache.
        share = table.select(range(len(table))[state.process_index :: state.num_processes])
        _cache_images(share, processor, state)
        state.wait_for_everyone()
    files, faults = _cache_images(table, processor, state)
    if faults and (strict or not files):
        raise OSError(f"{faults[0]} ({len(faults)} of {len(table)} images cannot be read.)")
    if faults and state.is_main_process:
        warnings.warn("\n".join([f"Leaving out {len(faults)} of {len(table)} images.", *faults[:10]]), stacklevel=2)
    pairs += [(caption, files[row]) for row, cell in enumerate(table["captions"]) if row in files for caption in cell]
    if not pairs:
        raise ValueError("There is no caption with a photo to learn from.")
    encoded = encode_captions([caption for caption, _ in pairs], processor)
    return encoded.add_column("feature_file", [file for _, file in pairs])


def _cache_images(table: Dataset, processor: ViPGProcessor, state: PartialState) -> tuple[dict[int, str], list[str]]:
    readable, faults = [], []

    def pictures() -> Iterator[Image.Image]:
        cells = tqdm(table["image"], "Image features", disable=None if state.is_main_process else True)
        for row, cell in enumerate(cells):
            name = (cell["path"] if isinstance(cell, dict) else cell) or f"of row {row + 1}"
            try:
                if cell is None:
                    raise OSError(f"Cannot read the image {name}: the row has none.")
                yield open_image(io.BytesIO(cell["bytes"]) if isinstance(cell, dict) and cell["bytes"] else name, name)
                readable.append(row)
            except OSError as error:
                faults.append(str(error))

    files = processor.cache_images(pictures(), state.device)
    return dict(zip(readable, map(str, files), strict=True)), faults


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
