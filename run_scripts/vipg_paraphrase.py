"""Reword texts given as arguments, in files, or on standard input. The same command continues a stopped run."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from processors.datafiles import DataFile, Row, Texts, open_data
from processors.datafiles.drafts import check_output
from processors.datafiles.layouts import LAYOUTS
from processors.datafiles.origins import Pipe
from processors.datafiles.rows import Results, SingleFile
from processors.datafiles.splits import OUTSIDE_SPLITS
from processors.datafiles.watching import InputWatch
from processors.datafiles.writing import OUTPUT_FORMATS, WriteOptions, Writer
from run_scripts.options.command_line import output_path, positive, run_alone
from run_scripts.options.files import add_file_options, format_name, read_options
from run_scripts.options.loading import load_pipeline
from run_scripts.options.paraphrasing import add_pipeline_options, call_options
from run_scripts.running.blocks import BLOCK_ROWS, reworded_rows, row_blocks
from run_scripts.running.outcomes import Outcomes
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import Journal, resumable
from run_scripts.running.run_settings import run_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", metavar="PATH", help="a file, a folder, or a glob in quotes (default: a pipe)")
    parser.add_argument("--output", type=output_path, metavar="PATH", help="a file or a new folder (default: a pipe)")
    add_pipeline_options(parser)
    add_file_options(parser)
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
    group.add_argument("--restart", action="store_true", help="drop an unfinished run's results, and start again")
    group.add_argument(
        "--block-size",
        type=positive,
        default=BLOCK_ROWS,
        metavar="ROWS",
        help="rows that a process takes, and that are saved, at a time (default: %(default)s)",
    )


def run(options: argparse.Namespace, load: Callable[[str, str | None], Any] | None = None) -> None:
    """`load` makes the pipeline from `--model` and `--device`."""
    settings = call_options(options)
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
    writer = Writer(source, options.output, WriteOptions(options.n, options.layout, options.output_format))
    if options.output:
        _check_place(source, options.output)
        check_output(options.output, watch.files, writer.is_folder)
    with watch:
        total = _look_over(source, writer, options)
    paraphrase, outcomes = pipeline(), Outcomes()
    reword = partial(_reword, paraphrase, settings)

    def write(target: Path | None, journal: Journal | None) -> None:
        hidden = True if options.texts or (target is None and sys.stdout.isatty()) else None
        with watch, tqdm(total=total, unit=" rows", leave=False, disable=hidden) as progress:

            def observe(row: Row, found: list[Results]) -> None:
                _check_strictly(row, options)
                outcomes.add(row, found)
                progress.update()

            blocks = row_blocks(source.rows(), options.block_size)
            writer.write(reworded_rows(blocks, reword, processes, journal, watch), target, observe)

    if options.output:
        identity = run_settings(source, str(paraphrase.model.name_or_path), options)
        with resumable(options.output, identity, options.restart) as (draft, journal):
            if journal.blocks:
                print(f"Continuing an unfinished run, with {journal.blocks:,} of its blocks done.", file=sys.stderr)
            write(draft, journal)
    else:
        write(None, None)
    if not options.texts or outcomes.reworded < len(options.texts):
        print(outcomes, file=sys.stderr)
    if processes.used > 1:
        print(f"{processes.used} processes shared the work.", file=sys.stderr)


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


def _look_over(source: DataFile, writer: Writer, options: argparse.Namespace) -> int | None:
    """Find what would stop the run before any time is spent on it. Gives the number of rows, if that can be known."""
    is_stream = isinstance(source, SingleFile) and isinstance(source.origin, Pipe) and not options.output
    total, has_column, has_work, first_fault, first_skipped = 0, False, False, "", ""
    for row in islice(source.rows(), options.block_size if is_stream else None):
        _check_strictly(row, options)
        writer.check(row)
        total, has_column = total + 1, has_column or row.key is not None
        has_work = has_work or OUTSIDE_SPLITS not in row.skipped
        first_fault, first_skipped = first_fault or row.fault, first_skipped or row.skipped
    if first_fault and not has_column:
        raise ValueError(f"No row has a text. {first_fault}")
    # A stream's training rows may still be to come.
    if total and not has_work and not (is_stream and total == options.block_size):
        raise ValueError(f"{source.name} has nothing to reword, as {first_skipped}. Name it there, or give all.")
    return None if is_stream else total


def _check_strictly(row: Row, options: argparse.Namespace) -> None:
    if row.fault and options.strict:
        raise ValueError(row.fault)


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
