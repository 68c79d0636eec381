"""Writes each image's clusters, in the format that the output's extension names."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from processors.datafiles import json_line
from processors.datafiles.cells import never_a_formula
from processors.datafiles.drafts import whole_output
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
        yield json_line(image.fields | {"clusters": clusters} | ({"reason": reason} if reason else {}))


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
        escaped = [never_a_formula(cell) if isinstance(cell, str) else cell for cell in cells]
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerow(escaped)
        return text.getvalue().removesuffix("\r\n")

    columns = ("caption", "start", "end", "text")
    yield line("image", "cluster", "score", *columns, "reason")
    for image, clusters, reason, *_ in results:
        if not clusters:
            yield line(image.name, *[""] * (2 + len(columns)), reason)
        for number, cluster in enumerate(clusters):
            for phrase in cluster["phrases"]:
                yield line(image.name, number, cluster["score"], *map(phrase.get, columns), reason)


_WRITERS: dict[str, Writer] = {
    ".jsonl": _json_lines,
    ".json": _json,
    ".csv": partial(_table, ","),
    ".tsv": partial(_table, "\t"),
    ".txt": _text,
}


def choose_writer(target: Path | None, usual: str) -> Writer:
    suffix = target.suffix.lower() if target and target.suffix else usual
    if suffix not in _WRITERS:
        raise ValueError(f"Cannot write {target}. An output ends in {', '.join(_WRITERS)}.")
    return _WRITERS[suffix]


def write_results(results: Iterable[Result], writer: Writer, target: Path | None) -> None:
    with whole_output(target) if target else nullcontext() as draft, line_writer(draft) as write:
        for line in writer(results):
            write(line)
