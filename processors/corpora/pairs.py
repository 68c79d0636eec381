"""Sources with their rewrites, as `training_data/` stores them or as a table with a column for each.

A stored row has `rewrites`, a list of right ones, or `labels`, which maps each rewrite to `ok`, `meaning` or `grammar`.
It has its `source` whole, or the `hash` of a public one, which is then looked up in texts that the user names.
"""

import hashlib
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from datasets import Dataset

from processors.corpora.caption_data import read_caption_data, read_training_table
from processors.corpora.caption_tables import CAPTION_COLUMNS, all_captions, captions_in, check_length, find_column
from processors.datafiles.fields.exact_json import parse_object
from processors.datafiles.origins import Origin
from processors.text.words import comparison_key, sentence_spans

OK, MEANING, GRAMMAR = LABELS = ("ok", "meaning", "grammar")
REWRITE_COLUMNS = ("paraphrase", "paraphrases", "rewrite", "rewrites")
_STORED_KEYS = {"kind", "source", "hash", "rewrites", "labels"}


@dataclass(frozen=True)
class Pair:
    source: str
    rewrite: str
    label: str = OK


def source_hash(text: str) -> str:
    """Of the text's lower-cased letters and digits, so that it doesn't matter how the text was typed.

    >>> source_hash("A dog's ball.") == source_hash("a dog 's ball .")
    True
    """
    return hashlib.sha256("".join(filter(str.isalnum, text.lower())).encode()).hexdigest()[:16]


def index_sources(names: Iterable[str | Path]) -> dict[str, str]:
    """By hash, each text and each of its sentences. A name is a `.txt` file, a folder of those, or a data set."""
    index: dict[str, str] = {}
    for name in names:
        for text in _texts(Path(name)):
            spans = sentence_spans(text)
            runs = [*spans, *((first[0], second[1]) for first, second in pairwise(spans))]
            for part in (text, *(text[start:end] for start, end in runs if len(spans) > 1)):
                index.setdefault(source_hash(part), " ".join(part.split()))
    return index


def _texts(path: Path) -> list[str]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    if files and all(file.suffix.lower() == ".txt" for file in files):
        return [line.strip() for file in files for line in Origin(file).lines()]
    return [caption for split in read_caption_data(path).values() for caption in all_captions(split)]


def read_pairs(data: str | Path, sources: Mapping[str, str], column: str | None = None) -> list[Pair]:
    """Of stored rows, or of a table's training split. Data with no column of rewrites has none."""
    if files := stored_files(Path(data)):
        return read_stored_pairs(files, sources)
    table = read_training_table(data, column)
    return table_pairs(table, column) if has_rewrites(table) else []


def stored_files(path: Path, keys: Collection[str] = ("rewrites", "labels")) -> list[Path]:
    """The files of stored rows that `path` is or holds. Other data has none."""
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path] if path.suffix.lower() == ".jsonl" else []
    return [
        file for file in files if file.is_file() and (found := _first_keys(file)) & {*keys} and found <= _STORED_KEYS
    ]


def _first_keys(file: Path) -> set[str]:
    try:
        return set(next(_rows(file), ("", {}))[1])
    except ValueError:  # The reader of tables names the cause.
        return set()


def read_stored_pairs(files: Sequence[Path], sources: Mapping[str, str]) -> list[Pair]:
    pairs, missing = [], 0
    for place, row in (item for file in files for item in _rows(file)):
        rewrites, labels = row.get("rewrites", []), row.get("labels", {})
        source = row.get("source") or sources.get(str(row.get("hash")))
        is_sound = isinstance(rewrites, list) and isinstance(labels, dict) and isinstance(source, str | None)
        if not is_sound or not all(isinstance(text, str) for text in rewrites) or not {"source", "hash"} & row.keys():
            raise ValueError(f"{place}: a row has a source or a hash, and a list of rewrites or a mapping of labels.")
        if unknown := [label for label in labels.values() if label not in LABELS]:
            raise ValueError(f"{place}: a label is one of {', '.join(LABELS)}, not {unknown[0]!r}.")
        if source is None:
            missing += 1
        else:
            for text in (source, *rewrites, *labels):
                check_length(text, place)
            pairs += [Pair(source, *item) for item in (dict.fromkeys(rewrites, OK) | labels).items()]
    if missing and not pairs:
        raise ValueError("The pairs name their sources by hash. Give the texts that hold them with --sources.")
    if missing:
        warnings.warn(f"{missing:,} sources are left out, as their hashes are in no --sources.", stacklevel=2)
    return pairs


def _rows(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(Origin(file).lines(), 1):
        if line.strip():
            try:
                row = parse_object(line)
            except ValueError as error:
                raise ValueError(f"{file}, line {number}: {error}") from error
            yield f"{file}, line {number}", row


def has_rewrites(table: Dataset) -> bool:
    return any(column.strip().lower() in REWRITE_COLUMNS for column in table.column_names)


def table_pairs(table: Dataset, column: str | None = None) -> list[Pair]:
    """A cell of rewrites holds one, a list of them, or the pipeline's results."""
    sources = table[find_column(table.column_names, ("source", *CAPTION_COLUMNS), column)]
    cells = table[find_column(table.column_names, REWRITE_COLUMNS)]
    pairs = []
    for number, (source, cell) in enumerate(zip(sources, cells, strict=True), 1):
        items = cell if isinstance(cell, list) else [cell]
        rewrites = [item.get("generated_text") if isinstance(item, dict) else item for item in items]
        if len(texts := captions_in(source, f"Row {number}")) > 1:
            raise ValueError(f"Row {number} has several sources, so its rewrites could belong to any of them.")
        pairs += [Pair(text, rewrite) for text in texts for rewrite in captions_in(rewrites, f"Row {number}")]
    return [pair for pair in pairs if comparison_key(pair.source) != comparison_key(pair.rewrite)]


def split_pairs(pairs: Iterable[Pair], leave_out: Iterable[str], size: int) -> tuple[list[Pair], list[Pair]]:
    """Pairs to learn from, and those of up to `size` sources to validate on.

    A source's hash decides whether it may be held out, so one that a round validated on isn't learnt in the next.
    """
    banned = set(map(comparison_key, leave_out))
    kept = [pair for pair in dict.fromkeys(pairs) if comparison_key(pair.source) not in banned]
    hashes = sorted({source_hash(pair.source) for pair in kept})
    if len(hashes) < 2:
        raise ValueError("The data needs pairs of at least two sources: one to learn from, and one to validate on.")
    held_out = [key for key in hashes if key < "03"] or hashes[:1]  # About one in 85.
    unlearnt, validated = set(held_out[: len(hashes) - 1]), set(held_out[: min(size, len(hashes) - 1)])
    return (
        [pair for pair in kept if source_hash(pair.source) not in unlearnt],
        [pair for pair in kept if source_hash(pair.source) in validated],
    )
