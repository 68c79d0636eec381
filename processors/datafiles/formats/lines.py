"""Reads the formats with a row a line: plain text and JSON Lines."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from processors.datafiles.fields.exact_json import parse_object
from processors.datafiles.origins import HEAD_LINES, Origin
from processors.datafiles.rows import (
    DataFile,
    ReadOptions,
    Row,
    SingleFile,
    choose_columns,
    usual_columns,
    with_cell,
    with_columns,
)


def text_row(text: str, place: str) -> Row:
    return with_cell(Row(place, {"text": text}, "text", size=len(text)))


class JsonRows(SingleFile):
    """JSON rows share no header, so each is searched for its own text."""

    def _first_objects(self) -> Iterable[Any]:
        return ()

    @cached_property
    def _usual(self) -> tuple[str, ...]:
        first = islice(self._first_objects(), HEAD_LINES)
        return usual_columns(name for one in first if isinstance(one, dict) for name in one)

    def _with_captions(self, row: Row) -> Row:
        names, chosen = list(row.fields), self.options.columns
        try:
            # A row may lack some of several columns.
            columns = {one: one for one in chosen} if chosen[1:] else choose_columns(names, chosen, self._usual)
        except ValueError as error:
            return row.as_bad(str(error)) if "could each" in str(error) else row.as_missing(str(error))
        return with_columns(row, columns)


class Texts(DataFile):
    """Texts that are already in memory, such as a command's arguments."""

    name, format = "the arguments", "txt"

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    def rows(self) -> Iterator[Row]:
        return (text_row(text, f"text {number}") for number, text in enumerate(self.texts, 1))

    def origins(self) -> list[Origin]:
        return []


class TextLines(SingleFile):
    format = "txt"

    def rows(self) -> Iterator[Row]:
        for number, line in enumerate(self.origin.lines(), 1):
            yield self._within_splits(text_row(line.rstrip("\r\n"), f"{self.name}, line {number}"))

    def columns(self) -> list[str]:
        return ["text"]


class PairedLines(TextLines):
    """Texts with `companions`, files that have a line for each. If `is_shared`, they also go with other texts."""

    def __init__(self, origin: Origin, options: ReadOptions, companions: list[Path], is_shared: bool) -> None:
        super().__init__(origin, options)
        self.companions, self.is_shared = [Origin(path, options.encoding) for path in companions], is_shared

    def origins(self) -> list[Origin]:
        return [self.origin, *self.companions]

    def rows(self) -> Iterator[Row]:
        names = [one.path.name for one in self.companions]
        for row, *lines in zip(super().rows(), *(one.lines() for one in self.companions), strict=False):
            row.original = [line.rstrip("\r\n") for line in lines]
            row.fields, row.opaque = {**row.fields, **dict(zip(names, row.original, strict=True))}, frozenset(names)
            yield row

    def columns(self) -> list[str]:
        return ["text", *(one.path.name for one in self.companions)]


class JsonLines(JsonRows):
    """A row's `original` is its line. One that isn't a JSON object has the fields `{"text": line}`."""

    format = "jsonl"

    def rows(self) -> Iterator[Row]:
        for number, line in enumerate(self.origin.lines(), 1):
            if line.strip():
                yield self._row(line.rstrip("\r\n"), f"{self.name}, line {number}")

    def _row(self, line: str, place: str) -> Row:
        row = Row(place, {"text": line}, original=line, size=len(line))
        try:
            row.fields = parse_object(line)
        except ValueError as error:
            return row.as_bad(str(error))
        return self._within_splits(self._with_captions(row))

    def _first_objects(self) -> Iterator[Any]:
        for line in islice(self.origin.lines(), HEAD_LINES):
            with suppress(ValueError):
                yield parse_object(line)
