"""Works out from its first lines how a delimited file is laid out, or says which flag would settle it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from processors.datafiles.formats.records import Record, read_records
from processors.datafiles.rows import OTHER_TEXT_COLUMNS, TEXT_COLUMNS, ReadOptions, choose_column

DELIMITERS = "\t,;|"

# A web address or a photo's name is never a column's name, so a row that has one is no header.
_PHOTO = re.compile(r"(?!https?://)[^\s,;|]+\.(?:jpe?g|png|webp|gif|bmp|tiff?)(?:#\d+)?", re.IGNORECASE)
_REFERENCE = re.compile(rf"https?://\S+|{_PHOTO.pattern}", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """`names` has a distinct name for each column, made up where the header gives none."""

    delimiter: str
    header: Record | None
    names: list[str]
    keys: list[str]
    photos: str | None = None  # In a file with no header, the column that names photos.


def find_dialect(head: list[str], options: ReadOptions, usual_delimiter: str) -> Dialect:
    readings = _readings(head, options.delimiter or usual_delimiter + DELIMITERS, bool(options.delimiter))
    mark, header = (None, None) if options.no_header else _named_header(readings, options.columns)
    mark = mark or max(readings, key=lambda mark: _regularity(readings[mark]))
    records = readings[mark]
    if not records:
        return Dialect(mark, None, ["text"], ["text"])
    width = _usual_width(records)
    fitting = [record for record in records if len(record.cells) == width]
    first = next((record for record in fitting if _filled(record) > 1), fitting[0])
    is_guess = header is None and not options.no_header and not _has_reference(first)
    if is_guess:
        header = next((record for record in records if len(record.cells) >= width and _filled(record) > 1), first)
        header = header if _is_title(records[: records.index(header)], header, mark) else records[0]

    sample = header or first
    if not options.delimiter and mark != "\t" and _is_spaced(sample, mark):
        mark += " "
    names = _distinct(header.cells if header else [""] * width)
    body = [record for record in records if not header or record.number > header.number]
    prose = [name for index, name in enumerate(names) if _is_prose(body, index)]
    chosen: list[Any] = options.columns or [None]
    keys = list(dict.fromkeys(_text_column(names, prose, one, header, is_guess) for one in chosen))
    photos = (name for name, cell in zip(names, first.cells, strict=False) if _PHOTO.fullmatch(cell.strip()))
    return Dialect(mark, header, names, keys, None if header else next(photos, None))


def named_table(lines: list[str], columns: Collection[str]) -> tuple[Record, list[Record]] | None:
    """The first row that names all the `columns`, with its cells in lower case and `_` for spaces, and those below."""
    for number, line in enumerate(lines):
        for mark in DELIMITERS if not line.startswith("#") else "":
            header = next(read_records([line], f"{mark} "))
            names = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in header.cells]
            if set(columns) <= set(names):
                header, *body = read_records(lines[number:], f"{mark} ", len(names))
                body = [record._replace(number=record.number + number) for record in body]
                return header._replace(number=number + 1, cells=names), body
    return None


def is_table(head: list[str], columns: list[str]) -> bool:
    """Whether a file that is named like plain text is plainly a table, as Flickr8k's files are."""
    readings = _readings(head, DELIMITERS)
    mark, header = _named_header(readings, columns)
    if mark and header and len(header.cells) > 1 and not any(" " in cell.strip() for cell in header.cells):
        body = [record for record in readings[mark] if record.number > header.number]
        if _usual_width(body) == len(header.cells) if body else " " not in header.text:
            return True
    for mark, records in readings.items():
        ends = [record.cells if mark == "\t" else record.cells[:1] for record in records if _filled(record) > 1]
        if 2 * sum(any(_REFERENCE.fullmatch(cell.strip()) for cell in cells) for cells in ends) > len(records):
            return True
    if len(readings["\t"]) > 1 and all(_filled(record) > 1 for record in readings["\t"]):
        raise ValueError("every line has a tab. Give --format tsv if it is a table, or --format txt if it is text.")
    return False


def _readings(head: list[str], marks: str, is_one: bool = False) -> dict[str, list[Record]]:
    return {
        mark: [record for record in read_records(head, f"{mark[0]} ") if not record.is_blank]
        for mark in ([marks] if is_one else dict.fromkeys(marks))
    }


