"""Reads Parquet files and saved `datasets` folders. A cell becomes a Python value only when it is asked for."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from processors.datafiles.fields.paths import steps
from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, ReadOptions, Row, SingleFile, check_width, choose_columns, with_columns
from processors.datafiles.splits import split_in_fields

BATCH_ROWS = 256

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


class ArrowFields(Mapping[str, Any]):
    def __init__(self, batch: pa.RecordBatch, index: int, names: dict[str, int]) -> None:
        self.batch, self.index, self._names = batch, index, names

    def __getitem__(self, name: str) -> Any:
        return self.batch.column(self._names[name])[self.index].as_py()

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _item_type(kind: pa.DataType) -> pa.DataType:
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    return kind


def _holds_text(kind: pa.DataType) -> bool:
    """Whether it is text, lists of it, or a record that has some and no bytes, as a photo does."""
    if pa.types.is_struct(kind := _item_type(kind)):
        plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
        others = [field.type for field in kind if not any(is_it(_item_type(field.type)) for is_it in plain)]
        return bool(others) and all(map(_holds_text, others))
    return kind in _TEXT_TYPES


def cell_type(schema: pa.Schema, column: str) -> pa.DataType:
    """A column's type. A nested field's is that of its texts, or a list of them if there is any list on the way."""
    if column in schema.names:
        return schema.field(column).type
    kind, is_list = pa.struct(schema), False
    for step in steps(column):
        if not pa.types.is_struct(kind) or kind.get_field_index(step) < 0:
            raise ValueError(f"there is no field {column}: {step} is not in {kind}.")
        kind, is_list = _item_type(kind.field(step).type), is_list or hasattr(kind.field(step).type, "value_field")
    return pa.list_(kind) if is_list else kind


def _split_labels(schema: pa.Schema) -> dict[str, list[str]]:
    """The names of a split column that `datasets` keeps as a `ClassLabel`."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        named = {name: kind for name, kind in features.items() if split_in_fields({name: "train"})}
        return {name: kind["names"] for name, kind in named.items() if "names" in kind}
    return {}


class ArrowTable(DataFile):
    def __init__(self, name: str, schema: pa.Schema, options: ReadOptions) -> None:
        self.name, self.schema, self.options = name, schema, options
        check_width(len(schema), name)
        if twice := [column for column, count in Counter(schema.names).items() if count > 1]:
            raise ValueError(f"{name}: two columns are named {twice[0]!r}, so one would be lost. Rename one.")
        try:
            self.keys = list(choose_columns(schema.names, options.columns).values())
            for key in self.keys:
                if (kind := _item_type(cell_type(schema, key))) not in _TEXT_TYPES:
                    raise ValueError(f"{key} holds {kind}, not text. Give --column one of {schema.names}.")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        self.options = replace(options, column=self.keys)

    def _within_splits(self, row: Row) -> Row:
        return row.within(self.options.splits)

    @abstractmethod
    def _batches(self) -> Iterator[pa.RecordBatch]: ...

    def columns(self) -> list[str]:
        return self.schema.names

    def rows(self) -> Iterator[Row]:
        number, names = 0, {name: position for position, name in enumerate(self.columns())}
        columns, labels = {key: key for key in self.keys}, _split_labels(self.schema)
        opaque = frozenset(field.name for field in self.schema if not _holds_text(field.type))
        try:
            for batch in self._batches():
                size = batch.nbytes // max(len(batch), 1)
                for index in range(len(batch)):
                    number += 1
                    fields = ArrowFields(batch, index, names)
                    row = Row(f"{self.name}, row {number}", fields, size=size, opaque=opaque)
                    if labels:
                        row.split = split_in_fields({n: dict(enumerate(labels[n])).get(fields[n]) for n in labels})
                    yield self._within_splits(with_columns(row, columns))
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{self.name} is damaged near row {number + 1}: {error}") from error


class Parquet(SingleFile, ArrowTable):
    format = "parquet"

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self.origin = origin
        try:
            schema = pq.read_schema(origin.whole())
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{origin.name}: not a whole Parquet file ({error})") from error
        ArrowTable.__init__(self, origin.name, schema, options)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.origin.whole(), pre_buffer=False, buffer_size=1 << 20) as file:
            # Asked for the whole file, the library holds on to the row groups that it has read.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(BATCH_ROWS, [group], use_threads=False)


class SavedDataset(ArrowTable):
    format = "datasets"

    def __init__(self, folder: Path, options: ReadOptions, loaded: Any = None) -> None:
        """`loaded` is the data set, if it is already open."""
        from datasets import Dataset, disable_progress_bars

        disable_progress_bars()
        try:
            self.dataset = Dataset.load_from_disk(str(folder)) if loaded is None else loaded
        except (pa.ArrowException, OSError, ValueError, KeyError, IndexError) as error:
            raise ValueError(f"{folder}: not a whole saved data set ({error})") from error
        super().__init__(str(folder), self.dataset.data.schema, options)

    def origins(self) -> list[Origin]:
        return [Origin(Path(file["filename"])) for file in self.dataset.cache_files]

    def _batches(self) -> Iterator[pa.RecordBatch]:
        return iter(self.dataset.data.table.to_batches(BATCH_ROWS))
