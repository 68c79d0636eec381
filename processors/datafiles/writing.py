"""Chooses an output's format and layout, and writes a data set in them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from processors.datafiles.formats.delimited import Delimited
from processors.datafiles.formats.delimited_writer import write_delimited
from processors.datafiles.formats.folders import Parts, copy_file
from processors.datafiles.formats.line_writers import write_json_lines, write_json_list, write_text
from processors.datafiles.layouts import RESULTS, Layout
from processors.datafiles.opening import SUFFIXES
from processors.datafiles.rows import Annotated, DataFile, Results, Reworded, Row, SingleFile, unchanged

OUTPUT_FORMATS = ("txt", "jsonl", "json", "csv", "tsv", "parquet", "datasets")

_LINE_WRITERS = {"txt": write_text, "jsonl": write_json_lines, "json": write_json_list}
_FOLDER_FORMATS = ("datasets", "entities", "folder")

Observer = Callable[[Row, list[Results]], None]


@dataclass(frozen=True)
class WriteOptions:
    """`count` is `-n`, and the others are `--layout` and `--output-format`."""

    count: int = 1
    layout: str | None = None
    format: str | None = None


class Writer:
    """Settles how `source` is written to a file or folder called `name`, or to standard output, or else raises."""

    def __init__(self, source: DataFile, name: Path | None, options: WriteOptions) -> None:
        self.source, self.options = source, options
        suffix = name.suffix.lower() if name else ""
        keeps_suffix = isinstance(source, SingleFile) and suffix == source.origin.path.suffix.lower()
        self._keeps_dialect = not options.format and (keeps_suffix or not suffix)
        self.format = source.format if self._keeps_dialect else self._named_format(name, suffix)
        self.is_folder = self.format in _FOLDER_FORMATS
        if self.is_folder and name is None:
            raise ValueError(f"{source.name} is written to a new folder. Name it with --output.")
        self._is_annotated = isinstance(source, Annotated) and self.format == source.format
        self.layout = Layout(self._layout_name(), options.count)
        self._first_part = self._part(source, source.paths[0]) if isinstance(source, Parts) and self.is_folder else None

    def _named_format(self, name: Path | None, suffix: str) -> str:
        source, chosen = self.source, self.options.format or SUFFIXES.get(suffix)
        if isinstance(source, Parts):
            if suffix not in SUFFIXES:
                return source.format
            if chosen not in ("txt", "jsonl"):
                raise ValueError(f"{source.name} is mirrored to a folder, so --output can't be a {suffix} file.")
        if chosen is None and source.format not in _FOLDER_FORMATS:
            raise ValueError(f"{name}: cannot write {suffix} files. Use {', '.join(SUFFIXES)}, or --output-format.")
        own_names = ("json", "jsonl") if source.format == "odvg" else () if source.format == "entities" else ("json",)
        return source.format if chosen is None or (isinstance(source, Annotated) and chosen in own_names) else chosen

    def _layout_name(self) -> str:
        default, others = RESULTS, ["columns", "rows", "list"]
        if self._is_annotated:
            default, others = "rows", ["rows"]
        elif isinstance(self.source, Annotated) and self.source.has_spans:
            others = []
            if self.format not in ("txt", "jsonl"):
                raise ValueError(f"{self.source.name} can't keep its boxes as {self.format}. Write its own format.")
        elif self.format == "txt":
            others = ["rows"]
        elif self.format in ("csv", "tsv", "parquet", "datasets"):
            default = "columns"
        if self.options.layout not in (None, *others):
            advice = f"Give --layout {others[0]}, or write a table" if others else "Leave it out"
            raise ValueError(f"--layout {self.options.layout} doesn't apply to {self.format} output here. {advice}.")
        return self.options.layout or default

    def check(self, row: Row) -> None:
        """Raise if writing this row would lose some of it."""
        if self._first_part:
            self._first_part.check(row)
        elif not self._is_annotated and self.format != "txt":
            self.layout.check_row(row)

    def write(self, rows: Iterable[Reworded], target: Path | None, observe: Observer) -> None:
        """`rows` are all the source's, in order. `observe` sees each with the results that the format can hold."""
        source, kept = self.source, self._kept(rows, observe)
        if isinstance(source, Parts) and self.is_folder:
            assert target is not None
            self._mirror(source, rows, target, observe)
        elif isinstance(source, Annotated) and self._is_annotated:
            source.write(kept, target)
        elif self.format in ("csv", "tsv"):
            write_delimited(source, kept, target, self.layout, self._delimiter())
        elif self.format in _LINE_WRITERS:
            _LINE_WRITERS[self.format](source, kept, target, self.layout)
        else:
            from processors.datafiles.formats.arrow_writers import write_dataset, write_parquet

            (write_parquet if self.format == "parquet" else write_dataset)(source, kept, target, self.layout)

    def _delimiter(self) -> str:
        usual = "\t" if self.format == "tsv" else ","
        own = self.source.dialect.delimiter if isinstance(self.source, Delimited) else usual
        return own if self._keeps_dialect or (own == "\t") == (usual == "\t") else usual

    def _kept(self, rows: Iterable[Reworded], observe: Observer) -> Iterator[Reworded]:
        for row, found in rows:
            self.check(row)
            kept = []
            for caption, results in zip(row.captions, found, strict=True):
                refusals = [result["changed"] and self._refusal(row, result) for result in results]
                fitting = [result for result, refusal in zip(results, refusals, strict=True) if not refusal]
                kept.append(fitting or unchanged(caption, refusals[0]))
            observe(row, kept)
            yield row, kept

    def _refusal(self, row: Row, result: dict[str, Any]) -> str:
        if isinstance(self.source, Annotated) and self._is_annotated:
            return self.source.refusal(row, result)
        return ""

    def _part(self, source: Parts, path: Path) -> "Writer":
        return Writer(source.open_part(path), self._mirrored_name(source, path), self.options)

    def _mirrored_name(self, source: Parts, path: Path) -> Path:
        name, chosen = path.relative_to(source.root), self.options.format
        return name.with_suffix("" if chosen == "datasets" else f".{chosen}") if chosen else name

    def _mirror(self, source: Parts, rows: Iterable[Reworded], target: Path, observe: Observer) -> None:
        def place(name: Path) -> Path:
            if (target / name).exists():
                raise ValueError(f"Two files of {source.name} would both be written as {name}.")
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            return target / name

        for path in source.others:
            copy_file(path, target / path.relative_to(source.root))
        groups = groupby(rows, lambda pair: pair[0].part)
        part, group = next(groups, (None, []))
        for index, path in enumerate(source.paths):
            # A file with no rows has no group.
            its_rows: Iterable[Reworded] = group if part == index else []
            writer, to = self._part(source, path), place(self._mirrored_name(source, path))
            if source.skipped.get(path) and writer.format == writer.source.format == "txt":
                copy_file(path, to)
                for row, found in its_rows:
                    observe(row, found)
            else:
                writer.write(its_rows, to, observe)
            if part == index:
                part, group = next(groups, (None, []))
