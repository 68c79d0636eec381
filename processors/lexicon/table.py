"""Pairs of words or phrases that name the same thing, as a table that a person can read and edit."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from functools import cache
from pathlib import Path

from processors.datafiles.drafts import write_whole
from processors.datafiles.formats.dialects import named_table
from processors.datafiles.origins import Origin

FORMAT_VERSION = 1
EQUIVALENT, MORE_GENERAL, RELATED = RELATIONS = ("equivalent", "more general", "related")
KINDS = ("noun", "verb", "adjective", "adverb", "preposition")
# A mined phrase with fewer mentions than this is too odd to write, as with "eating place" for "restaurant".
USUAL_COUNT = 3
DATA = Path(__file__).parents[1] / "data"

_VERSION_LINE = re.compile(r"#\s*lexicon format\s+(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """Nouns are singular, verbs are in their base form, and all is lower-case. "More general" describes `second`."""

    first: str
    second: str
    relation: str = EQUIVALENT
    kind: str = "noun"
    first_to_second: int = 0
    second_to_first: int = 0

    @property
    def is_equivalent(self) -> bool:
        return self.relation == EQUIVALENT

    @property
    def is_mined(self) -> bool:
        """Mining leaves its counts. A pair that a person typed has none."""
        return bool(self.first_to_second or self.second_to_first)


COLUMNS = [column.name for column in fields(Entry)]


class Lexicon:
    """Equivalence goes both ways, but never through a third word, since a chain of near synonyms drifts."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        # A later entry for the same pair wins, so that a user's file can demote a shipped pair to "related".
        self.entries = list({(frozenset((e.first, e.second)), e.kind): e for e in entries}.values())
        self._equivalents: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._unusual: set[tuple[str, str, str]] = set()
        for entry in self.entries:
            if entry.relation == EQUIVALENT and entry.first != entry.second:
                self._equivalents[entry.first, entry.kind].append(entry.second)
                self._equivalents[entry.second, entry.kind].append(entry.first)
                if 0 < entry.first_to_second < USUAL_COUNT:
                    self._unusual.add((entry.second, entry.first, entry.kind))

    def __or__(self, other: "Lexicon") -> "Lexicon":
        return Lexicon([*self.entries, *other.entries])

    def equivalents(self, phrase: str, kind: str) -> list[str]:
        return self._equivalents.get((phrase, kind), [])

    def replacements(self, phrase: str, kind: str) -> list[str]:
        """The equivalents that are fit to write in its place."""
        return [other for other in self.equivalents(phrase, kind) if (phrase, other, kind) not in self._unusual]

    def same(self, first: str, second: str, kind: str) -> bool:
        return first == second or second in self.equivalents(first, kind)

    def phrases(self, kind: str) -> list[str]:
        """All that have an equivalent."""
        return [phrase for phrase, its_kind in self._equivalents if its_kind == kind]

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Lexicon":
        """Only the columns `first` and `second` are needed. Lines above the header, and `#` lines, are comments."""
        lines = list(Origin(Path(path)).lines())
        header, records = named_table(lines, COLUMNS[:2]) or (None, [])
        for version in filter(None, map(_VERSION_LINE.search, lines[: header and header.number])):
            if int(version[1]) > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has lexicon format {version[1]}, newer than this release reads. Upgrade vipg."
                )
        if header is None:
            raise ValueError(f"{path} is not a lexicon: no header row has the columns first and second.")
        names = header.cells
        table = {record.number: [" ".join(cell.lower().split()) for cell in record.cells] for record in records}
        # A column of notes does no harm, but a misspelt "relation" would make every pair equivalent.
        if "relation" not in names and (unknown := [name for name in names if name and name not in COLUMNS]):
            raise ValueError(f"{path}: a lexicon has no column {unknown[0]!r}. Its columns are {', '.join(COLUMNS)}.")
        return cls(
            _entry(names, cells, f"{path}, line {number}")
            for number, cells in table.items()
            if any(cells) and not cells[0].startswith("#")
        )

    def write(self, path: str | os.PathLike[str]) -> None:
        writer = csv.writer(table := io.StringIO(), delimiter="\t", lineterminator="\n")
        writer.writerows([COLUMNS, *map(astuple, self.entries)])
        write_whole(Path(path), f"# lexicon format {FORMAT_VERSION}\n{table.getvalue()}")


def _entry(names: list[str], cells: list[str], place: str) -> Entry:
    if any(cells[len(names) :]):
        raise ValueError(f"{place} has more cells than the header has columns.")
    row = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    if "first" not in row or "second" not in row:
        raise ValueError(f"{place} needs both a first and a second phrase.")
    for column, choices in (("relation", RELATIONS), ("kind", KINDS)):
        if row.setdefault(column, choices[0]) not in choices:
            raise ValueError(f"{place}: the {column} must be one of {', '.join(choices)}, not {row[column]!r}.")
    # A spreadsheet may have saved 1200 as "1,200" or "1200.0".
    counts = [re.sub(r"[,. ](?=\d{3}\b)|[.,]0$", "", row.get(column, "0")) for column in COLUMNS[4:]]
    if not all(map(str.isdecimal, counts)):
        raise ValueError(f"{place}: a count must be a whole number, not {' or '.join(map(repr, counts))}.")
    return Entry(row["first"], row["second"], row["relation"], row["kind"], *map(int, counts))


@cache
def everyday_lexicon() -> Lexicon:
    """The list that comes with the package, and with the default checkpoint."""
    return Lexicon.read(DATA / "equivalents.tsv")
