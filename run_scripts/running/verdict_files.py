"""Writes each checked row whole, with its verdict, and the page that shows the worst pairs."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile, Row
from processors.datafiles.compression import data_suffix
from processors.datafiles.drafts import write_whole
from processors.datafiles.formats.delimited import Delimited
from processors.datafiles.formats.delimited_writer import write_delimited
from processors.datafiles.formats.line_writers import write_json_lines, write_json_list
from processors.datafiles.layouts import Layout
from processors.datafiles.opening import SUFFIXES
from processors.datafiles.rows import Results
from processors.text.marking import marked_pieces

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet")
REPORT_PAIRS = 500
_TEMPLATE = Path(__file__).parents[1] / "data" / "check_report.html"
_EXAMPLE = {
    "same": True,
    "score": 0.5,
    "faults": [{"kind": "", "message": "", "source_spans": [[0]], "output_spans": [[0]], "pair": 0}],
}


@dataclass(frozen=True)
class VerdictLayout(Layout):
    """A row is the same if all its pairs are, and scores as its worst. A fault says which of several it is in."""

    prefix: str = ""

    def added_columns(self, has_spans: bool) -> list[str]:
        return list(self.examples())

    def examples(self) -> dict[str, Any]:
        return {self.prefix + name: example for name, example in _EXAMPLE.items()}

    def changes(self, row: Row, found: list[Results]) -> list[dict[str, Any]]:
        verdicts = found[0] if found else []
        faults = [fault | {"pair": at} for at, verdict in enumerate(verdicts) for fault in verdict["faults"]]
        unchecked = {"kind": "unchecked", "message": row.fault or row.skipped, "source_spans": [], "output_spans": []}
        values = (not faults, min(v["score"] for v in verdicts), faults) if verdicts else (None, None, [unchecked])
        return [dict(zip(self.examples(), values, strict=True))]


def verdict_layout(names: Iterable[str]) -> VerdictLayout:
    """Where the input has a `score` of its own, ours is `check_score`."""
    prefix, names = "", set(names)
    while any(prefix + name in names for name in _EXAMPLE):
        prefix += "check_"
    return VerdictLayout("columns", 1, prefix=prefix)


def output_format(data: DataFile, target: Path | None) -> str:
    suffix = data_suffix(target) if target else ""
    if not suffix:
        return data.format if data.format in FORMATS and (target or data.format != "parquet") else "jsonl"
    if SUFFIXES.get(suffix) not in FORMATS:
        raise ValueError(f"Cannot write {target}. Verdicts go to {', '.join(f'.{name}' for name in FORMATS)}.")
    return SUFFIXES[suffix]


def write_verdicts(
    data: DataFile, rows: Iterable[tuple[Row, Results]], target: Path | None, kind: str, layout: VerdictLayout
) -> None:
    def checked() -> Iterator[tuple[Row, list[Results]]]:
        for row, verdicts in rows:
            layout.check(row.fields, row.place)
            yield row, [verdicts]

    if kind in ("csv", "tsv"):
        usual = "\t" if kind == "tsv" else ","
        delimiter = data.dialect.delimiter if isinstance(data, Delimited) and data.format == kind else usual
        write_delimited(data, checked(), target, layout, delimiter)
    elif kind == "parquet":
        from processors.datafiles.formats.arrow_writers import write_parquet

        write_parquet(data, checked(), target, layout)
    else:
        (write_json_lines if kind == "jsonl" else write_json_list)(data, checked(), target, layout)


class Tally:
    """Counts the verdicts, and keeps the worst pairs."""

    def __init__(self) -> None:
        self.pairs = self.failed = 0
        self.kinds: Counter[str] = Counter()
        self._worst: list[tuple[bool, float, int, Any]] = []

    def add(self, row: Row, pairs: Sequence[tuple[str, str]], verdicts: Results) -> None:
        for pair, verdict in zip(pairs, verdicts, strict=True):
            self.pairs, self.failed = self.pairs + 1, self.failed + (not verdict["same"])
            self.kinds.update({fault["kind"] for fault in verdict["faults"]})
            keep = heapq.heappush if len(self._worst) < REPORT_PAIRS else heapq.heappushpop
            keep(self._worst, (not verdict["same"], -verdict["score"], -self.pairs, (row.place, pair, verdict)))

    def __str__(self) -> str:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(self.kinds.items(), key=lambda k: (-k[1], k)))
        return f"{self.pairs - self.failed:,} of {self.pairs:,} pairs say the same." + f" Faults: {kinds}." * bool(
            kinds
        )

    def write_report(self, name: str, target: Path) -> None:
        """The page runs no script, and fetches nothing."""
        import jinja2

        worst = [
            {"place": place.rpartition("/")[2], "texts": marked_pair(source, rewrite, verdict), **verdict}
            for *_, (place, (source, rewrite), verdict) in sorted(self._worst, reverse=True)
        ]
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        page = environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
        write_whole(target, page.render(source=Path(name).name, tally=self, worst=worst), errors="replace")


def marked_pair(source: str, rewrite: str, verdict: dict[str, Any]) -> list[list[tuple[str, bool]]]:
    return [
        marked_pieces(text, [span for fault in verdict["faults"] for span in fault[side]])
        for text, side in ((source, "source_spans"), (rewrite, "output_spans"))
    ]
