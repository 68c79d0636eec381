"""Where in a table the paraphrases go, whatever its format."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from processors.datafiles.derived import added_fields, listed_fields
from processors.datafiles.rows import Caption, Results, Row, changed, unchanged

LAYOUTS = ("columns", "rows", "list")
# JSON's default: the pipeline's results, whole, under one key.
RESULTS = "paraphrases"


@dataclass(frozen=True)
class Layout:
    """`name` is one of `LAYOUTS`, or `RESULTS`. `count` is the most paraphrases for a caption."""

    name: str
    count: int

    def added_columns(self, has_spans: bool) -> list[str]:
        if self.name != "columns":
            return [RESULTS] if self.name == RESULTS else []
        ends = ("", "_spans") if has_spans else ("",)
        return [f"paraphrase_{rank}{end}" for rank in range(1, self.count + 1) for end in ends]

    def check(self, columns: Container[str], place: str) -> None:
        if taken := [name for name in self.added_columns("spans" in columns) if name in columns]:
            raise ValueError(f"{place} already has {taken[0]}, which would be lost. Rename it, or give --layout rows.")

    def check_row(self, row: Row) -> None:
        self.check(row.fields, row.place)
        if self.name == "list" and any(caption.spans for caption in row.captions):
            raise ValueError(f"{row.place} has spans, which a list of captions can't keep. Give --layout rows.")

    def changes(self, row: Row, found: list[Results]) -> list[dict[str, Any]]:
        """For each row that this one becomes, the fields that are new or different."""
        if self.name == RESULTS:
            return [{RESULTS: _results(row, found)}]
        kept = list(map(changed, found))
        if self.name == "columns":
            return [self._columns(row, kept)]
        if row.key is None:
            return [{}]
        return _rows(row, kept) if self.name == "rows" else [_list(row, row.key, kept)]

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


def _rows(row: Row, kept: list[Results]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{}]
    for rank in range(max(map(len, kept), default=0)):
        if isinstance(row.cell, list):
            texts = [(at, results[rank]["generated_text"]) for at, results in enumerate(kept) if rank < len(results)]
            rows.append(listed_fields(row, texts))
        else:
            rows.append(added_fields(row, kept[0][rank]))
    return rows


def _list(row: Row, key: str, kept: list[Results]) -> dict[str, Any]:
    added = [(at, result["generated_text"]) for at, results in enumerate(kept) for result in results]
    if isinstance(row.cell, str):
        return {key: [row.cell, *(text for _, text in added)]}
    if not isinstance(row.cell, list):
        return {}
    return listed_fields(row, [*enumerate(row.cell), *added]) if added else {key: row.cell}
