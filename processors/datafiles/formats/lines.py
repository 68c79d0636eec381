"""Reads the formats with a row a line: plain text and JSON Lines."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, Row, SingleFile, choose_column, with_cell
from processors.text.files import parse_json_row


def text_row(text: str, place: str) -> Row:
    return with_cell(Row(place, {"text": text}, "text", size=len(text)))


def object_row(row: Row, column: str | None) -> Row:
    """JSON rows share no header, so each is searched for its own text."""
    try:
        return with_cell(replace(row, key=choose_column(list(row.fields), column)))
    except ValueError as error:
        return row.as_bad(str(error))


def json_line(value: Any) -> str:
    """JSON on one line. Of the types that it lacks, bytes become Base64, and dates and decimals their text."""
    return json.dumps(value, ensure_ascii=False, default=_as_json)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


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
            yield text_row(line.rstrip("\r\n"), f"{self.name}, line {number}")

    def columns(self) -> list[str]:
        return ["text"]


class JsonLines(SingleFile):
    """A row's `original` is its line. One that isn't a JSON object has the fields `{"text": line}`."""

    format = "jsonl"

    def rows(self) -> Iterator[Row]:
        for number, line in enumerate(self.origin.lines(), 1):
            if line.strip():
                yield self._row(line.rstrip("\r\n"), f"{self.name}, line {number}")

    def _row(self, line: str, place: str) -> Row:
        row = Row(place, {"text": line}, original=line, size=len(line))
        try:
            row.fields = parse_json_row(line, place)
        except ValueError as error:
            return replace(row, fault=str(error))
        return self._with_captions(row).within(self.options.splits)

    def _with_captions(self, row: Row) -> Row:
        return object_row(row, self.options.column)
