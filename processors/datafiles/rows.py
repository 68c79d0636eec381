"""What every format is read into, and the limits beyond which a row is passed through untouched."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from processors.datafiles.messages import shortened
from processors.datafiles.origins import Origin, Pipe
from processors.datafiles.ranges import RANGES_KEYS, is_offset, ranges_in, spans_to_place
from processors.datafiles.splits import outside_splits, split_in_fields

TEXT_COLUMNS = ("caption", "captions", "text", "title", "comment")
MAX_CAPTION_CHARACTERS = 20_000
MAX_CAPTIONS = 1_000
MAX_SPANS = 1_000
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class ReadOptions:
    """Each is the flag of the same name. `splits` may hold "all", and is by default the training ones."""

    format: str | None = None
    column: str | None = None
    delimiter: str | None = None
    no_header: bool = False
    encoding: str = "utf-8"
    splits: Sequence[str] | None = None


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

    @property
    def texts(self) -> list[str]:
        return [caption.text for caption in self.captions]

    @property
    def cell(self) -> Any:
        return None if self.key is None else self.fields[self.key]

    def as_bad(self, cause: str) -> "Row":
        return replace(self, captions=[], fault=f"{self.place}: {shortened(cause)}")

    def as_skipped(self, reason: str) -> "Row":
        return replace(self, captions=[], fault="", skipped=reason)

    def within(self, splits: Sequence[str] | None, split: str = "") -> "Row":
        """The row, skipped if the split that its own fields name, or else `split`, is not among `splits`."""
        split = split_in_fields(self.fields) or split
        return self.as_skipped(reason) if split and (reason := outside_splits(split, splits)) else self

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


class DataFile(ABC):
    """An opened input. `format` is its name for `--format`."""

    name: str
    format: str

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


def choose_column(columns: Sequence[str], chosen: str | None) -> str:
    """The one that is `chosen` by name or position, or else the only one with a usual name."""
    if chosen is not None and chosen in columns:
        return chosen
    wanted = TEXT_COLUMNS if chosen is None else [chosen.strip().lower()]
    found = [column for column in columns if column.strip().lower() in wanted]
    if len(found) == 1:
        return found[0]
    if chosen and chosen.isdecimal() and 1 <= int(chosen) <= len(columns):
        return columns[int(chosen) - 1]
    if found:
        cause = f"{' and '.join(map(repr, found))} could each be the text"
    else:
        cause = f"there is no column {chosen!r}" if chosen else f"no column is named {' or '.join(wanted)}"
    raise ValueError(f"{cause}. The columns are {list(columns)}: give --column a name, or a position from 1.")


def with_cell(row: Row) -> Row:
    """A table's row with the caption, or the list of captions, that is under its `key`, and any `spans`."""
    cell = row.cell
    spans: Any = row.fields.get("spans")
    if not isinstance(spans, list | dict):  # An empty cell, or a column that only shares the name.
        spans = None
    if isinstance(cell, str):
        return _with_ranges(row, cell, spans) if _has_ranges(row) else row.holding([Caption(cell, spans)])
    if not isinstance(cell, list) or not all(text is None or isinstance(text, str) for text in cell):
        return row.as_bad(f"{row.key} is {'null' if cell is None else 'not a string or a list of strings'}.")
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
