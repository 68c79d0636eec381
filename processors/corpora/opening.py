"""Opens what `--data` names, with the rows of every split."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, Image, Value, load_dataset
from datasets.exceptions import DatasetsError

from processors.datafiles import DataFile, ReadOptions, Row, open_data
from processors.datafiles.fields.photos import IMAGE_COLUMNS, IMAGE_SUFFIXES, MEMBER_COLUMNS, named_column, photo_in
from processors.datafiles.formats.arrow_files import SavedDataset
from processors.datafiles.formats.folders import CAPTION_SUFFIXES, Parts
from processors.datafiles.opening import is_hub_id
from processors.results.digests import digest


def open_corpus(data: str | Path, column: str | None = None) -> DataFile:
    """`datasets` fetches what is on the Hub, and unpacks a folder of zip files."""
    path, options = Path(data), ReadOptions(column=column, splits=["all"])
    if not is_hub_id(str(data)) and not (path.is_dir() and _is_packed(path)):
        return open_data(data, options)
    try:
        tables = load_dataset(path.as_posix())
    except (ValueError, TypeError, DatasetsError) as error:
        raise ValueError(f"Cannot read {data}: {error.__cause__ or error}") from error
    splits = {path / name: str(name) for name in tables}
    return Parts(str(data), path, list(splits), lambda at, how: SavedDataset(at, how, tables[at.name]), options, splits)


def _is_packed(folder: Path) -> bool:
    kinds = {file.suffix.lower() for pattern in ("*", "*/*") for file in folder.glob(pattern)}
    is_saved = any((folder / name).is_file() for name in ("state.json", "dataset_dict.json"))
    return bool(kinds & {".zip", ".arrow"}) and not kinds & {".parquet", *IMAGE_SUFFIXES} and not is_saved


def usable_rows(source: DataFile) -> Iterator[tuple[int, Row]]:
    """Each with its index. A row that only lacks its text is counted, and any other bad row stops the run."""
    missing, first, has_text = 0, "", False
    for index, row in enumerate(source.rows()):
        if isinstance(source, Parts) and source.card and source.paths[row.part] in source.card.secondary:
            continue  # Like `load_dataset`, this reads only a repository's default configuration.
        if row.fault and not row.skipped:
            raise ValueError(row.fault)
        missing, first, has_text = missing + bool(row.fault), first or row.fault, has_text or bool(row.captions)
        if row.captions:
            yield index, row
    if first and not has_text:
        raise ValueError(f"No row has a text. {first}")
    if missing:
        warnings.warn(f"Leaving out rows with no text ({missing:,}), such as {first}", stacklevel=2)
    if isinstance(source, Parts) and source.images:
        described = set(source.images.values())
        bare = [file for file in source.others if file.suffix.lower() in IMAGE_SUFFIXES and file not in described]
        _warn_of(source.root, "photos with no caption file", bare)
        lost = [file for file in source.others if file.suffix.lower() in CAPTION_SUFFIXES]
        _warn_of(source.root, "text files with no photo of a known kind", lost)


def _warn_of(folder: Path, kind: str, files: Sequence[Path]) -> None:
    if files:
        some = ", ".join(file.relative_to(folder).as_posix() for file in files[:5])
        warnings.warn(f"{folder}: leaving out {kind} ({len(files):,}), such as {some}.", stacklevel=2)


def row_photo(source: DataFile, row: Row, images: Path | None) -> bytes | Path | None:
    """Its bytes, or else its path: in `images`, or beside the row's file."""
    column = named_column(row.fields, IMAGE_COLUMNS + MEMBER_COLUMNS)
    records = (cell for name in row.opaque if isinstance(cell := row.fields[name], dict) and "bytes" in cell)
    photo = row.image or photo_in(row.fields[column] if column else next(records, None))
    if photo is None or isinstance(photo, bytes):
        return photo
    place = source.root if isinstance(source, Parts) else Path(source.name)
    return (images or (place.parent if place.is_file() else place)) / str(photo)


def photo_key(photo: bytes | Path | None) -> bytes | Path | None:
    return hashlib.sha256(photo).digest() if isinstance(photo, bytes) else photo


def photo_table(source: DataFile, photos: Sequence[Any], rows: Sequence[int]) -> Dataset:
    """The column `image`, from each `photo_key` and the index of its row. Photos that the data holds stay on disk."""
    if not any(isinstance(photo, bytes) for photo in photos):
        paths = [photo and str(photo) for photo in photos]
        return Dataset.from_dict({"image": paths}, Features(image=Value("string")))

    def cells() -> Iterator[dict[str, Any]]:
        wanted = dict(zip(rows, photos, strict=True))
        for number, row in enumerate(source.rows()):
            if number in wanted:
                photo = wanted[number]
                held = {"bytes": row_photo(source, row, None), "path": None} if isinstance(photo, bytes) else None
                yield {"image": held or (photo and {"bytes": None, "path": str(photo)})}

    features = Features(image=Image(decode=False))
    return Dataset.from_generator(cells, features, fingerprint=digest(photos)[:32], writer_batch_size=100)