def _named_header(readings: dict[str, list[Record]], columns: list[str]) -> tuple[str | None, Record | None]:
    """The row that names a text column, with at most a title above it. The title may name one too."""
    chosen = [column.strip().lower() for column in columns if not column.isdecimal()]
    wanted = chosen or TEXT_COLUMNS + OTHER_TEXT_COLUMNS
    found = [
        (mark, record, len(record.cells) >= _usual_width(records[index:]))
        for mark, records in readings.items()
        for index, record in enumerate(records)
        if _names_any(record, wanted)
        and not _has_reference(record)
        and (index == 0 or all(_is_label(cell) or cell.strip().lower() in wanted for cell in record.cells))
        and _is_title(records[:index], record, mark)
    ]
    if not found:
        return None, None

    def merit(mark: str, record: Record, fits: bool) -> tuple[int, ...]:
        return len(record.cells) > 1, fits, _filled(record) > 1, _names_any(record, TEXT_COLUMNS), -record.number

    return max(found, key=lambda one: merit(*one))[:2]


def _is_title(above: list[Record], header: Record, mark: str) -> bool:
    """Whether the rows above a header can't be a table's own, which would then be lost."""
    if not above:
        return True
    is_apart = header.number > above[-1].number + above[-1].text.count("\n") + 1
    if len(header.cells) == 1:
        is_heading = len(above) == 1 and _is_label(above[0].text) and _names_any(header, ("caption", "captions"))
        return is_heading or (is_apart and not _names_any(above[0], OTHER_TEXT_COLUMNS))
    # A comma in a sentence has a space after it.
    rows = [one for one in above if _filled(one) > 1 and (_is_spaced(header, mark) or not _is_spaced(one, mark))]
    is_narrow = all(_filled(row) < _filled(header) for row in rows)
    if not rows or rows == above[-1:]:
        return is_narrow or is_apart
    names_texts = _names_any(rows[0], {*TEXT_COLUMNS, *OTHER_TEXT_COLUMNS} - {"title", "description"})
    return is_narrow and not names_texts and (is_apart or len(rows) == 1)


def _names_any(record: Record, names: Collection[str]) -> bool:
    return any(cell.strip().lower() in names for cell in record.cells)


def _is_spaced(record: Record, mark: str) -> bool:
    return 0 < record.text.count(mark) == record.text.count(f"{mark} ")


def _text_column(names: list[str], prose: list[str], chosen: str | None, header: Record | None, is_guess: bool) -> str:
    if header is None and chosen is None:
        if len(prose) != 1 and len(names) > 1:
            raise ValueError(f"it has no header. Give --column the text's position, from 1 to {len(names)}.")
        return (prose or names)[0]
    hint = " If the first row is not a header, give --no-header." if is_guess else ""
    try:
        key = choose_column(names, chosen)
    except ValueError as error:
        raise ValueError(f"{error}{hint}") from error
    if chosen and chosen.isdecimal() and chosen != key:
        if prose and key not in prose and key.strip().lower() not in TEXT_COLUMNS:
            there = names.index(prose[0]) + 1
            raise ValueError(
                f"column {chosen} holds no sentences, but column {there} does. Positions count from 1. "
                f"If you do mean it, give --column {key!r}."
            )
        if is_guess and not _is_label(key):
            raise ValueError(f"{key!r} may be a caption or a column's name.{hint} If it is, give --column that name.")
    return key


def _distinct(cells: list[str]) -> list[str]:
    names, given = dict[str, None](), set(cells)
    for position, cell in enumerate(cells, 1):
        name = cell if cell.strip() else f"column_{position}"
        while name in names or (name != cell and name in given):
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def _regularity(records: list[Record]) -> tuple[bool, float]:
    """How well a delimiter fits: it sets a photo's name apart, and gives most rows the same number of cells."""
    if not records or (width := _usual_width(records)) == 1:
        return False, 0
    fitting = [record for record in records if len(record.cells) == width]
    return 2 * sum(map(_has_reference, fitting)) >= len(fitting), len(fitting) / len(records)


def _usual_width(records: list[Record]) -> int:
    counts = Counter(len(record.cells) for record in records)
    return max(counts, key=lambda width: (counts[width], width))


def _filled(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record.cells)


def _has_reference(record: Record) -> bool:
    return any(_REFERENCE.fullmatch(cell.strip()) for cell in record.cells)


def _is_label(cell: str) -> bool:
    return len(cell.split()) <= 3 and not cell.strip().isdecimal() and not cell.rstrip().endswith(".")


def _is_prose(records: list[Record], index: int) -> bool:
    cells = [cell for record in records for cell in record.cells[index : index + 1] if cell.strip()]
    return 2 * sum(len(cell.split()) > 1 and any(map(str.isalpha, cell)) for cell in cells) > len(cells)
