"""Puts images through the extractor a block at a time, and counts what was wrong with them."""

import argparse
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from processors.datafiles.messages import printable
from run_scripts.running.blocks import BlockRunner, blocks_of
from run_scripts.running.cluster_files import Result
from run_scripts.running.image_rows import ImageRows, photo_of

WARNINGS_SHOWN = 10
PHOTO_ADVICE = "Give the photos' folder with --images, or give --no-photos."


def extractor_work(extract: Any, batch_size: int | None, draws: bool = False, **settings: Any) -> Callable[[Any], Any]:
    """What a process does with a block. Only if it `draws` does it give back where the model looked."""

    def work(inputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        opened = (one | {"image": io.BytesIO(one["image"])} if type(one["image"]) is bytes else one for one in inputs)
        return [
            {
                "clusters": found.clusters,
                "fault": str(found.fault or ""),
                "warning": found.warning,
                "attention": [grid.tolist() for grid in found.attention] if draws else [],
                "takes_image": extract.model.config.takes_image,
            }
            for found in extract.extractions(opened, batch_size, **settings)
        ]

    return work


def extract_images(
    runner: BlockRunner, images: Iterator[ImageRows], options: argparse.Namespace, left_out: Collection[str] = ()
) -> Iterator[Result]:
    """A bad row passes through with a reason, and one with a bad photo is read without it. All are counted."""
    source = Path(options.input or "")
    beside = source if source.is_dir() else source.parent

    def with_photo(image: ImageRows) -> tuple[ImageRows, Any, str]:
        if options.no_photos:
            return image, None, ""
        return image, *photo_of(image, options.image_column, options.images, beside)

    def inputs(block: list[tuple[ImageRows, Any, str]]) -> list[dict[str, Any]]:
        return [image.as_input(left_out) | {"image": photo, "stamp": _stamp(photo)} for image, photo, _ in block]

    blocks = blocks_of(map(with_photo, images), options.block_size, lambda item: sum(row.size for row in item[0].rows))
    done = runner.run(blocks, inputs, lambda item: item[0].place)
    counts, warned, first_missed = Counter[str](), set(), ""
    for (image, photo, missed), found in (pair for block in done for pair in zip(*block, strict=True)):
        reason = image.fault or (f"{image.place}: {found['fault']}" if found["fault"] else "")
        if reason and options.strict:
            raise ValueError(reason)
        if missed and not reason and found["takes_image"]:
            if options.strict:
                raise FileNotFoundError(f"{image.place}: the photo {missed} was not found. {PHOTO_ADVICE}")
            counts["missed"], first_missed = counts["missed"] + 1, first_missed or missed
        counts.update(images=1, clusters=len(found["clusters"]), faults=bool(reason))
        if reason and counts["faults"] <= WARNINGS_SHOWN:
            print(f"warning: {printable(reason)}", file=sys.stderr)
        if found["warning"] and found["warning"] not in warned:
            warned.add(found["warning"])
            print(f"warning: {printable(image.place)}: {found['warning']}", file=sys.stderr)
        yield Result(image, found["clusters"], reason, None if found["fault"] else photo, found["attention"])
    if options.input:
        faults = f" With a bad row or photo: {counts['faults']:,}." if counts["faults"] else ""
        print(f"Images: {counts['images']:,}. Clusters: {counts['clusters']:,}.{faults}", file=sys.stderr)
    if first_missed:
        which = f"{counts['missed']:,}, such as {printable(first_missed)}"
        print(f"Photos not found, so that only their captions were read: {which}. {PHOTO_ADVICE}", file=sys.stderr)


def _stamp(photo: Any) -> list[int] | None:
    """So that a stopped run isn't continued with other photos."""
    if not isinstance(photo, Path) or not os.path.isfile(photo):
        return None
    return [(found := photo.stat()).st_size, found.st_mtime_ns]
