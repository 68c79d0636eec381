"""The table that every caption data set is read into: a row for each image, with `image` and `captions`.

An `image` is a path, or the undecoded value of a `datasets.Image`, or `None` where there is no photo.
"""

import hashlib
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, Image, List, Value

from processors.datafiles.fields.photos import IMAGE_COLUMNS
from processors.datafiles.rows import TEXT_COLUMNS, choose_column
from processors.text.words import comparison_key

CAPTION_COLUMNS = TEXT_COLUMNS
# About 900 words, and twice the longest in data sets of detailed descriptions.
MAX_CAPTION_CHARACTERS = 5000


def caption_table(images: Sequence[Path | str | None], captions: Sequence[Sequence[str]]) -> Dataset:
    return Dataset.from_dict(
        {"image": [None if image is None else str(image) for image in images], "captions": list(captions)},
        features=Features(image=Value("string"), captions=List(Value("string"))),
    )


def find_column(columns: Sequence[str], usual: Sequence[str], chosen: str | None = None) -> str:
    """The `chosen` column, or else the only one with a `usual` name. Letter case doesn't matter."""
    wanted = [chosen] if chosen else usual
    found = [column for column in columns if column.strip().lower() in map(str.lower, wanted)]
    if len(found) != 1:
        raise ValueError(
            f"expected one column named {' or '.join(wanted)}, but found {len(found)} among {list(columns)}."
        )
    return found[0]


def captions_in(cell: Any, place: str) -> list[str]:
    """A cell holds a caption, a list of them, or nothing."""
    captions = [caption for caption in (cell if isinstance(cell, list) else [cell]) if caption is not None]
    if not all(isinstance(caption, str) for caption in captions):
        raise ValueError(f"{place}: a caption must be text, not {cell!r}.")
    return [check_length(caption.strip(), place) for caption in captions if caption.strip()]


def check_length(caption: str, place: str) -> str:
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise ValueError(
            f"{place}: the text that begins {caption[:30]!r} has {len(caption):,} characters, "
            f"and training takes up to {MAX_CAPTION_CHARACTERS:,}."
        )
    return caption


def image_column(dataset: Dataset) -> str | None:
    embedded = [name for name, feature in dataset.features.items() if isinstance(feature, Image)]
    if len(embedded) == 1:
        return embedded[0]
    is_named = any(name.strip().lower() in IMAGE_COLUMNS for name in dataset.column_names)
    return find_column(dataset.column_names, IMAGE_COLUMNS) if embedded or is_named else None


def _identity(image: Mapping[str, Any] | str | None) -> str | None:
    if isinstance(image, Mapping):
        return hashlib.sha256(image["bytes"]).hexdigest() if image["bytes"] else image["path"]
    return image


def group_by_image(dataset: Dataset) -> Dataset:
    """A table of captions that is already in memory, with or without images, as a caption table."""
    text = choose_column(dataset.column_names, None)
    image = image_column(dataset)
    dataset = dataset.with_format(None).select_columns([image, text] if image else [text])
    if is_embedded := isinstance(dataset.features.get(image), Image):
        dataset = dataset.cast_column(image, Image(decode=False))

    # A row with no image is a group of its own.
    groups: dict[str | tuple[int], tuple[int, list[str]]] = {}
    for index, row in enumerate(dataset):
        if captions := captions_in(row[text], f"row {index + 1}"):
            groups.setdefault(_identity(row.get(image)) or (index,), (index, []))[1].extend(captions)
    grouped = [captions for _, captions in groups.values()]
    if is_embedded and groups:
        photos = dataset.select([first for first, _ in groups.values()]).select_columns([image])
        return (photos if image == "image" else photos.rename_column(image, "image")).add_column("captions", grouped)
    paths = [None if isinstance(name, tuple) else Path(str(name).strip()) for name in groups]
    return caption_table(paths, grouped)


def select_captions(table: Dataset, leave_out: Iterable[str] = (), one_each: bool = False, seed: int = 0) -> Dataset:
    """Drop the sentences in `leave_out`, however they are typed. Then keep all of an image's others, or one."""
    banned, rng = set(map(comparison_key, leave_out)), random.Random(seed)
    kept = [[caption for caption in row if comparison_key(caption) not in banned] for row in table["captions"]]
    rows = [index for index, captions in enumerate(kept) if captions]
    if not rows:
        return caption_table([], [])
    chosen = [[rng.choice(kept[index])] if one_each else kept[index] for index in rows]
    return table.remove_columns("captions").select(rows).add_column("captions", chosen)


def all_captions(table: Dataset) -> list[str]:
    return [caption for captions in table["captions"] for caption in captions]


def sample_captions(table: Dataset, size: int, seed: int = 0) -> list[str]:
    captions = all_captions(table)
    return random.Random(seed).sample(captions, min(size, len(captions)))


def with_photos(table: Dataset) -> Dataset:
    return table.select([index for index, image in enumerate(table["image"]) if image is not None])
