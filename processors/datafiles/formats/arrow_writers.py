"""Writes Parquet and saved `datasets` folders. From Arrow input, the other columns are copied as they are."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from processors.datafiles.derived import may_become_null
from processors.datafiles.fields.exact_json import json_line, plain
from processors.datafiles.formats.arrow_files import BATCH_ROWS, ArrowTable, SavedDataset, cell_type
from processors.datafiles.layouts import Layout
from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, Reworded, Row
from processors.datafiles.targets import open_bytes

ROW_GROUP_ROWS = 10_000
ROW_GROUP_BYTES = 64_000_000


def write_parquet(source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
    schema, batches = _table(source, rows, layout)
    with open_bytes(target) as file:
        with _as_one_table(source):
            writer = pq.ParquetWriter(file, schema)
        with writer:
            for group in _row_groups(batches):
                writer.write_table(pa.Table.from_batches(group, schema))


def write_dataset(source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
    from datasets import Dataset, DatasetInfo, disable_progress_bars
    from datasets.table import MemoryMappedTable

    assert target is not None
    disable_progress_bars()
    schema, batches = _table(source, rows, layout)
    info, split = DatasetInfo(), None
    if isinstance(source, SavedDataset):
        credit = {key: getattr(source.dataset.info, key) for key in ("description", "citation", "homepage", "license")}
        info, split = DatasetInfo(**credit), source.dataset.split
    with tempfile.TemporaryDirectory(dir=target.parent) as aside:
        path = Path(aside, "rows.arrow")
        with path.open("wb") as file, pa.ipc.new_stream(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        # The library's own fingerprint comes from the file's name and time, so no two runs would give the same bytes.
        dataset = Dataset(MemoryMappedTable.from_file(str(path)), info, split, fingerprint=Origin(path).digest()[:16])
        dataset.save_to_disk(str(target), num_shards=None if len(dataset) else 1)


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group, rows, size = [], 0, 0
    for batch in batches:
        group.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= ROW_GROUP_ROWS or size >= ROW_GROUP_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if group:
        yield group


@contextmanager
def _as_one_table(source: DataFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise ValueError(f"{source.name} doesn't fit a table of typed columns ({error}). Write .jsonl.") from error


def _table(source: DataFile, rows: Iterable[Reworded], layout: Layout) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    with _as_one_table(source):
        given, keys = (source.schema, source.keys) if isinstance(source, ArrowTable) else _inferred_schema(source)
    layout.check(given.names, source.name)
    with _as_one_table(source):
        schema = _output_schema(given, keys, layout)
    if isinstance(source, ArrowTable):
        return schema, _copied_batches(rows, layout, schema, source)
    return schema, _built_batches(rows, layout, schema, source, keys)


def _inferred_schema(source: DataFile) -> tuple[pa.Schema, list[str]]:
    """The types that all the rows fit, and the columns that hold their captions."""
    is_list, nested = dict[str, bool](), list[str]()
    for row in source.rows():
        flat = [one for pairs in row.inner.values() for path, one in pairs if not path] if row.inner else [row]
        for key, cell in ((one.key, one.cell) for one in flat if one.key is not None):
            is_list[key] = is_list.get(key, False) or isinstance(cell, list)
        if row.key is not None and row.inner and row.key not in row.fields:
            nested = nested or [row.key]
    texts = {key: pa.list_(pa.string()) if listed else pa.string() for key, listed in is_list.items()}
    schema, rows = pa.schema([(name, texts.get(name, pa.null())) for name in source.columns()]), source.rows()
    while some := [
        _typed({name: v for name, v in row.fields.items() if name not in texts}) for row in islice(rows, BATCH_ROWS)
    ]:
        schema = pa.unify_schemas([schema, pa.schema(list(pa.array(some).type))], promote_options="permissive")
    return schema, source.options.columns if source.options.columns[1:] else nested or list(texts)


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    is_blank = isinstance(spans := fields.get("spans"), str) and not spans.strip()
    return plain(fields | {"spans": None} if is_blank else fields, strict=True)


def _is_list(kind: pa.DataType) -> bool:
    return hasattr(kind, "value_field")


def _growable(kind: pa.DataType) -> pa.DataType:
    """A text column's type, less any fixed length or set of values that new text wouldn't fit."""
    if _is_list(kind):
        is_free = pa.types.is_list(kind) or pa.types.is_large_list(kind)
        is_text = _growable(kind.value_type) == kind.value_type and kind.value_field.nullable
        return kind if is_free and is_text else pa.list_(pa.string())
    return kind if kind in (pa.large_string(), pa.string_view()) else pa.string()


def _output_schema(given: pa.Schema, keys: list[str], layout: Layout) -> pa.Schema:
    schema, kinds = given, {key: _growable(cell_type(given, key)) for key in keys}
    text = next(filter(_is_list, kinds.values()), next(iter(kinds.values()), pa.string()))
    for name in layout.added_columns("spans" in given.names):
        own = kinds.get(name.rpartition("_paraphrase_")[0], text)
        own = pa.scalar(examples[name]).type if name in (examples := layout.examples()) else own
        kind = given.field("spans").type if name.endswith("_spans") else own
        schema = schema.append(pa.field(name, kind))
    for key, kind in ((key, kinds[key]) for key in keys if key in given.names and layout.name != "columns"):
        kind = pa.list_(kind) if layout.name == "list" and not _is_list(kind) else kind
        if kind != given.field(key).type:
            schema = _untyped_in_pandas(schema.set(schema.names.index(key), pa.field(key, kind)), key)
    for position, field in enumerate(schema) if layout.name != "columns" else []:
        if may_become_null(field.name) and _is_list(field.type):
            kind = pa.list_(field.type.value_field) if pa.types.is_fixed_size_list(field.type) else field.type
            schema = schema.set(position, field.with_type(kind).with_nullable(True))
    return schema


def _untyped_in_pandas(schema: pa.Schema, name: str) -> pa.Schema:
    """pandas would cast the column back to the type that it noted in the file."""
    if not (noted := schema.pandas_metadata):
        return schema
    noted["columns"] = [
        column | {"pandas_type": "object", "numpy_type": "object", "metadata": None}
        if column["name"] == name
        else column
        for column in noted["columns"]
    ]
    return schema.with_metadata(schema.metadata | {b"pandas": json.dumps(noted)})


def _copied_batches(
    rows: Iterable[Reworded], layout: Layout, schema: pa.Schema, source: ArrowTable
) -> Iterator[pa.RecordBatch]:
    for _, together in groupby(rows, lambda pair: id(pair[0].fields.batch)):  # type: ignore[attr-defined]
        made: list[tuple[Any, dict[str, Any]]] = [
            (row.fields, changes) for row, found in together for changes in layout.changes(row, found)
        ]
        batch, indices = made[0][0].batch, [fields.index for fields, _ in made]
        columns, edited = [], {name for _, changes in made for name in changes}
        for position, field in enumerate(schema):
            if position >= batch.num_columns or field.name in edited or field.type != batch.column(position).type:
                cells = [changes.get(field.name, fields.get(field.name)) for fields, changes in made]
                with _as_one_table(source):
                    columns.append(pa.array(cells, field.type))
            else:
                columns.append(_taken(batch.column(position), indices))
        yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _taken(column: pa.Array, indices: list[int]) -> pa.Array:
    if len(indices) == len(column):
        return column
    try:
        return column.take(indices)
    except pa.ArrowNotImplementedError:  # As for the view types that Polars writes.
        return pa.concat_arrays([column.slice(index, 1) for index in indices])


def _built_batches(
    rows: Iterable[Reworded], layout: Layout, schema: pa.Schema, source: DataFile, keys: list[str]
) -> Iterator[pa.RecordBatch]:
    added = [name for name in layout.added_columns(has_spans=False) if name not in layout.examples()]
    texts = {name: _is_list(schema.field(name).type) for name in keys + added if name in schema.names}

    def record(row: Row, changes: dict[str, Any]) -> dict[str, Any]:
        fields = {**row.fields, **changes}
        return _typed(fields | {name: _fitted(fields.get(name), is_list) for name, is_list in texts.items()})

    records = (record(row, changes) for row, found in rows for changes in layout.changes(row, found))
    while some := list(islice(records, BATCH_ROWS)):
        with _as_one_table(source):
            batch = pa.RecordBatch.from_pylist(some, schema)
        yield batch


def _fitted(cell: Any, is_list: bool) -> Any:
    """A bad row's cell becomes text, so that it doesn't stop the run."""
    if cell is None:
        return None
    if is_list:
        return [_fitted(item, is_list=False) for item in (cell if isinstance(cell, list) else [cell])]
    return (cell if isinstance(cell, str) else json_line(cell)).encode(errors="backslashreplace").decode()
