"""Chooses an output's format and layout, and writes a data set in them."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from processors.datafiles.compression import codec_suffix, data_suffix
from processors.datafiles.formats.delimited import Delimited
from processors.datafiles.formats.delimited_writer import write_delimited
from processors.datafiles.formats.documents import Keyed, WrappedList
from processors.datafiles.formats.folders import Parts, copy_file, is_metadata
from processors.datafiles.formats.line_writers import write_json_lines, write_json_list, write_paired, write_text
from processors.datafiles.formats.lines import PairedLines
from processors.datafiles.formats.shards import Shard
from processors.datafiles.layouts import RESULTS, Layout
from processors.datafiles.opening import SUFFIXES
from processors.datafiles.origins import Origin
from processors.datafiles.rows import (
    BLANK,
    Annotated,
    DataFile,
    ReadOptions,
    Results,
    Reworded,
    Row,
    SingleFile,
    check_width,
    unchanged,
)
from processors.datafiles.splits import outside_splits

OUTPUT_FORMATS = ("txt", "jsonl", "json", "csv", "tsv", "parquet", "datasets")

_LINE_WRITERS = {"txt": write_text, "jsonl": write_json_lines, "json": write_json_list}
_FOLDER_FORMATS = ("datasets", "entities", "folder")

Observer = Callable[[Row, list[Results]], None]


@dataclass(frozen=True)
class WriteOptions:
    """`count` is `-n`, and the others are `--layout`, `--output-format` and `--provenance`."""

    count: int = 1
    layout: str | None = None
    format: str | None = None
    provenance: bool = False


class Writer:
    """Settles how `source` is written to a file or folder called `name`, or to standard output, or else raises."""

    def __init__(self, source: DataFile, name: Path | None, options: WriteOptions) -> None:
        check_width(options.count, f"-n {options.count}")
        self.source, self.options = source, _settled(source, name, options)
        suffix = data_suffix(name) if name else ""
        keeps_suffix = isinstance(source, SingleFile) and suffix == data_suffix(source.origin.path)
        self._keeps_dialect = not options.format and (keeps_suffix or not suffix)
        self.format = source.format if self._keeps_dialect else self._named_format(name, suffix)
        self.is_folder = self.format in _FOLDER_FORMATS
        if self.is_folder and name is None:
            raise ValueError(f"{source.name} is written to a new folder. Name it with --output.")
        self._is_annotated = isinstance(source, Annotated) and self.format == source.format
        self._has_own_writer = isinstance(source, Keyed | WrappedList | Shard) and self.format == source.format
        columns = source.options.columns
        self.layout = Layout(self._layout_name(), options.count, tuple(columns * bool(columns[1:])), options.provenance)
        self._first_part = None
        if isinstance(source, Parts) and self.is_folder:
            self._first_part = next((self._part(source, path) for path in source.paths if not source.fault(path)), None)
        self._check_losses()

    def _check_losses(self) -> None:
        source, adds_lines = self.source, self.layout.count > 1 or self.layout.name == "rows"
        if self.layout.provenance and self.format in ("txt", "entities"):
            raise ValueError(f"{source.name}: {self.format} output has no place for --provenance. Write .jsonl.")
        if isinstance(source, PairedLines) and source.is_shared and self.format == "txt" and adds_lines:
            raise ValueError(
                f"{source.companions[0].name} goes line for line with {source.name} and with another file, so no line "
                "can be added. Give -n 1 and no --layout, or write .jsonl."
            )
        if isinstance(source, Parts) and self.is_folder and source.card and source.card.splits and self.options.format:
            raise ValueError(f"{source.card.path} lists the data files by name, so leave out --output-format.")

    def _named_format(self, name: Path | None, suffix: str) -> str:
        source, chosen = self.source, self.options.format or SUFFIXES.get(suffix)
        if isinstance(source, Parts):
            if suffix not in SUFFIXES:
                return source.format
            if chosen not in ("txt", "jsonl"):
                raise ValueError(f"{source.name} is mirrored to a folder, so --output can't be a {suffix} file.")
        if chosen is None and source.format not in _FOLDER_FORMATS:
            raise ValueError(f"{name}: cannot write {suffix} files. Use {', '.join(SUFFIXES)}, or --output-format.")
        if chosen == "tar" != source.format:
            raise ValueError(f"{name}: only a tar shard can be written as one.")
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
        elif self.format == "tar":
            others = ["rows", "columns"]
        elif isinstance(self.source, Keyed) and self._has_own_writer:  # A key can't be there twice.
            default, others = "list" if self.source.is_bare else RESULTS, ["list", "columns"]
        if self.options.layout not in (None, *others):
            advice = f"Give --layout {others[0]}, or write a table" if others else "Leave it out"
            raise ValueError(f"--layout {self.options.layout} doesn't apply to {self.format} output here. {advice}.")
        return self.options.layout or default

    def check(self, row: Row) -> None:
        """Raise if writing this row would lose some of it."""
        if self._first_part:
            self._first_part.check(row)
        elif isinstance(self.source, Shard) and self._has_own_writer:
            self.source.check(row, self.layout)
        elif self.format != "txt":
            self.layout.check_row(row)

    def write(self, rows: Iterable[Reworded], target: Path | None, observe: Observer) -> None:
        """`rows` are all the source's, in order. `observe` sees each with the results that the format can hold."""
        source, kept = self.source, self._kept(rows, observe)
        if isinstance(source, Delimited) and any(map(str.strip, source.title)) and self.format != source.format:
            above = f"what is above line {len(source.title) + 1}"
            warnings.warn(f"{source.name}: {above} is left out, as a title.", stacklevel=2)
        if isinstance(source, Parts) and self.is_folder:
            assert target is not None
            self._mirror(source, rows, target, observe)
        elif isinstance(source, Annotated) and self._is_annotated:
            source.write(kept, target)
        elif isinstance(source, Keyed | WrappedList | Shard) and self._has_own_writer:
            source.write(kept, target, self.layout)
        elif isinstance(source, PairedLines) and self.format == "txt" and target:
            write_paired(source, kept, target, self.layout)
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
        number = 0
        for row, found in rows:
            self.check(row)
            if self.layout.provenance and row.skipped != BLANK:
                row.number = number = number + 1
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
        if not chosen:
            return name
        packed, bare = codec_suffix(name), name.with_suffix("") if codec_suffix(name) else name
        return bare.with_suffix("" if chosen == "datasets" else f".{chosen}{packed}")

    def _mirror(self, source: Parts, rows: Iterable[Reworded], target: Path, observe: Observer) -> None:
        def place(name: Path) -> Path:
            if (target / name).exists():
                raise ValueError(f"Two files of {source.name} would both be written as {name}.")
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            return target / name

        for path in source.others:
            if path.name != "dataset_infos.json":  # An older card, with the old sizes and columns.
                copy_file(path, target / path.relative_to(source.root))
        groups = groupby(rows, lambda pair: pair[0].part)
        part, group = next(groups, (None, []))
        for index, path in enumerate(source.paths):
            # A file with no rows has no group.
            its_rows: Iterable[Reworded] = group if part == index else []
            writer = None if source.fault(path) else self._part(source, path)
            is_text = writer and writer.format == writer.source.format == "txt" and path not in source.companions
            if writer is None or (is_text and _is_held_out(source, path)):
                copy_file(path, place(path.relative_to(source.root)))
                for row, found in its_rows:
                    observe(row, found)
            else:
                writer.write(its_rows, place(self._mirrored_name(source, path)), observe)
            if part == index:
                part, group = next(groups, (None, []))
        if source.card and self._first_part:
            source.card.write(target, self._first_part.layout, self._first_part.source.options.columns)
        if self._first_part and self._first_part.format == "tar" and self._first_part.layout.name == "rows":
            _recount(source, target)


