"""A file of sources, and each system's outputs for it, line for line."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from processors.datafiles import ReadOptions, Row, open_data
from processors.datafiles.compression import data_suffix
from processors.datafiles.opening import SUFFIXES
from processors.datafiles.rows import BLANK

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


def _read_texts(path: Path, paraphrases: bool) -> list[str]:
    """Such files often end in a language or a system's name, and are then plain text."""
    is_text = SUFFIXES.get(data_suffix(path), "txt") == "txt" and not path.is_dir()
    rows = open_data(path, ReadOptions(format="txt" if is_text else None, splits=["all"])).rows()
    return [_text(row, paraphrases) for row in rows if row.skipped != BLANK]


def _text(row: Row, paraphrases: bool) -> str:
    """A row's caption or, if `paraphrases` and `vipg paraphrase` wrote the row, its first paraphrase."""
    text = row.cell
    if paraphrases and "paraphrases" in row.fields:
        try:
            text = row.fields["paraphrases"][0]["generated_text"]
        except (LookupError, TypeError) as error:
            raise ValueError(f"{row.place}: paraphrases is not a list of results with a generated_text.") from error
    elif paraphrases:  # The cell is empty where the caption was left unchanged.
        text = row.fields.get("paraphrase_1") or text
    if not isinstance(text, str):
        raise ValueError(row.fault or f"{row.place}: expected a text, not {text!r}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"{row.place}: the text is longer than {MAX_TEXT_CHARACTERS:,} characters.")
    return text
