"""What every format is read into, and the limits beyond which a row is passed through untouched."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from processors.datafiles.fields import paths
from processors.datafiles.messages import shortened
from processors.datafiles.origins import Origin, Pipe
from processors.datafiles.ranges import RANGES_KEYS, is_offset, ranges_in, spans_to_place
from processors.datafiles.splits import outside_splits, split_in_fields, split_in_path, split_of_photo

TEXT_COLUMNS = ("caption", "captions", "text", "title", "comment")
# These count only where a file has none of those.
OTHER_TEXT_COLUMNS = ("prompt", "sentence", "sentences", "description", "alt", "instruction")
MAX_CAPTION_CHARACTERS = 20_000
MAX_CAPTIONS = 1_000
MAX_SPANS = 1_000
MAX_COLUMNS = 20_000
PROVENANCE = ("source_row", "paraphrase_rank")
BLANK = "the row is blank"


@dataclass(frozen=True)
class ReadOptions:
    """Each is the flag of the same name. `splits` may hold "all", and is by default the training ones."""

    format: str | None = None
    column: str | Sequence[str] | None = None
    delimiter: str | None = None
    no_header: bool = False
    encoding: str = "utf-8"
    splits: Sequence[str] | None = None

    @property
    def columns(self) -> list[str]:
        return [self.column] if isinstance(self.column, str) else list(dict.fromkeys(self.column or ()))


class Caption(NamedTuple):
    """Each span has `start` and `end`, as character offsets, and any other keys."""

    text: str
    spans: list[dict[str, Any]] | None = None


@dataclass
class Row:
    place: str
    fields: Mapping[str, Any]
    key: str | None = None  # The field that the captions are in, if the row has one.
    captions: list[Caption] = field(default_factory=list)
    fault: str = ""
    skipped: str = ""
    image: str = ""
    original: Any = None  # Whatever the format needs to write the row back as it was.
    size: int = 0  # About how many bytes it takes, in formats whose rows may hold images.
    part: int = 0  # Which file or split it is from, where there are several.
    opaque: frozenset[str] = frozenset()  # Fields whose type holds no text, and that may be slow to decode.
    split: str = ""
    number: int = 0  # From 1, if the output is to say which row each added one comes from.
    # If the captions are nested, or in several columns: for each column, the records that hold them, as rows.
    inner: dict[str, list[tuple[paths.Path, "Row"]]] = field(default_factory=dict)

    @property
    def texts(self) -> list[str]:
        return [caption.text for caption in self.captions]

    @property
    def cell(self) -> Any:
        """What is under its `key`. Several nested cells count as one list."""
        if not self.inner:
            return None if self.key is None else self.fields[self.key]
        found = [pair for pairs in self.inner.values() for pair in pairs]
        if len(found) == 1 and all(isinstance(step, str) for step in found[0][0]):
            return found[0][1].cell
        return [text for _, row in found for text in (row.cell if isinstance(row.cell, list) else [row.cell])]

    def marks(self, rank: int) -> dict[str, int]:
        """The provenance of its paraphrase of this rank, if that was asked for. The row itself has rank 0."""
        return dict(zip(PROVENANCE, (self.number, rank), strict=True)) if self.number else {}

    def as_bad(self, cause: str) -> "Row":
        return replace(self, captions=[], fault=f"{self.place}: {shortened(cause)}")

    def as_missing(self, cause: str) -> "Row":
        """A bad row that merely has no caption, which is no reason to stop training."""
        return replace(self.as_bad(cause), skipped="there is no caption")

    def as_skipped(self, reason: str) -> "Row":
        return replace(self, captions=[], fault="", skipped=reason)

    def within(self, splits: Sequence[str] | None, split: str = "") -> "Row":
        """The row, skipped if its split is not among `splits`. Unless its fields name one, that is `split`."""
        self.split = self.split or split_in_fields(self.fields) or split
        return self.as_skipped(reason) if (reason := outside_splits(self.split or "train", splits)) else self

    def holding(self, captions: list[Caption]) -> "Row":
        """The row with these captions, or as a bad row if one is over a limit or has a span outside it."""
        if len(captions) > MAX_CAPTIONS:
            return self.as_bad(f"it has more than {MAX_CAPTIONS:,} captions.")
        if cause := next(filter(None, map(_fault_in, captions)), ""):
            return self.as_bad(cause)
        return replace(self, captions=captions, skipped="" if captions else "there is no caption")


# What the pipeline gives for one caption, and a row with that for each of its captions.
Results = list[dict[str, Any]]
Reworded = tuple[Row, list[Results]]


def unchanged(caption: Caption, reason: str) -> Results:
    spans = {} if caption.spans is None else {"spans": caption.spans}
    return [{"generated_text": caption.text, "score": 0.0, "changed": False, "reason": reason, **spans}]


def changed(results: Results) -> Results:
    return [result for result in results if result["changed"]]


def ranked(found: list[Results]) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each paraphrase, after the index of its caption and its rank from 1."""
    return ((at, rank, one) for at, results in enumerate(found) for rank, one in enumerate(changed(results), 1))


