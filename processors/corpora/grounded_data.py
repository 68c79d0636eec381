"""Data sets whose phrases are marked, with the chains that say which of them name the same thing.

A row is an image: `captions`, and for each caption its `phrases` (offsets), their `chains` (a label, or `None`),
and optionally their `types` and their `boxes` (a list of boxes, in fractions of the photo's sides). `image` is
optional too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict, Features, Image, List, Value, concatenate_datasets

from processors.corpora.caption_tables import check_length
from processors.corpora.entities import SPLIT_FILES, image_ids, is_entities_folder, photos_by_id, read_annotations
from processors.corpora.opening import open_corpus, photo_key, photo_table, row_photo, usable_rows
from processors.corpora.splits import TRAIN, split_name
from processors.datafiles import Row
from processors.datafiles.cells import list_or_text
from processors.datafiles.fields.exact_json import plain
from processors.phrases.places import Span, check_captions, check_spans

NO_CLUSTER, NO_BOX = -1, (0.0, 0.0, 0.0, 0.0)
_OPTIONAL = ("types", "boxes")
_ENTITIES = Features(
    image=Value("string"),
    captions=List(Value("string")),
    phrases=List(List(List(Value("int32")))),
    chains=List(List(Value("string"))),
    types=List(List(Value("string"))),
    boxes=List(List(List(List(Value("float32"))))),
)


@dataclass
class AnnotatedPhrases:
    """`spans` is by caption, and the rest by phrase. A phrase's box encloses all of its chain's boxes."""

    spans: list[list[Span]]
    clusters: list[int]
    scored: list[bool]
    boxes: list[tuple[float, ...]]


def annotated_phrases(row: Mapping[str, Any], scored_only: bool = False, by_type: bool = False) -> AnnotatedPhrases:
    """A phrase is scored if it has a chain and, where the data has boxes, a box.

    A cluster is a chain, or with `by_type`, as in the paper, those of a chain's phrases that share a type.
    """
    spans = check_spans(check_captions(row["captions"]), row["phrases"])
    for index, caption in enumerate(row["captions"]):
        check_length(caption, f"caption {index}")
    for column in ("chains", *(name for name in _OPTIONAL if row.get(name) is not None)):
        cells = row[column] if isinstance(row[column], list) else []
        if [len(cell) if isinstance(cell, list) else None for cell in cells] != list(map(len, spans)):
            raise ValueError(f"{column} must hold, for each caption, one entry for each of its phrases.")
    result = AnnotatedPhrases([[] for _ in spans], [], [], [])
    numbers: dict[Any, int] = {}
    for caption, of_caption in enumerate(spans):
        for index, span in enumerate(of_caption):
            chain = row["chains"][caption][index]
            boxes = None if row.get("boxes") is None else row["boxes"][caption][index] or []
            label = (str(chain), row["types"][caption][index] if by_type and row.get("types") else None)
            scored = chain is not None and boxes != []
            if scored or not scored_only:
                result.spans[caption].append(span)
                result.clusters.append(NO_CLUSTER if chain is None else numbers.setdefault(label, len(numbers)))
                result.scored.append(scored)
                result.boxes.append(_enclosing(boxes) if boxes else NO_BOX)
    return result


def _enclosing(boxes: list[Any]) -> tuple[float, ...]:
    if not all(isinstance(box, list) and len(box) == 4 and max(box) < 2 for box in boxes):
        raise ValueError(f"a phrase's boxes are a list of [x0, y0, x1, y1], as fractions of the sides, not {boxes}.")
    left, top, right, bottom = zip(*boxes, strict=True)
    return float(min(left)), float(min(top)), float(max(right)), float(max(bottom))


def people_in(row: Mapping[str, Any]) -> int:
    """How many distinct boxes the phrases of the type `people` have."""
    cells = (
        cell
        for of_caption in zip(row["types"] or (), row["boxes"] or (), strict=False)
        for cell in zip(*of_caption, strict=True)
    )
    return len({tuple(box) for kind, boxes in cells if "people" in str(kind).split("/") for box in boxes or ()})


def joined_tables(tables: Sequence[Dataset]) -> Dataset:
    """One after another. A column that some of them lack is empty there."""
    if len(tables) == 1:
        return tables[0]
    holds_photos = any(isinstance(table.features.get("image"), Image) for table in tables)
    kinds = dict(_ENTITIES) | ({"image": Image(decode=False)} if holds_photos else {})
    return concatenate_datasets(
        [
            table.cast(Features({name: kinds.get(name, kind) for name, kind in table.features.items()}))
            for table in tables
        ]
    )


def check_table(table: Dataset) -> None:
    _check_columns(table.column_names)


def _check_columns(columns: Collection[str]) -> None:
    if missing := [column for column in ("captions", "phrases", "chains") if column not in columns]:
        raise ValueError(
            f"there is no column {missing[0]} among {list(columns)}. "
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
    source, groups = open_corpus(data, "captions"), defaultdict[str, list[Any]](list)
    for index, row in usable_rows(source):
        group = groups[split := row.split and split_name(row.split)]
        if split in ("", *wanted):
            group.append((index, _annotated(row), photo_key(row_photo(source, row, images))))
    if unnamed := groups.pop("", []):
        name = TRAIN if groups else wanted[0]
        groups[name] = sorted(groups[name] + unnamed, key=lambda one: one[0])
    tables = DatasetDict()
    for split in filter(groups.get, wanted):
        indices, rows, keys = zip(*groups[split], strict=True)
        table = Dataset.from_list(list(rows))
        table = table.remove_columns([name for name in _OPTIONAL if all(row[name] is None for row in rows)])
        tables[split] = (
            concatenate_datasets([table, photo_table(source, keys, indices)], axis=1) if any(keys) else table
        )
    return tables


def _read_entities(folder: Path, split: str, photos: Mapping[str, Path]) -> Dataset:
    ids = image_ids(folder, split)
    rows = [read_annotations(folder, image_id) for image_id in ids]
    columns = {name: [row[name] for row in rows] for name in _ENTITIES if name != "image"}
    return Dataset.from_dict({"image": [str(photos[i]) if i in photos else None for i in ids]} | columns, _ENTITIES)


def _annotated(row: Row) -> dict[str, Any]:
    cells = {name: row.fields.get(name) or None for name in _ENTITIES if name != "image"}
    cells = plain({name: list_or_text(cell, True) if isinstance(cell, str) else cell for name, cell in cells.items()})
    try:
        _check_columns(row.fields)
        annotated_phrases(cells)
    except ValueError as error:
        raise ValueError(f"{row.place}: {error}") from error
    return cells | {"chains": [[None if chain is None else str(chain) for chain in each] for each in cells["chains"]]}
