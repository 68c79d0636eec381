"""Reads the data sets that `--data` names into caption tables, one for each split."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from processors.corpora.caption_tables import caption_table, captions_in
from processors.corpora.entities import SPLIT_FILES, is_entities_folder, photos_by_id, read_entities
from processors.corpora.opening import open_corpus, photo_key, photo_table, row_photo, usable_rows
from processors.corpora.splits import TRAIN, VALIDATION, split_name
from processors.datafiles.cells import list_or_text
from processors.datafiles.fields.exact_json import plain
from processors.datafiles.fields.photos import IMAGE_COLUMNS
from processors.datafiles.formats.documents import Coco
from processors.datafiles.splits import split_in_path

HELD_OUT_SHARE = 0.05

_PAIR_COLUMN = re.compile(r"source|paraphrases?|rewrites?", re.IGNORECASE)


def read_caption_data(data: str | Path, images: Path | None = None, column: str | None = None) -> DatasetDict:
    """`images` is where the photos are, if they aren't with the captions. `column` names the captions' column."""
    if images is not None and not images.is_dir():
        raise FileNotFoundError(f"The image folder {images} does not exist.")
    if is_entities_folder(Path(data)):
        return _read_entities(Path(data), images)
    source, found = open_corpus(data, column), []
    for index, row in usable_rows(source):
        if isinstance(source, Coco) and "images" in source.document and not row.image:
            raise ValueError(f"{row.place} is for image {row.fields.get('image_id')!r}, which has no file_name.")
        if captions := captions_in(row.texts, row.place):
            found.append((index, row.split, photo_key(row_photo(source, row, images)), captions))
    if not found:
        raise ValueError(f"{data} has no captions.")
    if images and not any(photo for _, _, photo, _ in found):
        raise ValueError(f"{data} names no photos. --images needs one column named {' or '.join(IMAGE_COLUMNS)}.")
    splits = [split for _, split, _, _ in found]
    if not any(splits):  # A table that names photos in `train/` and other such folders has those for its splits.
        root = images or Path(data).parent
        named = [_folder_split(photo, root) for _, _, photo, _ in found] if Path(data).is_file() else []
        splits = named if TRAIN in named else splits
    # By split, then by photo: its first row, and its captions. A row with no photo is a group of its own.
    groups: dict[str, dict[Any, tuple[int, Any, list[str]]]] = defaultdict(dict)
    for split, (index, _, photo, captions) in zip(splits, found, strict=True):
        groups[split_name(split or TRAIN)].setdefault(photo or index, (index, photo, []))[2].extend(captions)
    tables = DatasetDict()
    for split, by_photo in groups.items():
        rows, photos, grouped = zip(*by_photo.values(), strict=True)
        tables[split] = photo_table(source, photos, rows).add_column("captions", list(grouped))
    return tables


def read_training_table(data: str | Path, column: str | None = None) -> Dataset:
    """The texts of the training split, with their `source` and their rewrites where the data has columns for those."""
    if is_entities_folder(Path(data)):
        return _training_split(_read_entities(Path(data), None))
    try:
        rows = _pair_rows(data, column)
    except ValueError as error:
        try:
            rows = _pair_rows(data, column or "source")
        except ValueError:
            raise error from None
    names = dict.fromkeys(name for row in rows for name in row)
    try:
        return Dataset.from_dict({name: [row.get(name) for row in rows] for name in names})
    except (ValueError, TypeError) as error:
        raise ValueError(f"{data}: each of {list(names)} must hold texts, or else lists, in every row.") from error


def _pair_rows(data: str | Path, column: str | None) -> list[dict[str, Any]]:
    rows = []
    for _, row in usable_rows(open_corpus(data, column)):
        if split_name(row.split or TRAIN) == TRAIN:
            cells = {name: row.fields[name] for name in row.fields if _PAIR_COLUMN.fullmatch(name.strip())}
            cells = {name: list_or_text(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}
            own = {name: cell for name, cell in cells.items() if name != row.key}
            rows.append({column or "caption": row.cell} | plain(own))
    return rows


def _folder_split(photo: Any, root: Path) -> str:
    return split_in_path(photo.parent, root) if isinstance(photo, Path) and photo.is_relative_to(root) else ""


def _training_split(data: dict[str, Dataset]) -> Dataset:
    if TRAIN not in data:
        raise ValueError(f"The data has no train split, only {list(data)}.")
    return data[TRAIN]


def train_and_validation(data: DatasetDict, seed: int) -> tuple[Dataset, Dataset]:
    """Where the data has no validation split, a few whole images are held out. A test split is never used."""
    table = _training_split(data)
    if VALIDATION in data:
        return table, data[VALIDATION]
    if len(table) < 2:
        raise ValueError(
            "The data needs the captions of two images or more: one to learn from, and one to validate on."
        )
    # Splitting the table itself would leave index files in the folder of one that is read from disk.
    rows = Dataset.from_dict({"row": range(len(table))}).train_test_split(test_size=HELD_OUT_SHARE, seed=seed)
    train, held_out = (table.select(list(rows[part]["row"]), keep_in_memory=True) for part in ("train", "test"))
    return train, held_out


def _read_entities(folder: Path, images: Path | None) -> DatasetDict:
    photos = photos_by_id(images or folder)
    splits = {name: read_entities(folder, name) for name, file in SPLIT_FILES.items() if (folder / file).is_file()}
    if not splits:
        raise FileNotFoundError(f"{folder} has Sentences/, but no train.txt to list the training images.")
    return DatasetDict(
        {name: caption_table([photos.get(i) for i in split], list(split.values())) for name, split in splits.items()}
    )