class DataFile(ABC):
    """An opened input. `format` is its name for `--format`."""

    name: str
    format: str
    options = ReadOptions()

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def origins(self) -> Iterable[Origin]:
        """The files that the rows are read from."""

    def files(self) -> Iterator[Path]:
        return (origin.path for origin in self.origins() if not isinstance(origin, Pipe))

    def columns(self) -> list[str]:
        names: dict[str, None] = {}
        for row in self.rows():
            names |= dict.fromkeys(row.fields)
            check_width(len(names), row.place)
        return list(names)


class SingleFile(DataFile):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self.origin, self.options, self.name = origin, options, origin.name

    def origins(self) -> list[Origin]:
        return [self.origin]

    def _within_splits(self, row: Row) -> Row:
        """One file counts as chosen, so its name tells its split only where `--splits` asks."""
        path, splits = self.origin.path, self.options.splits
        of_photo = split_of_photo(row.fields) if path.stem == "metadata" else ""
        return row.within(splits, of_photo or self._named_split)

    @cached_property
    def _named_split(self) -> str:
        is_asked = self.options.splits and "all" not in self.options.splits
        return split_in_path(Path(self.origin.path.name)) if is_asked else ""


class Annotated(ABC):
    """A format with a structure of its own, in which a paraphrase can only be a new entry."""

    has_spans = False

    @abstractmethod
    def write(self, rows: Iterable[Reworded], target: Path | None) -> None:
        """Write the data set with its paraphrases added. No `target` means standard output."""

    def refusal(self, row: Row, result: dict[str, Any]) -> str:
        """Why the format can't hold this paraphrase, if it can't."""
        return ""


def check_width(columns: int, place: str) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{place}: the table has more than {MAX_COLUMNS:,} columns. Keep only those that you need.")


def usual_columns(names: Iterable[str]) -> tuple[str, ...]:
    """The names that the text's column may have, in a file with these."""
    return TEXT_COLUMNS + (() if any(name.strip().lower() in TEXT_COLUMNS for name in names) else OTHER_TEXT_COLUMNS)


def choose_column(columns: Sequence[str], chosen: str | None, usual: Sequence[str] = ()) -> str:
    """The one that is `chosen` by name or position, or else the only one with a usual name."""
    if chosen is not None and chosen in columns:
        return chosen
    wanted = (usual or usual_columns(columns)) if chosen is None else [chosen.strip().lower()]
    found = [column for column in columns if column.strip().lower() in wanted and type(column) is str]
    if len(found) == 1:
        return found[0]
    if chosen and chosen.isdecimal() and 1 <= int(chosen) <= len(columns):
        return columns[int(chosen) - 1]
    if found:
        cause = f"{' and '.join(map(repr, found))} could each be the text"
    else:
        cause = f"there is no column {chosen!r}" if chosen else f"no column is named {' or '.join(wanted)}"
    raise ValueError(f"{cause}. The columns are {list(columns)}: give --column a name, or a position from 1.")


