"""Caches the features of a table's photos, with the work shared between processes."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from accelerate import PartialState
from PIL import Image
from tqdm.auto import tqdm

from processors.images.features import open_image

Encoder = Callable[[Iterable[Image.Image], Any], list[Path]]


def cache_table_images(
    cells: Mapping[int, Any], encode: Encoder, state: PartialState, strict: bool, needed: bool = True
) -> dict[int, str]:
    """From image cells to feature files, both by row. Unless `strict`, a bad image is left out with a warning.

    If images are `needed`, it is an error too that none can be read.
    """
    if state.num_processes > 1:  # Each process encodes a share, then finds the rest in the cache.
        _cache(dict(list(cells.items())[state.process_index :: state.num_processes]), encode, state)
        state.wait_for_everyone()
    files, faults = _cache(cells, encode, state)
    if faults and (strict or (needed and not files)):
        raise OSError(f"{faults[0]} ({len(faults)} of {len(cells)} images cannot be read.)")
    if faults and state.is_main_process:
        warnings.warn(
            " ".join([f"Leaving out {len(faults)} of {len(cells)} images.", *(f"{fault}." for fault in faults[:5])]),
            stacklevel=2,
        )
    return files


def _cache(cells: Mapping[int, Any], encode: Encoder, state: PartialState) -> tuple[dict[int, str], list[str]]:
    readable, faults = [], []

    def pictures() -> Iterator[Image.Image]:
        for row, cell in tqdm(cells.items(), "Image features", disable=None if state.is_main_process else True):
            name = (cell["path"] if isinstance(cell, dict) else cell) or f"of row {row + 1}"
            try:
                if cell is None:
                    raise OSError(f"Cannot read the image {name}: the row has none.")
                yield open_image(io.BytesIO(cell["bytes"]) if isinstance(cell, dict) and cell["bytes"] else name, name)
                readable.append(row)
            except OSError as error:
                faults.append(str(error))

    files = encode(pictures(), state.device)
    return dict(zip(readable, map(str, files), strict=True)), faults
