"""Reads CSV, TSV and their kin. Every cell stays text."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from processors.datafiles.formats.dialects import find_dialect
from processors.datafiles.formats.records import Record, read_records
from processors.datafiles.origins import Origin
from processors.datafiles.rows import ReadOptions, Row, SingleFile, with_cell

_LIST = re.compile(r"""\[\s*(?:["'{].*)?\]""", re.DOTALL)
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_STRINGS = re.compile(rf"\[(?:(?:{_STRING})\s*)+\]")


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
        self.title = [line.rstrip("\r\n") for line in head[: header.number - 1]] if header else []

    def columns(self) -> list[str]:
        return self.dialect.names

    def rows(self) -> Iterator[Row]:
        lines = islice(self.origin.lines(), len(self.title), None)
        records = read_records(lines, self.dialect.delimiter, len(self.dialect.names))
        return map(self._row, islice(records, 1 if self.dialect.header else 0, None))

    def _row(self, record: Record) -> Row:
        names, key, cells = self.dialect.names, self.dialect.key, record.cells
        fields: dict[str, Any] = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        extra = {f"column_{n}": cell for n, cell in enumerate(cells[len(names) :], len(names) + 1) if cell.strip()}
        place = f"{self.name}, line {len(self.title) + record.number}"
        row = Row(place, fields | extra if extra else fields, original=record, size=len(record.text))
        if record.is_blank:
            return row.as_skipped("the row is blank")
        if record.unclosed:
            return row.as_bad("a quotation mark is never closed.")
        if extra:
            return row.as_bad(f"it has {len(cells)} cells, not {len(names)}. Put quotes round text with a delimiter.")
        if len(cells) <= names.index(key):
            return row.as_bad(f"it has only {len(cells)} of {len(names)} cells.")
        row.key, fields[key] = key, _list_or_text(fields[key])
        if isinstance(spans := _list_or_text(fields.get("spans", "")), list):
            fields["spans"] = spans
        return with_cell(row)


def _list_or_text(cell: str) -> Any:
    """A list is in a cell as JSON, or as pandas writes it."""
    if _LIST.fullmatch(cell.strip()):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        # An array has no commas between its strings, which Python would then join into one.
        if strings := _STRINGS.fullmatch(cell.strip()):
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(string) for string in re.findall(_STRING, strings[0])]
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell.strip())
    return cell
