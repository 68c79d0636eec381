"""Reads CSV, TSV and their kin. Every cell stays text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from processors.datafiles.cells import list_or_text
from processors.datafiles.fields.photos import photo_in
from processors.datafiles.formats.dialects import find_dialect
from processors.datafiles.formats.records import Record, read_records
from processors.datafiles.origins import HEAD_CHARACTERS, Origin
from processors.datafiles.ranges import RANGES_KEYS
from processors.datafiles.rows import BLANK, ReadOptions, Row, SingleFile, check_width, with_columns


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
        names, keys = self.dialect.names, self.dialect.keys
        self.options, self._names = replace(options, column=keys), frozenset(names)
        self._placed = [name for name in names if name.startswith(RANGES_KEYS) or name == "spans" not in keys]
        self.title = [line.rstrip("\r\n") for line in head[: header.number - 1]] if header else []

    def columns(self) -> list[str]:
        return self.dialect.names

    def rows(self) -> Iterator[Row]:
        lines = islice(self.origin.lines(), len(self.title), None)
        records = read_records(lines, self.dialect.delimiter, len(self.dialect.names))
        return map(self._row, islice(records, 1 if self.dialect.header else 0, None))

    def _row(self, record: Record) -> Row:
        names, keys, cells = self.dialect.names, self.dialect.keys, record.cells
        place = f"{self.name}, line {len(self.title) + record.number}"
        check_width(len(cells), place)
        fields: dict[str, Any] = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        for name in self._placed:
            fields[name] = list_or_text(fields[name], any_list=name != "spans") if fields[name].strip() else None
        surplus = ((f"column_{n}", cell) for n, cell in enumerate(cells[len(names) :], len(names) + 1) if cell.strip())
        extra = {f"surplus_{name}" if name in fields else name: cell for name, cell in surplus}
        row = Row(place, fields | extra if extra else fields, original=record, size=len(record.text))
        if record.is_blank:
            return row.as_skipped(BLANK)
        if self.dialect.header and keys[0] in cells:
            if cells == self.dialect.header.cells:
                return row.as_skipped("the row repeats the header")
            if len(self._names.intersection(cells)) > 1 and (extra or cells.index(keys[0]) != names.index(keys[0])):
                raise ValueError(f"{place} is another header, with other columns. Give each table a file of its own.")
        if record.unclosed:
            return row.as_bad("a quotation mark is never closed.")
        if extra:
            return row.as_bad(f"it has {len(cells)} cells, not {len(names)}. Put quotes round text with a delimiter.")
        if len(cells) <= min(map(names.index, keys)):
            return row.as_missing(f"it has only {len(cells)} of {len(names)} cells.")
        fields |= {key: list_or_text(fields[key]) for key in keys}
        row.image = (self.dialect.photos and photo_in(fields[self.dialect.photos])) or ""
        return self._within_splits(with_columns(row, {key: key for key in keys}))
