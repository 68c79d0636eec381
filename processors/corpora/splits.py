"""Which split a row is in, however the data says it: by a table's name, by a column, or by a folder."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from datasets import Dataset, concatenate_datasets

TRAIN, VALIDATION, TEST = "train", "validation", "test"
# The most guarded comes first.
_SPELLINGS = {
    TEST: r"test(ing)?|eval(uation)?",
    VALIDATION: r"val(id(ation)?)?|dev",
    TRAIN: r"train(ing)?|restval",
}
_ENDING = r"([-_ ]?(\d+|set|split|data|images|photos|captions))?"


def split_name(name: object) -> str:
    """A split that is none of the usual three keeps its name, and is never learnt from.

    >>> [split_name(name) for name in ("Val2017", "restval", "test_set", "extra")]
    ['validation', 'train', 'test', 'extra']
    """
    text = str(name).strip()
    return next((split for split, word in _SPELLINGS.items() if re.fullmatch(f"({word}){_ENDING}", text, re.I)), text)


def folder_split(file: str | PurePath) -> str | None:
    """The split that the folders of a relative path name, if any does."""
    named = {split_name(part) for part in PurePath(file).parts[:-1]}
    return next((split for split in _SPELLINGS if split in named), None)


def split_column(table: Dataset) -> str | None:
    return next((name for name in table.column_names if name.strip().lower() == "split"), None)


def _row_splits(table: Dataset) -> Sequence[str] | None:
    if (column := split_column(table)) is None:
        return None
    names = getattr(table.features[column], "names", None)  # A `ClassLabel` stores numbers.
    cells = table.select_columns(column).with_format(None)[column][:]
    cells = [names[cell] if names and cell is not None else cell for cell in cells]
    splits = {cell: "" if cell is None else split_name(cell) for cell in set(cells)}
    return [splits[cell] or TRAIN for cell in cells] if any(splits.values()) else None


def by_split(tables: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """Under the usual names. A `split` column divides the training table, or the only one. A blank cell is `train`."""
    parts = defaultdict(list)
    for name, table in tables.items():
        splits = _row_splits(table) if len(tables) == 1 or split_name(name) == TRAIN else None
        rows = defaultdict(list)
        for row, split in enumerate(splits or ()):
            rows[split].append(row)
        for split, chosen in rows.items():
            parts[split].append(table.select(chosen, keep_in_memory=True))
        if not splits:
            parts[split_name(name)].append(table)
    return {split: concatenate_datasets(found) if len(found) > 1 else found[0] for split, found in parts.items()}
