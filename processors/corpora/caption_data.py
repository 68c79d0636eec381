"""Reads the data sets that `--data` names into caption tables, one for each split."""

import csv
import json
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict, load_dataset, load_from_disk
from datasets.exceptions import DatasetsError

from processors.corpora.caption_tables import IMAGE_COLUMNS, caption_table, captions_in, group_by_image
from processors.corpora.entities import SPLIT_FILES, is_entities_folder, read_entities
from processors.text.files import parse_json_row, read_lines, read_text

IMAGE_SUFFIXES = frozenset((".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"))
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet")
HELD_OUT_SHARE = 0.05


def read_caption_data(data: str | Path, images: Path | None = None, column: str | None = None) -> DatasetDict:
    """`images` is where the photos are, if they aren't with the captions. `column` names the captions' column."""
    if images is not None and not images.is_dir():
        raise FileNotFoundError(f"The image folder {images} does not exist.")
    path = Path(data)
    if is_entities_folder(path):
        return _read_entities(path, images)
    if path.is_dir():
        path = next((file for suffix in TABLE_SUFFIXES if (file := path / f"metadata{suffix}").is_file()), path)
    folder = images or (path.parent if path.is_file() else path)
    try:
        splits = {"train": _read_file(path)} if path.is_file() else _read_folder_or_hub(path)
        return DatasetDict({name: group_by_image(split, folder, column) for name, split in splits.items()})
    except (ValueError, TypeError, DatasetsError, csv.Error) as error:
        cause = error.__cause__ if isinstance(error, DatasetsError) and error.__cause__ else error
        raise ValueError(str(cause) if str(cause).startswith(str(path)) else f"{path}: {cause}") from error


def train_and_validation(data: DatasetDict, seed: int) -> tuple[Dataset, Dataset]:
    """Where the data has no validation split, a few whole images are held out. A test split is never used."""
    if "train" not in data:
        raise ValueError(f"The data has no train split, only {list(data)}.")
    for name in ("validation", "val", "dev"):
        if name in data:
            return data["train"], data[name]
    if len(data["train"]) < 2:
        raise ValueError("The data needs at least two captioned images: one to learn from, and one to validate on.")
    # Splitting the table itself would leave index files in the folder of one that is read from disk.
    rows = Dataset.from_dict({"row": range(len(data["train"]))}).train_test_split(test_size=HELD_OUT_SHARE, seed=seed)
    train, held_out = (data["train"].select(list(rows[part]["row"]), keep_in_memory=True) for part in ("train", "test"))
    return train, held_out


def _photos_under(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix.lower() in IMAGE_SUFFIXES)


def _read_entities(folder: Path, images: Path | None) -> DatasetDict:
    photos = {photo.stem: photo for photo in _photos_under(images or folder)}
    splits = {name: read_entities(folder, name) for name, file in SPLIT_FILES.items() if (folder / file).is_file()}
    if not splits:
        raise FileNotFoundError(f"{folder} has Sentences/, but no train.txt to list the training images.")
    return DatasetDict(
        {name: caption_table([photos.get(i) for i in split], list(split.values())) for name, split in splits.items()}
    )


def _read_folder_or_hub(path: Path) -> dict[str, Dataset]:
    if (path / "dataset_dict.json").is_file():
        return load_from_disk(str(path))
    if (path / "state.json").is_file():
        return {"train": load_from_disk(str(path))}
    if photos := [photo for photo in _photos_under(path) if photo.with_suffix(".txt").is_file()]:
        captions = [read_lines(photo.with_suffix(".txt")) for photo in photos]
        return {"train": caption_table([photo.relative_to(path) for photo in photos], captions)}
    if not path.exists() and (path.is_absolute() or path.suffix.lower() in TABLE_SUFFIXES or len(path.parts) > 2):
        raise FileNotFoundError(f"The data set {path} does not exist.")
    return load_dataset(path.as_posix())


def _read_file(path: Path) -> Dataset:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return _read_delimited(path)
    if suffix == ".json" and isinstance(document := json.loads(read_text(path)), dict):
        return _read_coco(document)
    if suffix == ".jsonl":
        rows = [parse_json_row(line, f"{path}, line {n}") for n, line in enumerate(read_lines(path), 1) if line.strip()]
        keys = dict.fromkeys(key for row in rows for key in row)
        return Dataset.from_dict({key: [row.get(key) for row in rows] for key in keys})
    if suffix in TABLE_SUFFIXES:
        return load_dataset("parquet" if suffix == ".parquet" else "json", data_files=str(path), split="train")
    raise ValueError(f"cannot tell the format. A caption file ends in {', '.join(TABLE_SUFFIXES)}.")


def _read_delimited(path: Path) -> Dataset:
    """Every cell stays text. The header is the first row to name the images' column, so a title is passed over."""
    lines = [f"{line}\n" for line in read_lines(path)]
    for start, line in enumerate(lines):
        delimiter = max(",;\t|", key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        if sum(bool(cell.strip()) for cell in cells) > 1 and any(c.strip().lower() in IMAGE_COLUMNS for c in cells):
            reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
            break
    else:
        raise ValueError(f"no header names a column of captions and one of images ({' or '.join(IMAGE_COLUMNS)}).")
    header, rows = next(reader), []
    for row in reader:
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(f"line {start + reader.line_num} has more cells than the header. Put quotes round text.")
        rows.append(row + [""] * len(header))
    return Dataset.from_dict({name: [row[index] for row in rows] for index, name in enumerate(header) if name})


def _read_coco(document: dict[str, Any]) -> Dataset:
    try:
        files = {image["id"]: image["file_name"] for image in document["images"]}
        rows = [(annotation["image_id"], annotation["caption"]) for annotation in document["annotations"]]
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a COCO captions file, which needs images and annotations ({error!r}).") from error
    for number, (image_id, _) in enumerate(rows, 1):
        if image_id not in files:
            raise ValueError(f"annotation {number} is for image {image_id!r}, which isn't among the images.")
    captions = [captions_in(caption, f"annotation {number}") for number, (_, caption) in enumerate(rows, 1)]
    return caption_table([files[image_id] for image_id, _ in rows], captions)
