"""Reads Parquet files and saved `datasets` folders. A cell becomes a Python value only when it is asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, ReadOptions, Row, check_width, choose_column, with_cell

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


class ArrowTable(DataFile):
    def __init__(self, name: str, schema: pa.Schema, options: ReadOptions) -> None:
        self.name, self.schema, self.options = name, schema, options
        check_width(len(schema), name)
        try:
            self.key = choose_column(schema.names, options.column)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        if (kind := _item_type(schema.field(self.key).type)) not in _TEXT_TYPES:
            raise ValueError(f"{name}: {self.key} holds {kind}, not text. Give --column one of {schema.names}.")

    @abstractmethod
    def _batches(self) -> Iterator[pa.RecordBatch]: ...

    def columns(self) -> list[str]:
        return self.schema.names

    def rows(self) -> Iterator[Row]:
        number, names = 0, dict[str, int]()
        for position, name in enumerate(self.columns()):
            names.setdefault(name, position)
        opaque = frozenset(field.name for field in self.schema if not _holds_text(field.type))
        try:
            for batch in self._batches():
                size = batch.nbytes // max(len(batch), 1)
                for index in range(len(batch)):
                    number += 1
                    fields = ArrowFields(batch, index, names)
                    row = Row(f"{self.name}, row {number}", fields, self.key, size=size, opaque=opaque)
                    yield with_cell(row).within(self.options.splits)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{self.name} is damaged near row {number + 1}: {error}") from error


class Parquet(ArrowTable):
    format = "parquet"

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self.origin = origin
        try:
            schema = pq.read_schema(origin.whole())
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{origin.name}: not a whole Parquet file ({error})") from error
        super().__init__(origin.name, schema, options)

    def origins(self) -> list[Origin]:
        return [self.origin]

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.origin.whole(), pre_buffer=False, buffer_size=1 << 20) as file:
            # Asked for the whole file, the library holds on to the row groups that it has read.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(BATCH_ROWS, [group], use_threads=False)


class SavedDataset(ArrowTable):
    format = "datasets"

    def __init__(self, folder: Path, options: ReadOptions) -> None:
        from datasets import Dataset, disable_progress_bars

        disable_progress_bars()
        try:
            self.folder, self.dataset = folder, Dataset.load_from_disk(str(folder))
        except (pa.ArrowException, OSError, ValueError, KeyError, IndexError) as error:
            raise ValueError(f"{folder}: not a whole saved data set ({error})") from error
        super().__init__(str(folder), self.dataset.data.schema, options)

    def origins(self) -> list[Origin]:
        return [Origin(Path(file["filename"])) for file in self.dataset.cache_files]

    def _batches(self) -> Iterator[pa.RecordBatch]:
        return iter(self.dataset.data.table.to_batches(BATCH_ROWS))
