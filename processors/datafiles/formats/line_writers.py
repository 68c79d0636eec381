"""Writes plain text, JSON Lines and a JSON list of rows."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, pairwise
from pathlib import Path

from processors.datafiles.fields.exact_json import json_line, with_keys
from processors.datafiles.formats.lines import JsonLines, PairedLines, Texts
from processors.datafiles.layouts import Layout
from processors.datafiles.origins import TextStyle
from processors.datafiles.rows import DataFile, Reworded, SingleFile, changed
from processors.datafiles.targets import line_writer


def write_text(source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
    groups = _groups(rows, layout)
    first = list(islice(groups, 2))
    # With several results for each of several texts, a blank line ends each text's group.
    end = [""] if layout.count > 1 and len(first) > 1 and layout.name != "rows" else []
    keeps_breaks = isinstance(source, Texts) and target is None
    with line_writer(target, _style(source, target, as_utf8=False)) as write:
        for group in chain(first, groups):
            for text in group + end:
                write(text if keeps_breaks else _one_line(text))


def write_paired(source: PairedLines, rows: Iterable[Reworded], target: Path, layout: Layout) -> None:
    """A companion's line is repeated for each text, so that the files still go line for line."""
    with ExitStack() as stack:
        targets = [target, *(target.with_name(one.path.name) for one in source.companions)]
        pairs = zip(targets, source.origins(), strict=True)
        writers = [stack.enter_context(line_writer(path, origin.style())) for path, origin in pairs]
        for row, found in rows:
            for text in chain.from_iterable(_groups([(row, found)], layout)):
                for write, line in zip(writers, [_one_line(text), *row.original], strict=True):
                    write(line)


def _one_line(text: str) -> str:
    return text.replace("\r", "").replace("\n", " ")


def write_json_lines(source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
    with line_writer(target, _style(source, target, as_utf8=True)) as write:
        for line in _json_lines(source, rows, layout):
            write(line)


def write_json_list(source: DataFile, rows: Iterable[Reworded], target: Path | None, layout: Layout) -> None:
    with line_writer(target) as write:
        write("[")
        for line, following in pairwise(chain(_json_lines(None, rows, layout), [""])):
            write(f"{line}," if following else line)
        write("]")


def _style(source: DataFile, target: Path | None, as_utf8: bool) -> TextStyle:
    if target is None or not isinstance(source, SingleFile) or source.format not in ("txt", "jsonl"):
        return TextStyle()
    style = source.origin.style()
    return TextStyle("utf-8" if as_utf8 else style.encoding, style.newline)


def _groups(rows: Iterable[Reworded], layout: Layout) -> Iterator[list[str]]:
    for row, found in rows:
        if not found:
            cells = row.cell if row.cell and isinstance(row.cell, list) else [row.cell]
            yield from ([cell if isinstance(cell, str) else ""] for cell in cells)
        for text, results in zip(row.texts, found, strict=True):
            if layout.name == "rows":
                yield [text, *(result["generated_text"] for result in changed(results))]
            else:
                yield [result["generated_text"] for result in results]


def _json_lines(source: DataFile | None, rows: Iterable[Reworded], layout: Layout) -> Iterator[str]:
    """A line that only gains keys is not written anew, so that even its numbers keep their spelling."""
    for row, found in rows:
        line = row.original if isinstance(source, JsonLines) else None
        for changes in layout.changes(row, found):
            if line and not changes:
                yield line
            elif line and row.key is not None and changes.keys().isdisjoint(row.fields):
                yield with_keys(line.rstrip(), changes)
            else:
                yield json_line({**row.fields, **changes})
