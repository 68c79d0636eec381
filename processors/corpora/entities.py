"""Flickr30k Entities, in its published layout."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from processors.corpora.caption_tables import check_length
from processors.datafiles.fields.photos import IMAGE_SUFFIXES
from processors.datafiles.formats.entities_folder import unmarked
from processors.datafiles.origins import Origin
from processors.datafiles.rows import Caption
from processors.text.words import as_typed

SPLIT_FILES = {"train": "train.txt", "validation": "val.txt", "test": "test.txt"}
NO_CHAIN = "0"


def is_entities_folder(path: Path) -> bool:
    return (path / "Sentences").is_dir()


def photos_by_id(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted(folder.rglob("*")) if file.suffix.lower() in IMAGE_SUFFIXES}


def image_ids(folder: Path, split: str) -> list[str]:
    return [line.strip() for line in Origin(folder / SPLIT_FILES[split]).lines() if line.strip()]


def read_entities(folder: Path, split: str) -> dict[str, list[str]]:
    """The captions of each image in a split, as typed text, by image id."""
    return {
        image_id: [as_typed(text) for text, _ in _sentences(folder, image_id)] for image_id in image_ids(folder, split)
    }


def read_annotations(folder: Path, image_id: str) -> dict[str, list[Any]]:
    """An image's `captions` as typed text, and for each one its `phrases`, and their `chains`, `types` and `boxes`.

    A chain is an id or `None`, and a type reads `people` or `people/other`. A box is in fractions of the photo's sides.
    """
    boxes = _read_boxes(folder / "Annotations" / f"{image_id}.xml")
    row: dict[str, list[Any]] = {"captions": [], "phrases": [], "chains": [], "types": [], "boxes": []}
    for text, spans in _sentences(folder, image_id):
        caption, marked = as_typed(text), spans or []
        # Typing changes only the spaces, so a phrase is found again by counting the other characters.
        places = [index for index, character in enumerate(caption) if not character.isspace()]
        counts = [[len("".join(text[: span[end]].split())) for end in ("start", "end")] for span in marked]
        labels = [span["label"].removeprefix("/EN#") for span in marked]
        ids = [label.partition("/")[0] for label in labels]
        row["captions"].append(caption)
        row["phrases"].append([[places[before], places[through - 1] + 1] for before, through in counts])
        row["chains"].append([None if i == NO_CHAIN else i for i in ids])
        row["types"].append([label.partition("/")[2] for label in labels])
        row["boxes"].append([[] if i == NO_CHAIN else boxes[i] for i in ids])
    return row


def _sentences(folder: Path, image_id: str) -> list[Caption]:
    lines = enumerate(Origin(file := folder / "Sentences" / f"{image_id}.txt").lines(), 1)
    return [unmarked(check_length(line.strip(), f"{file}, line {number}")) for number, line in lines if line.strip()]


def _read_boxes(file: Path) -> dict[str | None, list[list[float]]]:
    boxes = defaultdict(list)
    try:
        root = ElementTree.parse(file).getroot()
        sides = [float(root.findtext(f"size/{side}", "")) for side in ("width", "height")] * 2
        for item in root.iter("object"):
            if (box := item.find("bndbox")) is not None:
                corners = [float(box.findtext(corner, "")) for corner in ("xmin", "ymin", "xmax", "ymax")]
                for name in item.iter("name"):
                    boxes[name.text].append([corner / side for corner, side in zip(corners, sides, strict=True)])
    except (ElementTree.ParseError, ValueError, ZeroDivisionError) as error:
        raise ValueError(f"{file} is not an Entities annotation, with a size and boxes: {error}") from error
    return boxes