def choose_columns(names: Sequence[str], chosen: Sequence[str], usual: Sequence[str] = ()) -> dict[str, str]:
    """For each of the `chosen`, its column or its nested field."""
    found = {
        one: one if paths.is_nested(one, names) and paths.steps(one)[0] in names else choose_column(names, one)
        for one in chosen
    }
    if len(set(found.values())) < len(found):
        raise ValueError(f"--column names the same column twice, in {', '.join(found)}.")
    return found or dict.fromkeys([key := choose_column(names, None, usual)], key)


def with_columns(row: Row, columns: Mapping[str, str]) -> Row:
    """The row with the captions of these columns or nested fields, each under the name that the user gave it."""
    row.key = next(iter(columns.values()))
    if len(columns) == 1 and row.key in row.fields:
        return with_cell(row)
    for name, column in columns.items():
        keys = [column] if column in row.fields else paths.steps(column)
        found = paths.holders(row.fields, keys)
        row.inner[name] = [(path, with_cell(Row(row.place, at, keys[-1], opaque=row.opaque))) for path, at in found]
    inner = [(path, one) for pairs in row.inner.values() for path, one in pairs]
    if bad := next((one for _, one in inner if one.fault and not one.skipped), None):
        return replace(row, fault=bad.fault)
    if len(placed := [path for path, one in inner if any(c.spans for c in one.captions)]) > len(set(placed)):
        return row.as_bad("its spans could be in any of several texts. Give one --column.")
    if all(one.fault for _, one in inner):
        row.key = row.key if inner else None
        return row.as_missing(f"it has no text in {' or '.join(columns)}. Its fields are {list(row.fields)}.")
    for one in (one for _, one in inner if one.fault):  # A null keeps its place, as in a list of captions.
        one.captions = [Caption("")]
    return row.holding([caption for _, one in inner for caption in one.captions])


def with_cell(row: Row) -> Row:
    """A table's row with the caption, or the list of captions, that is under its `key`, and any `spans`."""
    cell = row.cell
    spans: Any = row.fields.get("spans")
    if not isinstance(spans, list | dict):  # An empty cell, or a column that only shares the name.
        spans = None
    if isinstance(cell, str):
        return _with_ranges(row, cell, spans) if _has_ranges(row) else row.holding([Caption(cell, spans)])
    if cell is None:
        return row.as_missing(f"{row.key} is null.")
    if not isinstance(cell, list) or not all(text is None or isinstance(text, str) for text in cell):
        return row.as_bad(f"{row.key} is not a string or a list of strings.")
    if spans:
        return row.as_bad(f"it has spans, so {row.key} must be one string.")
    return row.holding([Caption(text or "") for text in cell])


def _has_ranges(row: Row) -> bool:
    return any(key in row.fields and row.fields[key] for key in RANGES_KEYS)


def _with_ranges(row: Row, text: str, spans: Any) -> Row:
    """A flat row may point into its caption as MDETR's entries do."""
    if spans:
        return row.as_bad(f"it has both spans and {RANGES_KEYS[0]}. Keep one of them.")
    try:
        return row.holding([Caption(text, spans_to_place(ranges_in([row.fields]), text))])
    except ValueError as error:
        return row.as_bad(str(error))


def _fault_in(caption: Caption) -> str:
    text, spans = caption
    if len(text) > MAX_CAPTION_CHARACTERS:
        return f"the text is longer than {MAX_CAPTION_CHARACTERS:,} characters."
    if "\0" in text:
        return "the text holds a NUL character."
    if spans is None:
        return ""
    if not isinstance(spans, list) or not all(isinstance(span, dict) for span in spans):
        return "spans must be a list of objects, each with a start and an end."
    if len(spans) > MAX_SPANS:
        return f"it has more than {MAX_SPANS:,} spans."
    for start, end in ((span.get("start"), span.get("end")) for span in spans):
        if not (is_offset(start) and is_offset(end) and 0 <= start < end <= len(text)):
            return f"the span from {start!r} to {end!r} is not a range of the text's {len(text)} characters."
    return ""
