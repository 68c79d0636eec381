"""Group the phrases of each image's captions by the thing that they name."""

import argparse
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import tee
from pathlib import Path
from typing import Any

from processors.datafiles import Texts, open_data
from processors.datafiles.drafts import check_output
from processors.datafiles.messages import printable
from processors.datafiles.watching import InputWatch
from run_scripts.options.command_line import output_path, positive, run_alone
from run_scripts.options.extraction import add_clustering, add_model_options, is_first_process, load_extractor
from run_scripts.options.files import add_file_options, read_options
from run_scripts.running.cluster_files import Result, choose_writer, write_results
from run_scripts.running.image_rows import ImageRows, add_image_column, gather_images, photo_of

WARNINGS_SHOWN = 10
PHOTO_ADVICE = "Give the photos' folder with --images, or give --no-photos."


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
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    if bool(options.captions) == bool(options.input):
        raise ValueError("Give either the captions of one image, or --input.")
    if options.image and options.input:
        raise ValueError("--image goes with captions. For the photos of --input, give their folder with --images.")
    if not is_first_process():
        return
    watch = InputWatch([options.input, options.image])
    data = open_data(options.input, read_options(options)) if options.input else Texts(options.captions)
    watch.add(data.files())
    writer = choose_writer(options.output, ".jsonl" if options.input else ".txt")
    for target in filter(None, (options.output, options.report)):
        check_output(target, watch.files)
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so {options.report} should end in .html.")
    if options.input:
        images = gather_images(data, options.image_column)
    else:
        images = iter([ImageRows(list(data.rows()), {"image": str(options.image)} if options.image else {})])
        options.images = Path() if options.image else None
    extract, drawn = load_extractor(options.model, options.device), list[Result]()
    settings = {"clustering": options.clustering, "threshold": options.threshold}

    def results() -> Iterator[Result]:
        for result in watch.over(extract_images(extract, images, options, **settings)):
            if options.report and len(drawn) < options.report_images:
                drawn.append(result)
            yield result

    write_results(results(), writer, options.output)
    if options.report:
        from run_scripts.running.cluster_report import write_report

        write_report(drawn, data.name, options.report)


def extract_images(
    extract: Any,
    images: Iterator[ImageRows],
    options: argparse.Namespace,
    left_out: Collection[str] = (),
    **settings: Any,
) -> Iterator[Result]:
    """A bad row passes through with a reason, and one with a bad photo is read without it. All are counted."""
    if options.images and not options.images.is_dir():
        raise FileNotFoundError(f"The image folder {options.images} does not exist.")
    source = Path(options.input or "")
    beside = source if source.is_dir() else source.parent
    ahead, behind = tee(
        (image, (None, "") if options.no_photos else photo_of(image, options.image_column, options.images, beside))
        for image in images
    )
    inputs = (image.as_input(left_out) | {"image": photo} for image, (photo, _) in ahead)
    extractions = extract.extractions(inputs, options.batch_size, **settings)
    counts, warned, first_missed = Counter[str](), set(), ""
    for (image, (photo, missed)), found in zip(behind, extractions, strict=True):
        reason = image.fault or (f"{image.place}: {found.fault}" if found.fault else "")
        if reason and options.strict:
            raise ValueError(reason)
        if missed and not reason and extract.model.config.takes_image:
            if options.strict:
                raise FileNotFoundError(f"{image.place}: the photo {missed} was not found. {PHOTO_ADVICE}")
            counts["missed"], first_missed = counts["missed"] + 1, first_missed or missed
        counts.update(images=1, clusters=len(found.clusters), faults=bool(reason))
        if reason and counts["faults"] <= WARNINGS_SHOWN:
            print(f"warning: {printable(reason)}", file=sys.stderr)
        if found.warning and found.warning not in warned:
            warned.add(found.warning)
            print(f"warning: {printable(image.place)}: {found.warning}", file=sys.stderr)
        yield Result(image, found.clusters, reason, None if found.fault else photo, found.attention)
    if options.input:
        faults = f" With a bad row or photo: {counts['faults']:,}." if counts["faults"] else ""
        print(f"Images: {counts['images']:,}. Clusters: {counts['clusters']:,}.{faults}", file=sys.stderr)
    if first_missed:
        which = f"{counts['missed']:,}, such as {printable(first_missed)}"
        print(f"Photos not found, so that only their captions were read: {which}. {PHOTO_ADVICE}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(run_alone("vgp extract", __doc__, add_arguments, run))
