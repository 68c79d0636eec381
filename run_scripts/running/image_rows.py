"""Gathers an input's rows into images, for the commands that extract."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from processors.datafiles import DataFile, Row
from processors.datafiles.cells import list_or_text
from processors.datafiles.fields.photos import IMAGE_COLUMNS, IMAGE_SUFFIXES, MEMBER_COLUMNS, named_column, photo_in
from processors.datafiles.messages import printable
from processors.datafiles.splits import OUTSIDE_SPLITS
from processors.text.words import comparison_key

# In order of preference: an id tells images apart more surely than a file's name does.
KEY_COLUMNS = ("image_id", *IMAGE_COLUMNS, "__key__")
PHOTO_COLUMNS = (*IMAGE_COLUMNS, *MEMBER_COLUMNS, "image_id")


@dataclass
class ImageRows:
    """The rows that describe one image. If they were `grouped` here, it has the fields that they were grouped by."""

    rows: list[Row]
    grouped: dict[str, Any] | None = None

    @property
    def fault(self) -> str:
        return next(filter(None, (row.fault for row in self.rows)), "")

    @property
    def place(self) -> str:
        return self.rows[0].place + (f" and {len(self.rows) - 1} more of its image" if len(self.rows) > 1 else "")

    @property
    def name(self) -> str:
        """The image's file name or id, or else where its rows are."""
        row = self.rows[0]
        cells = [*(self.grouped or {}).values(), row.image, *map(row.fields.get, PHOTO_COLUMNS)]
        return next((str(cell) for cell in cells if isinstance(cell, str | int) and cell != ""), row.place)

    @property
    def captions(self) -> list[str]:
        return [text for row in self.rows for text in row.texts]

    @property
    def fields(self) -> dict[str, Any]:
        if self.grouped is None:
            return dict(self.rows[0].fields)
        return self.grouped | {"captions": self.captions, "rows": [row.fields for row in self.rows]}

    def as_input(self, left_out: Collection[str] = ()) -> dict[str, Any]:
        """For the pipeline. A caption whose `comparison_key` is `left_out` is made blank."""
        captions, phrases = self.captions, self._phrases()
        for index, caption in enumerate(captions if left_out else ()):
            if comparison_key(caption) in left_out:
                captions[index] = ""
                if isinstance(phrases, list) and len(phrases) == len(captions):
                    phrases = [*phrases[:index], [], *phrases[index + 1 :]]
        return {"captions": captions, "phrases": phrases}

    def _phrases(self) -> Any:
        """Given in `phrases` or as `spans`, or else `None`. The pipeline checks them."""
        given = list(map(_phrases_of, self.rows))
        if all(each is None for each in given):
            return None
        return given[0] if len(given) == 1 else [listed for each in given for listed in each or [None]]


def add_image_column(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image-column", metavar="COLUMN", help="the image's column, if it has an unusual name")


def _chosen_rows(data: DataFile) -> Iterator[Row]:
    """Those of the other splits are only counted."""
    others = Counter[str]()
    for row in data.rows():
        if OUTSIDE_SPLITS in row.skipped:
            others[row.skipped] += 1
        else:
            yield row
    if others:
        told = "; ".join(f"{count:,} as {reason}" for reason, count in others.most_common())
        print(f"Rows left out: {printable(told)}.", file=sys.stderr)


def gather_images(data: DataFile, column: str | None) -> Iterator[ImageRows]:
    """A row with a list of captions is an image, and streams. Rows with one are grouped, and so held until the end."""
    if data.format == "txt":
        paragraphs = groupby(data.rows(), key=lambda row: bool(row.fault or "".join(row.texts).strip()))
        yield from (ImageRows(list(rows), {}) for written, rows in paragraphs if written)
        return
    held: dict[Any, ImageRows] = {}
    for number, row in enumerate(_chosen_rows(data)):
        if row.skipped and not row.fault and row.cell != []:  # Blank. An image with no captions keeps its row.
            continue
        if not row.fault and isinstance(row.cell, str):
            name = named_column(row.fields, KEY_COLUMNS, column)
            key = row.image if name is None else row.fields[name]
            if key not in (None, ""):
                key = photo_in(key) if isinstance(key, str) else key
                shown = ({"image": row.image} if row.image else {}) | ({} if name is None else {name: key})
                held.setdefault((str(key), row.image), ImageRows([], shown)).rows.append(row)
                continue
            cause = f"it has one caption, and no image to group it by. Give --image-column one of {list(row.fields)}."
            if name is None and number == 0:
                raise ValueError(f"{row.place}: {cause}")
            row = row.as_bad(cause if name is None else f"{name} is empty.")
        if held:
            held[number] = ImageRows([row])
        else:
            yield ImageRows([row])
    yield from held.values()


def photo_of(image: ImageRows, column: str | None, folder: Path | None, beside: Path) -> tuple[Any, str]:
    """A path, a file's bytes, or `None`; and the name of a photo that was looked for in vain.

    Without a `folder`, a name that groups rows may be only an id, so its absence is no fault of the row's.
    """
    row = image.rows[0]
    name = named_column(row.fields, PHOTO_COLUMNS, column)
    cell = (image.grouped or {}).get("image") or row.image or (None if name is None else row.fields[name])
    if (cell := photo_in(cell)) is None or isinstance(cell, bytes):
        return cell, ""
    paths = [root / str(cell) for root in ([folder] if folder else [beside, Path()])]
    named = Path(str(cell)).suffix.lower() in IMAGE_SUFFIXES
    if folder and not named:
        paths += [folder / f"{cell}{suffix}" for suffix in sorted(IMAGE_SUFFIXES)]
    meant = folder or (named and image.grouped is None and not row.image)
    photo = next((path for path in paths if os.path.isfile(path)), paths[0] if meant else None)
    return photo, str(cell) if photo is None and (named or row.image) else ""


def _phrases_of(row: Row) -> Any:
    cell = row.fields.get("phrases")
    cell = list_or_text(cell.strip(), any_list=True) if isinstance(cell, str) else cell
    if cell not in (None, ""):
        return [cell] if isinstance(row.cell, str) else cell
    if any(caption.spans is not None for caption in row.captions):
        return [[[span["start"], span["end"]] for span in caption.spans or ()] for caption in row.captions]
    return None
