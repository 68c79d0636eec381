"""Tells an input's format, from `--format`, its extension or its first lines, and opens it."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from processors.datafiles.compression import CODECS, data_suffix
from processors.datafiles.fields.paths import holders, steps
from processors.datafiles.formats.delimited import Delimited
from processors.datafiles.formats.dialects import is_table
from processors.datafiles.formats.documents import Coco, JsonList, Karpathy, Keyed, WrappedList, objects, read_document
from processors.datafiles.formats.entities_folder import EntitiesFolder
from processors.datafiles.formats.folders import is_pattern, open_dataset_dict, open_folder, open_glob
from processors.datafiles.formats.grounding import Mdetr, Odvg
from processors.datafiles.formats.lines import JsonLines, TextLines
from processors.datafiles.formats.shards import Shard
from processors.datafiles.origins import HEAD_LINES, Origin, Pipe
from processors.datafiles.rows import OTHER_TEXT_COLUMNS, TEXT_COLUMNS, DataFile, ReadOptions

FILE_FORMATS = ("txt", "jsonl", "json", "csv", "tsv", "parquet", "tar")
FORMATS = (*FILE_FORMATS, "datasets", "coco", "karpathy", "mdetr", "odvg", "entities")
SUFFIXES = {f".{name}": name for name in FILE_FORMATS} | {
    ".caption": "txt",
    ".ndjson": "jsonl",
    ".tab": "tsv",
    ".token": "tsv",
}

# Plain text, as the ViPG paper's authors name it. A folder's files with such names are not taken for its data.
_CORPUS_SUFFIXES = (".src", ".ref", ".flickr", ".mscoco")

_DOCUMENTS: dict[str, Callable[[Origin, ReadOptions, Any], DataFile]] = {
    "coco": Coco,
    "karpathy": Karpathy,
    "mdetr": Mdetr,
}
_JSON_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_JSON_LIST_OPENING = re.compile(r'\s*\[\s*\{\s*"')


def open_data(name: str | Path, options: ReadOptions | None = None) -> DataFile:
    """`name` is a file, a folder, a glob, or "-" for standard input."""
    options, path = options or ReadOptions(), Path(name)
    if str(name) == "-":
        return _open_file(Pipe(sys.stdin.buffer, "standard input", options.encoding), options)
    if path.is_file():
        return _open_path(path, options)
    if not path.exists():
        if not is_pattern(str(name)):
            raise FileNotFoundError(f"The input {name} does not exist.")
        return open_glob(str(name), options, _open_path)
    if not path.is_dir():
        return _open_file(Pipe(path.open("rb"), str(name), options.encoding), options)
    if (path / "Sentences").is_dir() or options.format == "entities":
        return EntitiesFolder(path, options)
    if (path / "dataset_dict.json").is_file():
        return open_dataset_dict(path, options)
    if (path / "state.json").is_file() or options.format == "datasets":
        from processors.datafiles.formats.arrow_files import SavedDataset

        return SavedDataset(path, options)
    return open_folder(path, options, SUFFIXES, _open_path)


def is_hub_id(name: str) -> bool:
    is_file = data_suffix(Path(name)) in SUFFIXES or Path(name).exists()
    return bool(re.fullmatch(r"\w[\w.-]*(?:/\w[\w.-]*)?", name)) and not is_file


def _open_path(path: Path, options: ReadOptions) -> DataFile:
    return _open_file(Origin(path, options.encoding), options)


def _open_file(origin: Origin, options: ReadOptions) -> DataFile:
    match options.format or _format_of(origin, options):
        case "txt":
            return TextLines(origin, options)
        case "csv" | "tsv" as kind:
            return Delimited(origin, options, "," if kind == "csv" else "\t")
        case "jsonl":
            return _open_json_lines(origin, options)
        case "tar":
            return Shard(origin, options)
        case "odvg":
            return Odvg(origin, options)
        case "json":
            return _open_json(origin, options)
        case "parquet":
            from processors.datafiles.formats.arrow_files import Parquet

            return Parquet(origin, options)
        case kind if kind in _DOCUMENTS:
            return _DOCUMENTS[kind](origin, options, read_document(origin))
        case kind:
            raise ValueError(f"{origin.name} is a file, but --format {kind} is for a folder.")


def _format_of(origin: Origin, options: ReadOptions) -> str:
    if (suffix := data_suffix(origin.path)) in _CORPUS_SUFFIXES:
        return "txt"
    if suffix and suffix not in SUFFIXES:
        raise ValueError(
            f"{origin.name}: cannot read {suffix} files. Use {', '.join(SUFFIXES)}, "
            f"which may end in {', '.join(CODECS)}, or name the format with --format."
        )
    if SUFFIXES.get(suffix) == "jsonl" and _JSON_LIST_OPENING.match(_opening(origin)):
        return "json"
    if SUFFIXES.get(suffix, "txt") != "txt":
        return SUFFIXES[suffix]
    with origin.open() as file:
        if file.read(5) == b"PAR1\x15":
            return "parquet"
    if _JSON_OPENING.match(_opening(origin)):
        return "json"
    head = origin.head()
    try:
        return "csv" if options.delimiter or options.no_header or is_table(head, options.columns) else "txt"
    except ValueError as error:
        raise ValueError(f"{origin.name}: {error}") from error


def _opening(origin: Origin) -> str:
    return "".join(line[:100] for line in islice(filter(str.strip, origin.starts()), 3))


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _open_json(origin: Origin, options: ReadOptions) -> DataFile:
    """JSON Lines, ODVG's among them, are often published as .json."""
    try:
        first = list(islice(filter(str.strip, origin.lines()), 2))
    except ValueError:  # A line too long to be a row.
        first = ["[", "]"]
    if not first or (len(first) == 2 and first[0].lstrip()[0] == "{" and any(map(_is_object, first))):
        return _open_json_lines(origin, options)
    is_one_line = len(first) == 1
    del first  # It may be the whole file.
    document = read_document(origin)
    if isinstance(document, list):
        return JsonList(origin, options, document)
    # A column such as annotations[].text names the list of rows.
    if len(tops := {column.partition("[].")[0] for column in options.columns}) == 1 and objects(document, *tops):
        inner, [top] = [column.partition("[].")[2] for column in options.columns], tops
        if all(inner):
            options = replace(options, column=inner)
            if top != "annotations" or not any("image_id" in one for one in objects(document, top)):
                return WrappedList(origin, options, document, top)
    images = objects(document, "images")
    if any("sentences" in image for image in images):
        return Karpathy(origin, options, document)
    if isinstance(document, dict) and "annotations" in document:
        is_coco = any("caption" in annotation for annotation in objects(document, "annotations"))
        is_mdetr = not is_coco and any("caption" in image for image in images)
        return (Mdetr if is_mdetr else Coco)(origin, options, document)
    if isinstance(document, dict) and not _has_text(document, options):
        lists = [key for key in document if any(_has_text(one, options) for one in objects(document, key))]
        if len(lists) == 1:
            return WrappedList(origin, options, document, lists[0])
        entries = [value for value in document.values() if _is_entry(value, options)]
        if 2 * len(entries) > len(document) or (entries and all(isinstance(one, dict) for one in document.values())):
            return Keyed(origin, options, document)
    if is_one_line and isinstance(document, dict):
        return _open_json_lines(origin, options)
    raise ValueError(
        f"{origin.name} is not a list of rows or an object of them, nor COCO, Karpathy or MDETR JSON. "
        "If its texts have an unusual name, give --column."
    )


def _has_text(record: dict[str, Any], options: ReadOptions) -> bool:
    wanted = [column.lower() for column in options.columns] or TEXT_COLUMNS + OTHER_TEXT_COLUMNS
    is_named = any(name.lower() in wanted and not isinstance(record[name], dict) for name in record)
    return is_named or any(holders(record, steps(column)) for column in options.columns)


def _is_entry(value: Any, options: ReadOptions) -> bool:
    """Whether it is a row under its id: a record with a text, or sentences."""
    if isinstance(value, dict):
        return _has_text(value, options)
    return any(isinstance(text, str) and " " in text for text in (value if isinstance(value, list) else [value]))


def _open_json_lines(origin: Origin, options: ReadOptions) -> DataFile:
    plain = JsonLines(origin, options)
    if not options.columns and options.format != "jsonl":
        for row in islice(plain.rows(), HEAD_LINES):
            if objects(row.fields.get("grounding"), "regions") or objects(row.fields.get("detection"), "instances"):
                return Odvg(origin, options)
    return plain
