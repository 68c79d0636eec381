"""Time extraction from raw captions, with no photos, against a spaCy pipeline that parses the same captions."""

import argparse
import json
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from processors.datafiles import open_data
from run_scripts.options.command_line import positive
from run_scripts.options.extraction import add_model_options, load_extractor
from run_scripts.options.files import add_file_options, read_options
from run_scripts.running.image_rows import add_image_column, gather_images


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", required=True, metavar="FILE", help="anything that `vgp extract` reads")
    parser.add_argument("--parser", default="en_core_web_sm", help="a spaCy pipeline (default: %(default)s)")
    parser.add_argument("--limit", type=positive, default=1000, metavar="N", help="images (default: %(default)s)")
    parser.add_argument("--repeats", type=positive, default=3, metavar="N", help="the fastest of N runs counts")
    add_image_column(parser)
    add_model_options(parser)
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    from processors.tagger import load_tagger

    gathered = gather_images(open_data(options.input, read_options(options)), options.image_column)
    images = [{"captions": image.captions} for image in islice(gathered, options.limit)]
    captions = [caption for image in images for caption in image["captions"]]
    if not captions:
        raise ValueError(f"{options.input} has no captions.")
    extract, parse = load_extractor(options.model, options.device), load_tagger(options.parser)
    jobs = {
        "extraction": lambda: extract(images),
        "parsing": lambda: list(parse.pipe(captions, disable=["ner"])),
    }
    runs = [{name: _cpu_seconds(job) for name, job in jobs.items()} for _ in range(options.repeats)]
    seconds = {f"{name}_seconds": min(run[name] for run in runs) for name in jobs}
    ratio = seconds["extraction_seconds"] / seconds["parsing_seconds"]
    print(json.dumps({"images": len(images), "captions": len(captions), **seconds, "ratio": ratio}))


def _cpu_seconds(job: Callable[[], Any]) -> float:
    """Processor time, which other programs on the machine change far less than they do the clock's."""
    start = time.process_time()
    job()
    return time.process_time() - start
