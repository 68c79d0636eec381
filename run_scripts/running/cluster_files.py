"""Writes each image's clusters, in the format that the output's extension names."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from processors.datafiles import Row, json_line
from processors.datafiles.compression import data_suffix
from processors.datafiles.formats.delimited_writer import table_line
from processors.datafiles.targets import line_writer
from run_scripts.running.image_rows import ImageRows


class Result(NamedTuple):
    image: ImageRows
    clusters: list[Any]
    reason: str
    photo: Any
    attention: list[Any]


Writer = Callable[[Iterable[Result]], Iterator[str]]


def _json_lines(results: Iterable[Result]) -> Iterator[str]:
    for image, clusters, reason, *_ in results:
        told = {"clusters_reason" if "reason" in image.fields else "reason": reason} if reason else {}
        yield json_line(image.fields | {"clusters": clusters} | told)


def _json(results: Iterable[Result]) -> Iterator[str]:
    yield "["
    yield from (f"{',' if index else ' '}{line}" for index, line in enumerate(_json_lines(results)))
    yield "]"


def _text(results: Iterable[Result]) -> Iterator[str]:
    for index, result in enumerate(results):
        yield from [""] * bool(index)
        for cluster in result.clusters:
            phrases = (" ".join(phrase["text"].split()) for phrase in cluster["phrases"])
            yield f"{cluster['score']:.2f}  {' | '.join(phrases)}"


def _table(delimiter: str, results: Iterable[Result]) -> Iterator[str]:
    def line(*cells: Any) -> str:
        return table_line(cells, delimiter)

    columns = ("caption", "start", "end", "text")
    yield line("image", "cluster", "score", *columns, "reason", "box")
    for image, clusters, reason, *_ in results:
        if not clusters:
            yield line(image.name, *[""] * (2 + len(columns)), reason, "")
        for number, cluster in enumerate(clusters):
            box = cluster.get("box", "")
            for phrase in cluster["phrases"]:
                yield line(image.name, number, cluster["score"], *map(phrase.get, columns), reason, str(box))


_WRITERS: dict[str, Writer] = {
    ".jsonl": _json_lines,
    ".json": _json,
    ".csv": partial(_table, ","),
    ".tsv": partial(_table, "\t"),
    ".txt": _text,
}


def output_kind(target: Path | None, usual: str) -> str:
    if (suffix := (target and data_suffix(target)) or usual) not in _WRITERS:
        raise ValueError(f"Cannot write {target}. An output ends in {', '.join(_WRITERS)}.")
    return suffix


def check_row(kind: str, row: Row) -> None:
    """JSON has each row whole. One with a single caption is kept apart, under `rows`."""
    if kind.startswith(".json") and (row.fault or not isinstance(row.cell, str)):
        for name in filter(row.fields.__contains__, ("clusters", "clusters_reason")):
            raise ValueError(f"{row.place} already has {name}, which would be lost. Rename it.")


def write_results(results: Iterable[Result], kind: str, target: Path | None) -> None:
    with line_writer(target) as write:
        for line in _WRITERS[kind](results):
            write(line)
