"""Divides tables into `train`, `validation` and `test`, telling a split as the file commands do."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from datasets import Dataset, concatenate_datasets

from processors.datafiles.splits import outside_splits, split_in_fields, split_in_path

TRAIN, VALIDATION, TEST = "train", "validation", "test"


@cache
def split_name(name: str) -> str:
    """A split that is none of the usual three keeps its name, and is never learnt from.

    >>> [split_name(name) for name in ("Dev", "restval", "testing", "testA", "extra")]
    ['validation', 'train', 'test', 'testA', 'extra']
    """
    if not outside_splits(name, None):
        return TRAIN
    # Each must stand for the other, since `test` takes in `testA`, which is not the whole of it.
    same = (usual for usual in (VALIDATION, TEST) if not outside_splits(name, [usual]) + outside_splits(usual, [name]))
    return next(same, name)


def folder_split(file: Path) -> str | None:
    """The split that the folders of a relative path name, if any does."""
    return split_name(split) if (split := split_in_path(file.parent)) else None


def row_splits(table: Dataset) -> list[str]:
    """By a column such as `split`, in which a blank cell is `train`. Empty if the table has no such column."""
    columns = {}
    for name in (name for name in table.column_names if split_in_fields({name: TRAIN})):
        cells, labels = table.with_format(None)[name][:], getattr(table.features[name], "names", None)
        columns[name] = [labels[cell] if labels and cell is not None else cell for cell in cells]  # A `ClassLabel`.
    splits = [split_in_fields(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
    return [split_name(split or TRAIN) for split in splits] if any(splits) else []


def by_split(tables: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """A table takes its usual name, if no other has that. A column divides the training table, or the only one."""
    parts = defaultdict(list)
    for given, table in tables.items():
        name = given if split_name(given) in tables else split_name(given)
        rows = defaultdict(list)
        for row, split in enumerate(row_splits(table) if len(tables) == 1 or name == TRAIN else ()):
            rows[split].append(row)
        for split, chosen in rows.items():
            parts[split].append(table.select(chosen, keep_in_memory=True))
        if not rows:
            parts[name].append(table)
    return {split: concatenate_datasets(found) if len(found) > 1 else found[0] for split, found in parts.items()}