def _is_held_out(source: Parts, path: Path) -> bool:
    return bool(outside_splits(source.splits[path] or "train", source.options.splits))


def _settled(source: DataFile, name: Path | None, options: WriteOptions) -> WriteOptions:
    """With the layout `rows`, where no other would do."""
    need = "--provenance marks added rows" if options.provenance else ""
    if isinstance(source, Parts) and name and data_suffix(name) not in SUFFIXES and not options.format:
        held_out = {path.suffix for path in source.paths if is_metadata(path) and _is_held_out(source, path)}
        if (options.layout == "columns" and held_out - {".parquet"}) or (not options.layout and ".csv" in held_out):
            need = "load_dataset can't open an image folder in which one split has an empty column"
    if need and options.layout not in (None, "rows"):
        raise ValueError(f"{need}. Give --layout rows.")
    return replace(options, layout="rows") if need else options


def _recount(source: Parts, target: Path) -> None:
    """open_clip takes the number of each shard's samples from a file beside it."""
    for file in (target / path.relative_to(source.root) for path in source.others if path.name == "sizes.json"):
        shards = (Shard(Origin(shard), ReadOptions()) for shard in sorted(file.parent.glob("*.tar*")))
        file.write_text(json.dumps({shard.origin.path.name: sum(1 for _ in shard.rows()) for shard in shards}))
