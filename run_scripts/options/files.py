"""The options that say how to read `--input`, and how a long run is written."""

import argparse
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from processors.datafiles import FORMATS, ReadOptions
from processors.datafiles.drafts import check_output
from run_scripts.options.command_line import positive

# Each option that may name a file or a folder that a command reads.
_INPUTS = """
input image data sources outputs sheets key leave_out lexicon wordnet
model verifier judge writer tokenizer forward backward bertscore_model perplexity_model same_meaning_model
"""


def add_file_options(parser: argparse.ArgumentParser, several_columns: bool = False) -> None:
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--column",
        action="append" if several_columns else "store",
        help="the text's column, if it has an unusual name: by name, by position from 1, or as meta.en.caption or "
        f"annotations[].text{' (repeatable)' if several_columns else ''}",
    )
    group.add_argument(
        "--format", type=format_name, choices=FORMATS, metavar="FORMAT", help=f"one of {', '.join(FORMATS)}"
    )
    group.add_argument("--delimiter", type=_delimiter, help="what separates a table's cells, such as ';' or tab")
    group.add_argument("--no-header", action="store_true", help="the table's first row is data")
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: %(default)s)")
    group.add_argument(
        "--splits",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B",
        help="the splits to work on, or all (default: the training ones, wherever the input has splits)",
    )


def add_block_options(parser: argparse.ArgumentParser | argparse._ArgumentGroup, size: int, unit: str) -> None:
    parser.add_argument("--restart", action="store_true", help="drop an unfinished run's results, and start again")
    parser.add_argument(
        "--block-size",
        type=positive,
        default=size,
        metavar=unit.upper(),
        help=f"{unit} that a process takes, and that are saved, at a time (default: %(default)s)",
    )


def check_outputs(
    options: argparse.Namespace, *outputs: Path | None, read: Iterable[str | Path] = (), is_folder: bool = False
) -> None:
    """That each can be written, and replaces no other, nothing that the options name, and none of the files `read`."""
    named = [getattr(options, name, None) for name in _INPUTS.split()]
    inputs = [*read, *(one for value in named for one in (value if isinstance(value, list) else [value]))]
    if getattr(options, "input", "") in (None, "-"):
        inputs.append("/dev/stdin")
    paths = list(filter(None, outputs))
    for path in paths:
        check_output(path, inputs, is_folder)
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError(f"Two outputs would both be written to {paths[-1]}. They must be different files.")


def read_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{option.name: getattr(options, option.name) for option in fields(ReadOptions)})


def format_name(text: str) -> str:
    return {"text": "txt", "dataset": "datasets"}.get(text.lower(), text.lower())


def _delimiter(text: str) -> str:
    delimiter = "\t" if text.lower() in ("tab", r"\t") else text
    if not delimiter or delimiter[1:] not in ("", " ") or delimiter[0] in '"\r\n ':
        raise argparse.ArgumentTypeError(f"must be tab, one character, or one and a space, not {text!r}")
    return delimiter
