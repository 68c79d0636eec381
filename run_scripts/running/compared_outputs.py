"""A file of sources, and each system's outputs for it, line for line."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from processors.datafiles.drafts import check_output
from processors.text.files import parse_json_row, read_lines

# Far above any caption or its paraphrase, even one that a model has repeated until its length ran out.
MAX_TEXT_CHARACTERS = 100_000


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, required=True, metavar="FILE", help="one text a line")


def add_outputs(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--outputs",
        nargs="+",
        action="extend",
        default=[],
        required=required,
        metavar="FILE",
        help="for each system, a file with a paraphrase for each line of the sources; NAME=FILE names the system",
    )


def read_sources(path: Path) -> list[str]:
    sources = _read_texts(path, paraphrases=False)
    if not any(map(str.strip, sources)):
        raise ValueError(f"{path} has no text.")
    return sources


def name_systems(arguments: Sequence[str]) -> dict[str, str]:
    """`NAME=PLACE` gives the name. Otherwise it is the place's last part, or all of it if another ends the same."""
    given = []
    for argument in arguments:
        name, _, place = argument.partition("=")
        given.append((name, place) if name and place and not Path(argument).exists() else ("", argument))
    short = [name or (Path(place).stem if Path(place).is_file() else Path(place).name) for name, place in given]
    names = [
        name or (end if end and short.count(end) == 1 else place)
        for (name, place), end in zip(given, short, strict=True)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Two systems are named {repeated[0]}. Give each its own name, as in NAME=FILE.")
    return {name: place for name, (_, place) in zip(names, given, strict=True)}


def read_outputs(path: Path, sources: Sequence[str], sources_path: Path) -> list[str]:
    outputs = _read_texts(path, paraphrases=True)
    if len(outputs) != len(sources):
        raise ValueError(f"{sources_path} has {len(sources)} lines, but {path} has {len(outputs)}.")
    return outputs


def check_destination(path: Path | None, inputs: Sequence[str | Path]) -> None:
    """No `path` means that nothing is written, or only to standard output."""
    if path is not None:
        check_output(path, inputs)


def _read_texts(path: Path, paraphrases: bool) -> list[str]:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".json", ".parquet", ".xlsx"):
        raise ValueError(f"{path}: cannot score {suffix} files. Use plain text with a text a line, or .jsonl.")
    texts = []
    for number, line in enumerate(read_lines(path), 1):
        if suffix != ".jsonl" or line.strip():
            texts.append(_json_text(line, f"{path}, line {number}", paraphrases) if suffix == ".jsonl" else line)
            if len(texts[-1]) > MAX_TEXT_CHARACTERS:
                raise ValueError(f"{path}, line {number}: the text is longer than {MAX_TEXT_CHARACTERS:,} characters.")
    return texts


def _json_text(line: str, place: str, paraphrases: bool) -> str:
    """A row's caption or, if `paraphrases` and `vipg paraphrase` wrote the row, its first paraphrase."""
    from processors.corpora.caption_tables import CAPTION_COLUMNS, find_column

    row = parse_json_row(line, place)
    try:
        if paraphrases and "paraphrases" in row:
            text = row["paraphrases"][0]["generated_text"]
        elif paraphrases and row.get("paraphrase_1") not in (None, ""):  # Empty where the caption was left unchanged.
            text = row["paraphrase_1"]
        else:
            text = row[find_column(list(row), CAPTION_COLUMNS)]
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error
    except (LookupError, TypeError) as error:
        raise ValueError(f"{place}: paraphrases is not a list of results with a generated_text.") from error
    if not isinstance(text, str):
        raise ValueError(f"{place}: expected a text, not {text!r}.")
    return text
