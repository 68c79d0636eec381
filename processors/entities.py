"""Flickr30k Entities, in its published layout."""

import re
from pathlib import Path

from processors.text_files import read_lines
from processors.words import as_typed

SPLIT_FILES = {"train": "train.txt", "validation": "val.txt", "test": "test.txt"}

_PHRASE = re.compile(r"\[/EN#\S+ ([^\]]*)\]")


def is_entities_folder(path: Path) -> bool:
    return (path / "Sentences").is_dir()


def read_entities(folder: Path, split: str) -> dict[str, list[str]]:
    """The captions of each image in a split, as typed text, by image id."""
    ids = [line.strip() for line in read_lines(folder / SPLIT_FILES[split]) if line.strip()]
    return {
        image_id: [
            as_typed(_PHRASE.sub(r"\1", line))
            for line in read_lines(folder / "Sentences" / f"{image_id}.txt")
            if line.strip()
        ]
        for image_id in ids
    }
