"""Where in a table the paraphrases go, whatever its format."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from processors.datafiles.derived import added_fields, listed_fields
from processors.datafiles.fields.paths import Path, updated
from processors.datafiles.rows import PROVENANCE, Caption, Results, Row, changed, unchanged

LAYOUTS = ("columns", "rows", "list")
# JSON's default: the pipeline's results, whole, under one key.
RESULTS = "paraphrases"


@dataclass(frozen=True)
class Layout:
    """`name` is one of `LAYOUTS`, or `RESULTS`. `count` is the most paraphrases for a caption."""

    name: str
    count: int
    columns: tuple[str, ...] = ()  # Where there are several, each gives its name to the columns added for it.
    provenance: bool = False

    def added_columns(self, has_spans: bool) -> list[str]:
        if self.name not in ("columns", RESULTS):
            return list(PROVENANCE) if self.provenance else []
        ends = ("", "_spans") if has_spans else ("",)
        ranks = [f"paraphrase_{rank}{end}" for rank in range(1, self.count + 1) for end in ends]
        names = [RESULTS] if self.name == RESULTS else ranks
        return [f"{column}_{name}" for column in self.columns for name in names] or names

    def examples(self) -> dict[str, Any]:
        """For each added column that holds no paraphrase, a value of its type."""
        return dict.fromkeys(PROVENANCE, 0) if self.provenance else {}

    def check(self, columns: Container[str], place: str) -> None:
        if taken := [name for name in self.added_columns("spans" in columns) if name in columns]:
            advice = "leave out --provenance" if self.provenance else "give --layout rows"
            raise ValueError(f"{place} already has {taken[0]}, which would be lost. Rename it, or {advice}.")

    def check_row(self, row: Row) -> None:
        self.check(row.fields, row.place)
        if self.name == "list" and any(caption.spans for caption in row.captions):
            raise ValueError(f"{row.place} has spans, which a list of captions can't keep. Give --layout rows.")

    def changes(self, row: Row, found: list[Results]) -> list[dict[str, Any]]:
        """For each row that this one becomes, the fields that are new or different."""
        if self.name in ("columns", RESULTS):
            return [self._added(row, found)]
        kept = list(map(changed, found))
        if self.name == "rows":
            return [changes | row.marks(rank) for rank, changes in enumerate([{}, *added_rows(row, kept)])]
        if row.inner:
            return [_merged(row, [(path, one, _list(one, its)) for path, one, its in _inner(row, kept)])]
        return [_list(row, kept)]

    def _added(self, row: Row, found: list[Results]) -> dict[str, Any]:
        if not self.columns:
            is_results = self.name == RESULTS
            return {RESULTS: _results(row, found)} if is_results else self._columns(row, list(map(changed, found)))
        added, left, alone = dict[str, Any](), iter(found), replace(self, columns=())
        for column in self.columns:
            part = replace(row, inner={column: row.inner.get(column, [])})
            its = list(islice(left, sum(len(one.captions) for _, one in part.inner[column])))
            added |= {f"{column}_{name}": value for name, value in alone._added(part, its).items()}
        return added

    def _columns(self, row: Row, kept: list[Results]) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for rank in range(self.count):
            results = [results[rank] if rank < len(results) else {} for results in kept] or [{}]
            texts = [result.get("generated_text") for result in results]
            columns[f"paraphrase_{rank + 1}"] = texts if kept and isinstance(row.cell, list) else texts[0]
            if "spans" in row.fields:
                columns[f"paraphrase_{rank + 1}_spans"] = results[0].get("spans")
        return columns


def passed_through(row: Row) -> Results:
    """The one result of a row that has no captions to reword."""
    return unchanged(Caption(row.cell if isinstance(row.cell, str) else ""), row.fault or row.skipped)


def _results(row: Row, found: list[Results]) -> Results | list[Results]:
    if isinstance(row.cell, list):
        return found or [passed_through(row) for _ in row.cell]
    return found[0] if found else passed_through(row)


def added_rows(row: Row, kept: list[Results]) -> list[dict[str, Any]]:
    """For each rank, the fields that differ from the row's. A cell with no paraphrase of that rank stays as it is."""
    ranks = range(max(map(len, kept), default=0))
    if row.inner:
        parts = [(path, one, added_rows(one, its)) for path, one, its in _inner(row, kept)]
        return [_merged(row, [(path, one, new[n]) for path, one, new in parts if n < len(new)]) for n in ranks]
    if not isinstance(row.cell, list):
        return [added_fields(row, kept[0][rank]) for rank in ranks]
    texts = [[(at, its[rank]["generated_text"]) for at, its in enumerate(kept) if rank < len(its)] for rank in ranks]
    return [listed_fields(row, of_rank) for of_rank in texts]


def _inner(row: Row, kept: list[Results]) -> list[tuple[Path, Row, list[Results]]]:
    left = iter(kept)
    return [(path, one, list(islice(left, len(one.captions)))) for pairs in row.inner.values() for path, one in pairs]


def _merged(row: Row, edits: list[tuple[Path, Row, dict[str, Any]]]) -> dict[str, Any]:
    """The changes to a row, from those to its records. What is derived from one text never overwrites another."""
    texts = {(path, one.key) for pairs in row.inner.values() for path, one in pairs}
    by_path: dict[Path, dict[str, Any]] = {}
    for path, one, changes in edits:
        for name, value in changes.items():
            if name == one.key or ((path, name) not in texts and by_path.get(path, {}).get(name) is None):
                by_path.setdefault(path, {})[name] = value
    merged = by_path.pop((), {})
    for path in sorted(by_path, key=len):
        top = str(path[0])
        merged[top] = updated(merged.get(top) or row.fields[top], path[1:], by_path[path])
    return merged


def _list(row: Row, kept: list[Results]) -> dict[str, Any]:
    added, key = [(at, result["generated_text"]) for at, results in enumerate(kept) for result in results], str(row.key)
    if isinstance(row.cell, str):
        return {key: [row.cell, *(text for _, text in added)]}
    if not isinstance(row.cell, list):
        return {}
    return listed_fields(row, [*enumerate(row.cell), *added]) if added else {key: row.cell}
