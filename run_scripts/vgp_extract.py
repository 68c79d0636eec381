"""Group the phrases of each image's captions by the thing that they name. The same command continues a stopped run."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile, Row, Texts, open_data
from processors.datafiles.watching import InputWatch
from run_scripts.options.command_line import output_path, positive, run_alone
from run_scripts.options.extraction import add_clustering, add_model_options, load_extractor
from run_scripts.options.files import add_block_options, add_file_options, check_outputs, read_options
from run_scripts.running.blocks import BlockRunner
from run_scripts.running.cluster_files import Result, check_row, output_kind, write_results
from run_scripts.running.extractions import extract_images, extractor_work
from run_scripts.running.image_rows import ImageRows, add_image_column, gather_images
from run_scripts.running.looking_over import look_over
from run_scripts.running.processes import Processes
from run_scripts.running.resuming import resumable
from run_scripts.running.run_settings import run_settings

BLOCK_IMAGES = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("captions", nargs="*", metavar="CAPTION", help="the captions of one image, in place of --input")
    parser.add_argument("--image", type=Path, metavar="FILE", help="the photo that those captions describe")
    parser.add_argument("--input", metavar="FILE", help="JSON Lines, COCO captions, a table, or - for standard input")
    parser.add_argument("--output", type=output_path, metavar="FILE", help=".jsonl, .json, .csv, .tsv or .txt")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also draw the clusters, as a web page")
    parser.add_argument(
        "--report-images", type=positive, default=100, metavar="N", help="draw the first N (default: %(default)s)"
    )
    parser.add_argument("--threshold", type=float, help="from 0 to 1: a higher one makes smaller, surer clusters")
    add_clustering(parser)
    add_extraction_options(parser)


def add_extraction_options(parser: argparse.ArgumentParser) -> None:
    photos = parser.add_mutually_exclusive_group()
    photos.add_argument("--images", type=Path, metavar="DIR", help="the photos, if they aren't beside the input")
    photos.add_argument("--no-photos", action="store_true", help="read only the captions")
    add_image_column(parser)
    add_model_options(parser)
    parser.add_argument("--batch-size", type=positive, metavar="N", help="images scored at once")
    parser.add_argument("--strict", action="store_true", help="stop at the first bad row or photo")
    add_block_options(parser, BLOCK_IMAGES, "images")
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    if bool(options.captions) == bool(options.input):
        raise ValueError("Give either the captions of one image, or --input.")
    if options.image and options.input:
        raise ValueError("--image goes with captions. For the photos of --input, give their folder with --images.")
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so {options.report} should end in .html.")
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise ValueError(f"--threshold must be a number from 0 to 1, not {options.threshold}.")
    with Processes() as processes:
        if processes.index == 0:
            _lead(options, processes)
        else:
            processes.serve(_load(options, processes)[0])


def _load(options: argparse.Namespace, processes: Processes) -> tuple[Callable[[Any], Any], str]:
    """A process's work, and the model's name."""
    extract = load_extractor(options.model, processes.device(options.device))
    settings = {"clustering": options.clustering, "threshold": options.threshold}
    work = extractor_work(extract, options.batch_size, bool(options.report), **settings)
    return work, str(extract.model.name_or_path)


def open_images(
    options: argparse.Namespace, watch: InputWatch, *outputs: Path | None, check: Callable[[Row], None] | None = None
) -> DataFile:
    """`--input`, read through once for whatever would stop the run."""
    if options.images and not options.images.is_dir():
        raise FileNotFoundError(f"The image folder {options.images} does not exist.")
    data = open_data(options.input, read_options(options)) if options.input else Texts(options.captions)
    watch.add(data.files())
    check_outputs(options, *outputs, read=watch.files)
    with watch:
        look_over(data, options, check)
    return data


def _lead(options: argparse.Namespace, processes: Processes) -> None:
    watch, drawn = InputWatch([options.input, options.image]), list[Result]()
    kind = output_kind(options.output, ".jsonl" if options.input else ".txt")
    data = open_images(options, watch, options.output, options.report, check=partial(check_row, kind))
    if options.input:
        images = gather_images(data, options.image_column)
    else:
        images = iter([ImageRows(list(data.rows()), {"image": str(options.image)} if options.image else {})])
        options.images = Path() if options.image else None
    work, model = _load(options, processes)

    def results(runner: BlockRunner) -> Iterator[Result]:
        for result in extract_images(runner, images, options):
            if options.report and len(drawn) < options.report_images:
                drawn.append(result)
            yield result

    identity = partial(run_settings, data, model, options)
    with resumable(options.output, identity, options.restart) as (target, journal), watch:
        write_results(results(BlockRunner(work, processes, watch, journal)), kind, target)
    if options.report:
        from run_scripts.running.cluster_report import write_report

        write_report(drawn, data.name, options.report)


if __name__ == "__main__":
    sys.exit(run_alone("vgp extract", __doc__, add_arguments, run))
