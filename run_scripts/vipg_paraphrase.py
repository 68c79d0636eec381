"""Reword texts given as arguments, in files, or on standard input. The same command continues a stopped run."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from processors.datafiles import DataFile, Row, Texts, open_data
from processors.datafiles.layouts import LAYOUTS
from processors.datafiles.rows import Results, SingleFile
from processors.datafiles.watching import InputWatch
from processors.datafiles.writing import OUTPUT_FORMATS, WriteOptions, Writer
from run_scripts.options.command_line import check_model_folder, output_path, run_alone
from run_scripts.options.files import add_block_options, add_file_options, check_outputs, format_name, read_options
from run_scripts.options.loading import load_pipeline
from run_scripts.options.paraphrasing import add_pipeline_options, call_options
from run_scripts.running.blocks import BLOCK_ROWS, BlockRunner, reworded_rows
from run_scripts.running.looking_over import check_strictly, look_over
from run_scripts.running.outcomes import Outcomes
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import resumable
from run_scripts.running.run_settings import run_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", metavar="PATH", help="a file, a folder, or a glob in quotes (default: a pipe)")
    parser.add_argument("--output", type=output_path, metavar="PATH", help="a file or a new folder (default: a pipe)")
    add_pipeline_options(parser)
    add_file_options(parser, several_columns=True)
    group = parser.add_argument_group("writing the output")
    group.add_argument("--layout", choices=LAYOUTS, help="add columns (the default for tables), rows, or to a list")
    group.add_argument(
        "--output-format",
        type=format_name,
        choices=OUTPUT_FORMATS,
        metavar="FORMAT",
        help=f"one of {', '.join(OUTPUT_FORMATS)} (default: by the output's extension, or else the input's)",
    )
    group.add_argument("--strict", action="store_true", help="stop at a bad row, rather than pass it through")
    group.add_argument(
        "--provenance", action="store_true", help="add rows, each with its source_row (from 1) and paraphrase_rank"
    )
    add_block_options(group, BLOCK_ROWS, "rows")


def run(options: argparse.Namespace, load: Callable[[str, str | None], Any] | None = None) -> None:
    """`load` makes the pipeline from `--model` and `--device`."""
    settings = call_options(options)
    check_model_folder(options.model)
    with Processes() as processes:

        def pipeline() -> Any:
            return (load or load_pipeline)(options.model, processes.device(options.device))

        if processes.index == 0:
            _lead(options, processes, pipeline, settings)
        else:
            processes.serve(partial(_reword, pipeline(), settings))


def _lead(
    options: argparse.Namespace, processes: Processes, pipeline: Callable[[], Any], settings: dict[str, Any]
) -> None:
    watch = InputWatch([options.lexicon, options.input])
    source = _open_input(options)
    watch.add(source.files())
    writer = Writer(
        source, options.output, WriteOptions(options.n, options.layout, options.output_format, options.provenance)
    )
    if options.output:
        _check_place(source, options.output)
        check_outputs(options, options.output, read=watch.files, is_folder=writer.is_folder)
    with watch:
        total = look_over(source, options, writer.check)
    paraphrase, outcomes = pipeline(), Outcomes()
    identity = partial(run_settings, source, str(paraphrase.model.name_or_path), options)
    hidden = True if options.texts or (options.output is None and sys.stdout.isatty()) else None
    with (
        resumable(options.output, identity, options.restart) as (target, journal),
        watch,
        tqdm(total=total, unit=" rows", leave=False, disable=hidden) as progress,
    ):

        def observe(row: Row, found: list[Results]) -> None:
            check_strictly(row, options)
            outcomes.add(row, found)
            progress.update()

        runner = BlockRunner(partial(_reword, paraphrase, settings), processes, watch, journal)
        writer.write(reworded_rows(runner, source.rows(), options.block_size), target, observe)
    if processes.used > 1:
        print(f"{processes.used} processes shared the work.", file=sys.stderr)
    if not options.texts or outcomes.reworded < len(options.texts):
        print(outcomes, file=sys.stderr)


def _open_input(options: argparse.Namespace) -> DataFile:
    if options.texts and options.input:
        raise ValueError("Give either TEXT or --input, not both. A glob of files needs quotes: --input 'shards/*.csv'.")
    if options.texts:
        return Texts(options.texts)
    if options.input is None and sys.stdin.isatty():
        raise ValueError('Give a text to reword, as in: vipg paraphrase "A dog runs on the beach."')
    return open_data("-" if options.input is None else options.input, read_options(options))


def _check_place(source: DataFile, output: Path) -> None:
    is_folder = (folder := Path(source.name)).is_dir() and not isinstance(source, Texts | SingleFile)
    if is_folder and output.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"--output must be outside the input folder, {folder}.")
    if output.exists() and not output.is_file() and not output.is_dir():
        raise OSError(f"Cannot write {output}: it is not a regular file.")


def _reword(paraphrase: Any, settings: dict[str, Any], inputs: list[Any]) -> list[Results]:
    try:
        return paraphrase(inputs, **settings) if inputs else []
    except RuntimeError as error:
        import torch

        if isinstance(error, torch.OutOfMemoryError):
            raise OSError("The device ran out of memory. Run it again with a smaller --batch-size.") from error
        raise


if __name__ == "__main__":
    sys.exit(run_alone("vipg paraphrase", __doc__, add_arguments, run))
