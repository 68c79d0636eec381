"""Reads CSV, TSV and their kin. Every cell stays text."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from processors.datafiles.cells import list_or_text
from processors.datafiles.formats.dialects import find_dialect
from processors.datafiles.formats.records import Record, read_records
from processors.datafiles.origins import HEAD_CHARACTERS, Origin
from processors.datafiles.ranges import RANGES_KEYS
from processors.datafiles.rows import ReadOptions, Row, SingleFile, check_width, with_cell


class Delimited(SingleFile):
    """A row's `original` is its `Record`."""

    def __init__(self, origin: Origin, options: ReadOptions, usual_delimiter: str) -> None:
        super().__init__(origin, options)
        head = origin.head()
        try:
            self.dialect = find_dialect(head, options, usual_delimiter)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from error
        self.format = "tsv" if usual_delimiter == "\t" else "csv"
        header = self.dialect.header
        check_width(len(self.dialect.names), self.name)
        if header and len(header.text) > HEAD_CHARACTERS // 2:
            raise ValueError(f"{self.name}: its header is longer than {HEAD_CHARACTERS // 2:,} characters.")
        self._placed = [n for n in self.dialect.names if n.startswith(RANGES_KEYS) or n == "spans" != self.dialect.key]
        self.title = [line.rstrip("\r\n") for line in head[: header.number - 1]] if header else []

    def columns(self) -> list[str]:
        return self.dialect.names

    def rows(self) -> Iterator[Row]:
        lines = islice(self.origin.lines(), len(self.title), None)
        records = read_records(lines, self.dialect.delimiter, len(self.dialect.names))
        return map(self._row, islice(records, 1 if self.dialect.header else 0, None))

    def _row(self, record: Record) -> Row:
        names, key, cells = self.dialect.names, self.dialect.key, record.cells
        place = f"{self.name}, line {len(self.title) + record.number}"
        check_width(len(cells), place)
        fields: dict[str, Any] = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        extra = {f"column_{n}": cell for n, cell in enumerate(cells[len(names) :], len(names) + 1) if cell.strip()}
        row = Row(place, fields | extra if extra else fields, original=record, size=len(record.text))
        if record.is_blank:
            return row.as_skipped("the row is blank")
        if record.unclosed:
            return row.as_bad("a quotation mark is never closed.")
        if extra:
            return row.as_bad(f"it has {len(cells)} cells, not {len(names)}. Put quotes round text with a delimiter.")
        if len(cells) <= names.index(key):
            return row.as_bad(f"it has only {len(cells)} of {len(names)} cells.")
        row.key, fields[key] = key, list_or_text(fields[key])
        for name in self._placed:
            if isinstance(listed := list_or_text(fields[name], any_list=name != "spans"), list):
                fields[name] = listed
        return with_cell(row).within(self.options.splits)
