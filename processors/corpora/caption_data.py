"""Reads the data sets that `--data` names into caption tables, one for each split."""

from pathlib import Path

from datasets import Dataset, DatasetDict, Value

from processors.corpora.caption_tables import (
    CAPTION_COLUMNS,
    IMAGE_COLUMNS,
    caption_table,
    captions_in,
    find_column,
    group_by_image,
    image_column,
)
from processors.corpora.entities import SPLIT_FILES, is_entities_folder, photos_by_id, read_entities
from processors.corpora.splits import TRAIN, VALIDATION, by_split, folder_split, row_splits
from processors.corpora.table_files import naming, open_tables, table_path

HELD_OUT_SHARE = 0.05


def read_caption_data(data: str | Path, images: Path | None = None, column: str | None = None) -> DatasetDict:
    """`images` is where the photos are, if they aren't with the captions. `column` names the captions' column."""
    if images is not None and not images.is_dir():
        raise FileNotFoundError(f"The image folder {images} does not exist.")
    if is_entities_folder(Path(data)):
        return _read_entities(Path(data), images)
    path = table_path(data)
    folder = images or (path.parent if path.is_file() else path)
    with naming(path):
        tables = open_tables(path, column)
        for name, table in tables.items():  # Before they are divided, while a row's number is the one in the data.
            if images and not image_column(table):
                find_column(table.column_names, IMAGE_COLUMNS)
            text, place = find_column(table.column_names, CAPTION_COLUMNS, column), f"{name}, " * (len(tables) > 1)
            for number, cell in enumerate(table.select_columns(text).with_format(None)[text][:], 1):
                captions_in(cell, f"{place}row {number}")
        return DatasetDict({name: group_by_image(table, folder, column) for name, table in _divided(tables).items()})


def read_training_table(data: str | Path, column: str | None = None) -> Dataset:
    """The rows of the training split as they stand, with all their columns, whatever those are."""
    if is_entities_folder(Path(data)):
        return _training_split(_read_entities(Path(data), None))
    with naming(path := table_path(data)):
        return _training_split(_divided(open_tables(path, column)))


def _divided(tables: dict[str, Dataset]) -> dict[str, Dataset]:
    """A lone table that names photos in `train/` and other such folders has those for its splits."""
    table = next(iter(tables.values()))
    is_undivided = len(tables) == 1 and not row_splits(table)
    if is_undivided and (image := image_column(table)) and isinstance(table.features[image], Value):
        names = (Path(str(name)) for name in table[image][:])
        splits = [None if name.is_absolute() else folder_split(name) for name in names]
        if TRAIN in splits:
            blank = [name for name in table.column_names if name == "split"]
            return by_split({TRAIN: table.remove_columns(blank).add_column("split", splits)})
    return by_split(tables)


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
