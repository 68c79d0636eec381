"""Finds the sources and the rewrites in the rows of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from processors.datafiles import DataFile, ReadOptions, Row, open_data
from processors.datafiles.cells import list_or_text
from processors.datafiles.fields import paths
from processors.datafiles.origins import HEAD_LINES
from processors.datafiles.rows import OTHER_TEXT_COLUMNS, TEXT_COLUMNS, choose_columns
from processors.limits import MAX_CHECKED_CHARACTERS

# Each group counts only where a file has none of those before it.
_SOURCES = (("source", "original", "sentence1"), TEXT_COLUMNS, OTHER_TEXT_COLUMNS)
_REWRITE = re.compile(
    r"(?:paraphrase|rewrite)(?:s|_?\d+)?|paraphrased|rewritten|text_pair|generated_text|output|sentence2|caption2"
)


@dataclass
class PairFile:
    """`data` is opened on the sources' column, and `columns` are those of the rewrites."""

    data: DataFile
    columns: list[str]

    def pairs(self, row: Row) -> list[tuple[str, str]]:
        """A row's source goes with each of its rewrites. Several sources each go with the rewrites in their place."""
        pairs = []
        for column in self.columns if row.captions else ():
            cells = _cells(row, column)
            if len(row.texts) > 1 and len(cells) != len(row.texts):
                raise ValueError(f"it has {len(row.texts)} sources, but {len(cells)} entries in {column}.")
            groups = cells if len(row.texts) > 1 else [cells]
            pairs += [(text, one) for text, its in zip(row.texts, groups, strict=True) for one in _texts(its, column)]
        if any(len(text) > MAX_CHECKED_CHARACTERS for pair in pairs for text in pair):
            raise ValueError(f"a text is longer than {MAX_CHECKED_CHARACTERS:,} characters.")
        if row.captions and not pairs:
            raise ValueError(f"it has no rewrite in {' or '.join(self.columns)}.")
        return pairs

    def vetted(self, row: Row) -> Row:
        try:
            self.pairs(row)
        except ValueError as error:
            return row.as_bad(str(error))
        return row


def _cells(row: Row, column: str) -> list[Any]:
    keys = [column] if column in row.fields else paths.steps(column)
    cells = [record[keys[-1]] for _, record in paths.holders(row.fields, keys)]
    if len(cells) != 1:
        return cells
    cell = list_or_text(cells[0], any_list=True) if isinstance(cells[0], str) else cells[0]
    return cell if isinstance(cell, list) else [cell]


def _texts(cell: Any, column: str) -> list[str]:
    """A cell holds a rewrite, a result of the paraphrase pipeline, or a list of either."""
    if isinstance(cell, list):
        return [text for item in cell for text in _texts(item, column)]
    text = cell.get("generated_text", cell) if isinstance(cell, dict) else cell
    if not isinstance(text, str | None):
        raise ValueError(f"{column} is not a string or a list of strings.")
    return [text] if text and text.strip() else []


def open_pairs(name: str, options: ReadOptions, source: str | None) -> PairFile:
    """The options' columns are the rewrites'. Every split is checked, unless they name some."""
    options, rewrites = replace(options, splits=options.splits or ["all"]), options.columns
    if options.no_header:
        source, rewrites = source or "1", rewrites or ["2"]
    if name == "-" and not source:  # A pipe can be opened only once.
        raise ValueError("To check standard input, name the sources' column with --source-column.")
    data = open_data(name, replace(options, column=source)) if source else _open_on_sources(name, options)
    rows = list(islice(data.rows(), HEAD_LINES))
    names = list(dict.fromkeys(key for row in rows for key in row.fields))
    own = {row.key for row in rows}
    if not rewrites:
        rewrites = [key for key in names if _REWRITE.fullmatch(_plain(key)) and key not in own]
        if len({_plain(key).rstrip("_0123456789") for key in rewrites}) != 1 and rows:
            cause = f"{' and '.join(rewrites)} could each" if rewrites else "no column has a usual name, to"
            raise ValueError(f"{data.name}: {cause} be the rewrite. The columns are {names}: give one as --column.")
    elif rows:
        try:
            rewrites = list(choose_columns(names, rewrites).values())
        except ValueError as error:
            raise ValueError(f"{data.name}: {error}") from error
    if own & set(rewrites):
        raise ValueError(
            f"{data.name}: the sources and the rewrites are one column. Give --source-column and --column."
        )
    return PairFile(data, rewrites)


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _open_on_sources(name: str, options: ReadOptions) -> DataFile:
    """A table's header is found by a column's name, so each usual one is tried."""
    taken = set(map(_plain, options.columns))
    for group in _SOURCES:
        found = list(filter(None, (_opened(name, options, column) for column in group if column not in taken)))
        if len(found) == 1:
            return found[0]
        if found:
            break
    try:
        data = open_data(name, replace(options, column=options.column or None))
    except ValueError as error:
        raise ValueError(str(error).replace("give --column a", "give --source-column and --column each a")) from error
    if not (first := next(data.rows(), None)):
        return data
    raise ValueError(f"{data.name}: which of {list(first.fields)} has the sources? Give it as --source-column.")


def _opened(name: str, options: ReadOptions, column: str) -> DataFile | None:
    try:
        data = open_data(name, replace(options, column=column))
        keys: Sequence[str | None] = [row.key for row in islice(data.rows(), HEAD_LINES)]
    except ValueError:
        return None
    return data if any(key and _plain(key) == column for key in keys) else None
