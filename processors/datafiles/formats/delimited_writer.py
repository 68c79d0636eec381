"""Writes CSV and TSV: in the input's own dialect if it has one, with each of its rows as it was typed."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from processors.datafiles.cells import never_a_formula
from processors.datafiles.fields.exact_json import json_line
from processors.datafiles.formats.delimited import Delimited
from processors.datafiles.formats.records import SELDOM_QUOTED, Record, split_plainly
from processors.datafiles.layouts import Layout
from processors.datafiles.rows import DataFile, Reworded
from processors.datafiles.targets import line_writer


def write_delimited(
    source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout, delimiter: str
) -> None:
    names = source.columns()
    layout.check(names, source.name)
    added = layout.added_columns("spans" in names)
    if isinstance(source, Delimited):
        _rewrite(source, rows, target, layout, delimiter, added)
        return
    with line_writer(target) as write:
        write(table_line(names + added, delimiter))
        for row, found in rows:
            for changes in layout.changes(row, found):
                fields = {**row.fields, **changes}
                write(table_line(map(fields.get, names + added), delimiter))


def table_line(values: Iterable[Any], delimiter: str) -> str:
    return _joined(list(map(_as_cell, values)), delimiter)


def _rewrite(
    source: Delimited, rows: Iterable[Reworded], target: Path | None, layout: Layout, delimiter: str, added: list[str]
) -> None:
    names, header = source.dialect.names, source.dialect.header
    is_own = delimiter == source.dialect.delimiter
    quote_all = bool(header and is_own and header.text == _joined(header.cells, delimiter, quote_all=True))

    def line(record: Record, changes: dict[str, Any]) -> str:
        if record.is_blank and len(record.cells) <= 1:
            return record.text
        new = [_as_cell(changes.get(name)) for name in added]
        # A row whose quotation marks are only text is from a file that its readers don't unquote.
        bare = is_own and delimiter[0] in SELDOM_QUOTED and '"' in record.text
        bare = bare and record.cells == split_plainly(record.text, delimiter)
        is_regular = (len(record.cells) == len(names) or not added) and not record.unclosed
        if is_own and is_regular and changes.keys().isdisjoint(names):
            return delimiter.join([record.text, *(_quoted(cell, delimiter, quote_all, bare) for cell in new)])
        cells = record.cells + [""] * (len(names) - len(record.cells))
        own = [_as_cell(changes[name]) if name in changes else cell for name, cell in zip(names, cells, strict=False)]
        # A row's surplus cells go last, where they can't be taken for paraphrases.
        return _joined(own + new + cells[len(names) :], delimiter, quote_all, bare)

    with line_writer(target, source.origin.style()) as write:
        for title in source.title if is_own else []:
            write(title)
        if header:
            write(line(header, {name: name for name in added}))
        for row, found in rows:
            for changes in layout.changes(row, found):
                write(line(row.original, changes))


def _as_cell(value: Any) -> str:
    """For any value but a delimited file's own cell, which stays as it was typed."""
    if value is None or isinstance(value, str):
        return never_a_formula(value or "")
    text = json_line(value)
    return text if isinstance(value, list | dict) or not text.startswith('"') else never_a_formula(text.strip('"'))


def _joined(cells: list[str], delimiter: str, quote_all: bool = False, bare: bool = False) -> str:
    return delimiter.join(_quoted(cell, delimiter, quote_all, bare) for cell in cells)


def _quoted(cell: str, delimiter: str, always: bool, bare: bool) -> str:
    if not always and (not cell or (bare and not set(cell) & {delimiter[0], "\r", "\n"})):
        return cell
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter[0], quoting=csv.QUOTE_ALL if always else csv.QUOTE_MINIMAL).writerow([cell])
    return text.getvalue().removesuffix("\r\n")
