"""The options that say how to read `--input`."""

import argparse
from dataclasses import fields

from processors.datafiles import FORMATS, ReadOptions


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the input")
    group.add_argument("--column", help="the text's column, by name or by position from 1, if it has an unusual name")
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


def read_options(options: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{option.name: getattr(options, option.name) for option in fields(ReadOptions)})


def format_name(text: str) -> str:
    return {"text": "txt", "dataset": "datasets"}.get(text.lower(), text.lower())


def _delimiter(text: str) -> str:
    delimiter = "\t" if text.lower() in ("tab", r"\t") else text
    if not delimiter or delimiter[1:] not in ("", " ") or delimiter[0] in '"\r\n ':
        raise argparse.ArgumentTypeError(f"must be tab, one character, or one and a space, not {text!r}")
    return delimiter
