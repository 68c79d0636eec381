"""The options that say which captions a command learns from."""

import argparse
from pathlib import Path
from typing import Any

from processors.datafiles.origins import Origin
from run_scripts.options.command_line import data_name


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=data_name,
        required=True,
        help="anything that `vipg paraphrase` reads, or a Hub data set",
    )
    parser.add_argument("--column", help="the captions' column, if it has an unusual name")
    parser.add_argument(
        "--leave-out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="sentences never to learn from or validate on, one a line (repeatable)",
    )
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="where to save the result")


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sources",
        action="append",
        default=[],
        metavar="DATA",
        help="holds the sources that pairs name by hash: a .txt file, a folder of them or a data set (repeatable)",
    )


def read_data(options: argparse.Namespace, images: Path | None = None) -> Any:
    import datasets

    from processors.corpora.caption_data import read_caption_data

    datasets.disable_progress_bars()
    return read_caption_data(options.data, images, options.column)


def left_out_sentences(options: argparse.Namespace) -> list[str]:
    return [line.rstrip("\r\n") for file in options.leave_out for line in Origin(file).lines()]
