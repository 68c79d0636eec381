"""Check whether rewrites, by anyone, say what their sources say. The same command continues a stopped run."""

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from processors.datafiles import Row
from processors.datafiles.rows import BLANK, Results
from processors.datafiles.watching import InputWatch
from processors.limits import DEFAULT_THRESHOLD
from run_scripts.options.command_line import add_device, check_model_folder, output_path, positive, run_alone, share
from run_scripts.options.files import add_block_options, add_file_options, check_outputs, read_options
from run_scripts.options.loading import load_checker
from run_scripts.running.blocks import BLOCK_ROWS, BlockRunner, blocks_of
from run_scripts.running.looking_over import check_strictly, look_over
from run_scripts.running.outcomes import BadRows
from run_scripts.running.pair_rows import PairFile, open_pairs
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import resumable
from run_scripts.running.run_settings import run_settings
from run_scripts.running.verdict_files import Tally, output_format, verdict_layout, write_verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="a source and its rewrite, in place of --input")
    parser.add_argument("--input", metavar="PATH", help="a file, a folder or a glob, with a source and a rewrite a row")
    parser.add_argument("--source-column", metavar="C", help="the sources' column; --column is the rewrites'")
    parser.add_argument("--output", type=output_path, metavar="FILE", help=".jsonl, .json, .csv, .tsv or .parquet")
    parser.add_argument(
        "--threshold",
        type=share,
        default=DEFAULT_THRESHOLD,
        metavar="T",
        help="the least score that passes (default: %(default)s)",
    )
    parser.add_argument("--only-passing", action="store_true", help="write only the rows whose rewrites all pass")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page with the worst pairs")
    parser.add_argument("--model", default="default", help="a judge's folder or Hub id (default: the shipped one)")
    add_device(parser)
    parser.add_argument("--batch-size", type=positive, metavar="B", help="pairs to judge at once")
    parser.add_argument("--strict", action="store_true", help="stop at a bad row, rather than pass it through")
    add_block_options(parser, BLOCK_ROWS, "rows")
    add_file_options(parser, several_columns=True)


def run(options: argparse.Namespace) -> None:
    if len(options.texts) != (0 if options.input else 2):
        raise ValueError("Give either a source and its rewrite, or --input.")
    if options.texts and (options.output or options.report):
        raise ValueError("--output and --report go with --input.")
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so {options.report} should end in .html.")
    check_model_folder(options.model)
    if options.texts:
        print(json.dumps(_check(load_checker(options.model, options.device), options, [options.texts])[0]))
        return
    with Processes() as processes:
        if processes.index == 0:
            _lead(options, processes)
        else:
            processes.serve(partial(_check, load_checker(options.model, processes.device(options.device)), options))


def _check(check: Any, options: argparse.Namespace, pairs: list[Any]) -> Results:
    inputs = [{"text": source, "text_pair": rewrite} for source, rewrite in pairs]
    return check(inputs, threshold=options.threshold, batch_size=options.batch_size)


def _lead(options: argparse.Namespace, processes: Processes) -> None:
    watch, names = InputWatch([options.input]), set[str]()
    file = open_pairs(options.input, read_options(options), options.source_column)
    kind = output_format(file.data, options.output)
    watch.add(file.data.files())
    check_outputs(options, options.output, options.report, read=watch.files)

    def note(row: Row) -> None:
        check_strictly(file.vetted(row), options)
        names.update(row.fields)

    with watch:
        total = look_over(file.data, options, note)
    check, tally, bad = load_checker(options.model, processes.device(options.device)), Tally(), BadRows()

    def kept(runner: BlockRunner) -> Iterator[tuple[Row, Results]]:
        hidden = True if options.output is None and sys.stdout.isatty() else None
        for row, verdicts in tqdm(_verdicts(runner, file, options), None, total, False, unit=" rows", disable=hidden):
            check_strictly(row, options)
            bad.add(row)
            tally.add(row, file.pairs(row), verdicts)
            is_left_alone = row.skipped and not row.fault and row.skipped != BLANK and row.split
            if not options.only_passing or is_left_alone or (verdicts and all(one["same"] for one in verdicts)):
                yield row, verdicts

    identity = partial(run_settings, file.data, str(check.model.name_or_path), options)
    with resumable(options.output, identity, options.restart) as (target, journal), watch:
        runner = BlockRunner(partial(_check, check, options), processes, watch, journal)
        write_verdicts(file.data, kept(runner), target, kind, verdict_layout(names))
    if options.report:
        tally.write_report(file.data.name, options.report)
    print(tally, *[f"Bad rows, which were not checked: {bad.count:,}."] * bool(bad.count), file=sys.stderr)


def _verdicts(runner: BlockRunner, file: PairFile, options: argparse.Namespace) -> Iterator[tuple[Row, Results]]:
    def inputs(block: list[Row]) -> list[tuple[str, str]]:
        return [pair for row in block for pair in file.pairs(row)]

    blocks = blocks_of(map(file.vetted, file.data.rows()), options.block_size, lambda row: row.size)
    for block, verdicts in runner.run(blocks, inputs, lambda row: row.place):
        left = iter(verdicts)
        yield from ((row, list(islice(left, len(file.pairs(row))))) for row in block)


if __name__ == "__main__":
    sys.exit(run_alone("vipg check", __doc__, add_arguments, run))
