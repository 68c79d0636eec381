"""Plain text and JSON Lines, a row a line."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from processors.text_files import parse_json_row, read_lines


@dataclass(frozen=True)
class Row:
    """`fields` is the row, whole. If it has no `text` to work on, `fault` says why."""

    fields: dict[str, Any]
    text: str = ""
    fault: str = ""


def is_json_lines(path: Path) -> bool:
    if path.suffix.lower() not in (".txt", ".jsonl", ""):
        raise ValueError(f"{path}: cannot read or write {path.suffix} files. Use .txt or .jsonl.")
    return path.suffix.lower() == ".jsonl"


def text_row(text: str) -> Row:
    return Row({"text": text}, text)


def read_rows(path: Path, column: str | None) -> list[Row]:
    if not is_json_lines(path):
        return [text_row(line) for line in read_lines(path)]
    lines = read_lines(path)
    rows = [_json_row(line, column, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]
    if rows and all(row.fault for row in rows):
        raise ValueError(f"No row has a text (--column names its key). {rows[0].fault}")
    return rows


def _json_row(line: str, column: str | None, place: str) -> Row:
    from processors.caption_tables import CAPTION_COLUMNS, find_column

    try:
        fields = parse_json_row(line, place)
    except ValueError as error:
        return Row({"text": line}, fault=str(error))
    try:
        key = find_column(list(fields), CAPTION_COLUMNS, column)
    except ValueError as error:
        return Row(fields, fault=f"{place}: {error}")
    if not isinstance(fields[key], str):
        return Row(fields, fault=f"{place}: {key} is not a string.")
    return Row(fields, fields[key])


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that takes its name only once it is whole."""
    if path is None:
        yield sys.stdout
        return
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".vipg-") as aside:
        # A lone surrogate, which JSON allows, is written as the escape that it was read from.
        with open(Path(aside) / path.name, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            yield file
        os.replace(file.name, path)
