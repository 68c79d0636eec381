"""Data sets whose phrases are marked, with the chains that say which of them name the same thing.

A row is an image: `captions`, and for each caption its `phrases` (offsets), their `chains` (a label, or `None`),
and optionally their `boxes` (a list of boxes, in fractions of the photo's sides). `image` is optional too.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict, Features, Image, List, Value, load_dataset, load_from_disk
from datasets.exceptions import DatasetsError

from processors.corpora.caption_tables import check_length
from processors.corpora.entities import SPLIT_FILES, image_ids, is_entities_folder, photos_by_id, read_annotations
from processors.corpora.splits import by_split, row_splits, split_name
from processors.phrases.places import Span, check_captions, check_spans

NO_CLUSTER, NO_BOX = -1, (0.0, 0.0, 0.0, 0.0)
_ENTITIES = Features(
    image=Value("string"),
    captions=List(Value("string")),
    phrases=List(List(List(Value("int32")))),
    chains=List(List(Value("string"))),
    boxes=List(List(List(List(Value("float32"))))),
)


@dataclass
class AnnotatedPhrases:
    """`spans` is by caption, and the rest by phrase. A phrase's box encloses all of its chain's boxes."""

    spans: list[list[Span]]
    clusters: list[int]
    scored: list[bool]
    boxes: list[tuple[float, ...]]


def annotated_phrases(row: Mapping[str, Any], scored_only: bool = False) -> AnnotatedPhrases:
    """A phrase is scored if it has a chain and, where the data has boxes, a box."""
    spans = check_spans(check_captions(row["captions"]), row["phrases"])
    for index, caption in enumerate(row["captions"]):
        check_length(caption, f"caption {index}")
    for column in ("chains", "boxes") if row.get("boxes") is not None else ("chains",):
        cells = row[column] if isinstance(row[column], list) else []
        if [len(cell) if isinstance(cell, list) else None for cell in cells] != list(map(len, spans)):
            raise ValueError(f"{column} must hold, for each caption, one entry for each of its phrases.")
    result = AnnotatedPhrases([[] for _ in spans], [], [], [])
    numbers: dict[Any, int] = {}
    for caption, of_caption in enumerate(spans):
        for index, span in enumerate(of_caption):
            chain = row["chains"][caption][index]
            boxes = None if row.get("boxes") is None else row["boxes"][caption][index] or []
            scored = chain is not None and boxes != []
            if scored or not scored_only:
                result.spans[caption].append(span)
                result.clusters.append(NO_CLUSTER if chain is None else numbers.setdefault(str(chain), len(numbers)))
                result.scored.append(scored)
                result.boxes.append(_enclosing(boxes) if boxes else NO_BOX)
    return result


def _enclosing(boxes: list[Any]) -> tuple[float, ...]:
    if not all(isinstance(box, list) and len(box) == 4 and max(box) < 2 for box in boxes):
        raise ValueError(f"a phrase's boxes are a list of [x0, y0, x1, y1], as fractions of the sides, not {boxes}.")
    left, top, right, bottom = zip(*boxes, strict=True)
    return float(min(left)), float(min(top)), float(max(right)), float(max(bottom))


def check_table(table: Dataset) -> None:
    if missing := [column for column in ("captions", "phrases", "chains") if column not in table.column_names]:
        raise ValueError(
            f"there is no column {missing[0]} among {table.column_names}. "
            "Annotated data has captions, their phrases, and the chains that those belong to."
        )


def photo_cells(table: Dataset) -> dict[int, Any]:
    """The `image` of each row that has one, as a path or an undecoded `datasets.Image`."""
    if "image" not in table.column_names:
        return {}
    if isinstance(table.features["image"], Image):
        table = table.cast_column("image", Image(decode=False))
    return {row: cell for row, cell in enumerate(table.with_format(None)["image"]) if cell}


def without_photos(table: Dataset) -> Dataset:
    return table.remove_columns([name for name in ("image", "feature_file") if name in table.column_names])


def read_grounded_data(data: str | Path, images: Path | None, splits: Iterable[str]) -> DatasetDict:
    """Those of `splits` that the data has. A lone table with no `split` column is the first of them."""
    if images is not None and not images.is_dir():
        raise FileNotFoundError(f"The image folder {images} does not exist.")
    path, wanted = Path(data), [split_name(split) for split in splits]
    if is_entities_folder(path):
        photos = photos_by_id(images or path)
        present = [split for split in wanted if split in SPLIT_FILES and (path / SPLIT_FILES[split]).is_file()]
        return DatasetDict({split: _read_entities(path, split, photos) for split in present})
    folder = images or (path.parent if path.is_file() else path)
    opened = _open(path, wanted[0])
    # Checked before they are divided, while a row's number is the one in the data.
    needed = [name for name, table in opened.items() if split_name(name) in wanted or row_splits(table)]
    tables = by_split(dict(opened) | {name: _checked(opened[name], path, folder) for name in needed})
    return DatasetDict({split: tables[split] for split in wanted if split in tables})


def _open(path: Path, lone_name: str) -> Mapping[str, Dataset]:
    if not path.exists() and (path.is_absolute() or path.suffix or len(path.parts) > 2):
        raise FileNotFoundError(f"The data set {path} does not exist.")
    try:
        if (path / "dataset_dict.json").is_file():
            return load_from_disk(str(path))
        if (path / "state.json").is_file():
            return {lone_name: load_from_disk(str(path))}
        if path.is_file():
            kind = "parquet" if path.suffix.lower() == ".parquet" else "json"
            return {lone_name: load_dataset(kind, data_files=str(path), split="train")}
        return load_dataset(path.as_posix())
    except (ValueError, TypeError, StopIteration, DatasetsError) as error:
        raise ValueError(f"Cannot read {path} as annotated data: {error.__cause__ or error}") from error


def _read_entities(folder: Path, split: str, photos: Mapping[str, Path]) -> Dataset:
    ids = image_ids(folder, split)
    rows = [read_annotations(folder, image_id) for image_id in ids]
    columns = {name: [row[name] for row in rows] for name in _ENTITIES if name != "image"}
    return Dataset.from_dict({"image": [str(photos[i]) if i in photos else None for i in ids]} | columns, _ENTITIES)


def _checked(table: Dataset, path: Path, folder: Path) -> Dataset:
    place = ""
    try:
        check_table(table)
        for number, row in enumerate(without_photos(table), 1):
            place = f", row {number}"
            annotated_phrases(row)
    except ValueError as error:
        raise ValueError(f"{path}{place}: {error}") from error
    if table.features.get("image") not in (Value("string"), Value("large_string")):
        return table
    paths = [str(folder / name) if name else None for name in table["image"]]
    return table.remove_columns("image").add_column("image", paths)
