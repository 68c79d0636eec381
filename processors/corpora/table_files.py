"""Opens a file, a folder or a Hub data set as tables with all their columns."""

import csv
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from datasets import Dataset, load_dataset, load_from_disk
from datasets.exceptions import DatasetsError

from processors.corpora.caption_tables import CAPTION_COLUMNS, IMAGE_COLUMNS, caption_table, captions_in
from processors.corpora.splits import TRAIN, folder_split
from processors.datafiles.formats.folders import IMAGE_SUFFIXES, files_under
from processors.datafiles.splits import split_in_fields
from processors.text.files import parse_json_row, read_lines, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet")
_HEADER_NAMES = (*IMAGE_COLUMNS, *CAPTION_COLUMNS, "source", "paraphrase", "split")
_HEADER_SEARCH_LINES, _HEADER_SEARCH_CHARACTERS = 100, 10_000


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever is wrong with the data becomes one `ValueError` that opens with its path."""
    try:
        yield
    except (ValueError, TypeError, DatasetsError) as error:
        cause = error.__cause__ if isinstance(error, DatasetsError) and error.__cause__ else error
        raise ValueError(str(cause) if str(cause).startswith(str(path)) else f"{path}: {cause}") from error


def table_path(data: str | Path) -> Path:
    """An image folder's metadata file stands for the folder."""
    files = (Path(data) / f"metadata{suffix}" for suffix in TABLE_SUFFIXES)
    return next((file for file in files if file.is_file()), Path(data))


def open_tables(path: Path, column: str | None = None) -> dict[str, Dataset]:
    """By the names that the data gives them. A lone table is `train`. `column` helps to find a header."""
    if path.is_file():
        return {TRAIN: _read_file(path, column)}
    if (path / "dataset_dict.json").is_file():
        return dict(load_from_disk(str(path)))
    if (path / "state.json").is_file():
        return {TRAIN: load_from_disk(str(path))}
    if path.is_dir() and (tables := _read_captions_beside_photos(path)):
        return tables
    is_local = path.is_absolute() or path.suffix.lower() in (*TABLE_SUFFIXES, ".txt") or len(path.parts) > 2
    if is_local and not path.exists():
        raise FileNotFoundError(f"The data set {path} does not exist.")
    return dict(load_dataset(path.as_posix()))


def _read_captions_beside_photos(folder: Path) -> dict[str, Dataset]:
    """The captions of `dog.png` are in `dog.txt` or `dog.png.txt`. Folders such as `test/` are splits."""
    files = [file.relative_to(folder) for file in files_under(folder)]
    texts = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt"}
    beside = {
        photo: [texts[stem] for stem in (photo.with_suffix(""), photo) if stem in texts]
        for photo in files
        if photo.suffix.lower() in IMAGE_SUFFIXES
    }
    splits: dict[str, dict[Path, list[str]]] = {}
    for photo in filter(beside.get, beside):
        splits.setdefault(folder_split(photo) or TRAIN, {})[photo] = [
            caption for file in beside[photo] for caption in captions_in(read_lines(folder / file), str(folder / file))
        ]
    if splits:
        paired = {file for found in beside.values() for file in found}
        _warn_of(folder, "photos with no caption file", [photo for photo, found in beside.items() if not found])
        _warn_of(folder, "text files with no photo of a known kind", sorted(set(texts.values()) - paired))
    return {split: caption_table(list(rows), list(rows.values())) for split, rows in splits.items()}


def _warn_of(folder: Path, kind: str, files: Sequence[Path]) -> None:
    if files:
        some = ", ".join(file.as_posix() for file in files[:5])
        warnings.warn(f"{folder}: leaving out {kind} ({len(files):,}), such as {some}.", stacklevel=2)


def _read_file(path: Path, column: str | None) -> Dataset:
    suffix, names = path.suffix.lower(), {*_HEADER_NAMES, *([column.lower()] if column else [])}
    if suffix in (".csv", ".tsv"):
        return _read_delimited(read_lines(path), names, "\t,;|" if suffix == ".tsv" else ",;\t|")
    if suffix == ".txt":
        lines = read_lines(path)
        cells = _header_cells(lines[0], ",;\t|") if lines else []
        is_table = len(cells) > 1 and names.issuperset(cells)  # As Flickr8k's `captions.txt` is.
        return _read_delimited(lines, names, ",;\t|") if is_table else Dataset.from_dict({"caption": lines})
    if suffix == ".json" and isinstance(document := json.loads(read_text(path)), dict):
        return _read_coco(document)
    if suffix == ".jsonl":
        rows = [parse_json_row(line, f"{path}, line {n}") for n, line in enumerate(read_lines(path), 1) if line.strip()]
        keys = dict.fromkeys(key for row in rows for key in row)
        return Dataset.from_dict({key: [row.get(key) for row in rows] for key in keys})
    if suffix in TABLE_SUFFIXES:
        return load_dataset("parquet" if suffix == ".parquet" else "json", data_files=str(path), split="train")
    raise ValueError(f"cannot tell the format. A caption file ends in .txt, {', '.join(TABLE_SUFFIXES)}.")


def _header_cells(line: str, delimiters: str) -> list[str]:
    line = line[:_HEADER_SEARCH_CHARACTERS]
    cells = next(csv.reader([line], delimiter=max(delimiters, key=line.count), skipinitialspace=True))
    return [cell.strip().lower() for cell in cells if cell.strip()]


def _read_delimited(lines: list[str], names: set[str], delimiters: str) -> Dataset:
    """Every cell stays text. The header is the first row with two of the `names`, or else one, so a title is passed."""
    tops = {
        at: cells for at, line in enumerate(lines[:_HEADER_SEARCH_LINES]) if (cells := _header_cells(line, delimiters))
    }
    if not tops:
        raise ValueError("there is no header to name the columns.")
    start = max(tops, key=lambda at: min(2, len(names.intersection(tops[at]))))
    delimiter = max(delimiters, key=lines[start].count)
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        header, rows = next(reader), []
        for row in reader:
            if any(cell.strip() for cell in row[len(header) :]):
                line = start + reader.line_num
                raise ValueError(f"line {line} has more cells than the header. Put quotes round text.")
            rows.append(row + [""] * (len(header) - len(row)))
    except csv.Error as error:
        raise ValueError(f"line {start + reader.line_num}: {error}.") from error
    return Dataset.from_dict({name: [row[index] for row in rows] for index, name in enumerate(header) if name})


def _read_coco(document: dict[str, Any]) -> Dataset:
    try:
        images = {image["id"]: (image["file_name"], split_in_fields(image)) for image in document["images"]}
        rows = [(annotation["image_id"], annotation["caption"]) for annotation in document["annotations"]]
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a COCO captions file, which needs images and annotations ({error!r}).") from error
    for number, (image_id, _) in enumerate(rows, 1):
        if image_id not in images:
            raise ValueError(f"annotation {number} is for image {image_id!r}, which isn't among the images.")
    captions = [captions_in(caption, f"annotation {number}") for number, (_, caption) in enumerate(rows, 1)]
    table = caption_table([images[image_id][0] for image_id, _ in rows], captions)
    splits = [images[image_id][1] for image_id, _ in rows]
    return table.add_column("split", splits) if any(splits) else table
