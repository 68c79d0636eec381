"""Reads Parquet files and saved `datasets` folders. A cell becomes a Python value only when it is asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, ReadOptions, Row, choose_column, with_cell

BATCH_ROWS = 256


class ArrowFields(Mapping[str, Any]):
    def __init__(self, batch: pa.RecordBatch, index: int, names: list[str]) -> None:
        self.batch, self.index, self._names = batch, index, names

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        return self.batch.column(self._names.index(name))[self.index].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class ArrowTable(DataFile):
    def __init__(self, name: str, schema: pa.Schema, column: str | None) -> None:
        self.name, self.schema = name, schema
        try:
            self.key = choose_column(schema.names, column)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        kind = schema.field(self.key).type
        while hasattr(kind, "value_type"):
            kind = kind.value_type
        if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            raise ValueError(f"{name}: {self.key} holds {kind}, not text. Give --column one of {schema.names}.")

    @abstractmethod
    def _batches(self) -> Iterator[pa.RecordBatch]: ...

    def columns(self) -> list[str]:
        return self.schema.names

    def rows(self) -> Iterator[Row]:
        number, names = 0, self.columns()
        try:
            for batch in self._batches():
                size = batch.nbytes // max(len(batch), 1)
                for index in range(len(batch)):
                    number += 1
                    fields = ArrowFields(batch, index, names)
                    yield with_cell(Row(f"{self.name}, row {number}", fields, self.key, size=size))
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
        super().__init__(origin.name, schema, options.column)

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
        super().__init__(str(folder), self.dataset.data.schema, options.column)

    def origins(self) -> list[Origin]:
        return [Origin(Path(file["filename"])) for file in self.dataset.cache_files]

    def _batches(self) -> Iterator[pa.RecordBatch]:
        return iter(self.dataset.data.table.to_batches(BATCH_ROWS))
