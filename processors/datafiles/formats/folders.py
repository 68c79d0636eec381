"""Inputs of several files: a glob of shards, captions beside images, and a saved `DatasetDict`."""

import glob
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from processors.datafiles.origins import Origin
from processors.datafiles.rows import DataFile, ReadOptions, Row
from processors.datafiles.splits import outside_splits, split_in_path
from processors.text.files import read_text

IMAGE_SUFFIXES = frozenset((".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"))


@dataclass
class Parts(DataFile):
    """Files, or a data set's splits, read one after another. A mirror of `root` has the `others` as they are."""

    name: str
    root: Path
    paths: list[Path]
    open_part: Callable[[Path], DataFile]
    others: list[Path] = field(default_factory=list)
    images: dict[Path, Path] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)
    format = "folder"

    def rows(self) -> Iterator[Row]:
        for index, path in enumerate(self.paths):
            for row in self.open_part(path).rows():
                row.part = index
                if path in self.images:
                    row.image = self.images[path].relative_to(self.root).as_posix()
                yield row.as_skipped(self.skipped[path]) if self.skipped.get(path) else row

    def origins(self) -> Iterator[Origin]:
        for path in self.paths:
            yield from [Origin(path)] if path.is_file() else self.open_part(path).origins()


def files_under(folder: Path) -> list[Path]:
    """Hidden files, such as a Mac's `._dog.txt` or an unfinished output, are no part of a data set."""
    names = glob.iglob("**", root_dir=folder, recursive=True)
    return sorted(path for name in names if (path := folder / name).is_file())


def copy_file(file: Path, to: Path) -> None:
    """A copy, since editing a link would change the input."""
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, to)


def _skipped(names: dict[Path, Path], options: ReadOptions) -> dict[Path, str]:
    """Why each file is left alone, by the split in its name. Among files that have one, the others are `train`."""
    splits = {path: split_in_path(name) for path, name in names.items()}
    if not any(splits.values()):
        return {}
    return {path: outside_splits(split or "train", options.splits) for path, split in splits.items()}


def open_glob(pattern: str, options: ReadOptions, open_file: Callable[[Path], DataFile]) -> Parts:
    paths = sorted(
        path for name in glob.iglob(os.path.expanduser(pattern), recursive=True) if (path := Path(name)).is_file()
    )
    if not paths:
        raise FileNotFoundError(f"No file matches {pattern}.")
    root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(pattern).expanduser().parts))
    # A pattern such as test-*.csv has chosen its split. Beside a photo, train.txt is about what the photo shows.
    is_chosen = split_in_path(Path(pattern).expanduser().relative_to(root)) and not options.splits
    names = {path: (path.parent if _has_photo(path) else path).relative_to(root) for path in paths}
    return Parts(pattern, root, paths, open_file, skipped={} if is_chosen else _skipped(names, options))


def _has_photo(file: Path) -> bool:
    if file.suffix.lower() != ".txt" or not split_in_path(Path(file.name)):
        return False
    return any(file.with_suffix(suffix).is_file() for suffix in ("", *IMAGE_SUFFIXES))


def open_folder(
    folder: Path,
    options: ReadOptions,
    suffixes: Iterable[str],
    open_file: Callable[[Path], DataFile],
    open_text: Callable[[Path], DataFile],
) -> Parts:
    """The captions beside its images, if it has any; or else its data files, if they are all of one kind."""
    files = files_under(folder)
    photos = {
        stem: file for file in files if file.suffix.lower() in IMAGE_SUFFIXES for stem in (file.with_suffix(""), file)
    }
    images = {
        file: photos[file.with_suffix("")]
        for file in files
        if file.suffix.lower() == ".txt" and file.with_suffix("") in photos
    }
    if images:
        skipped = _skipped({file: file.parent.relative_to(folder) for file in images}, options)
        return Parts(
            str(folder), folder, list(images), open_text, [f for f in files if f not in images], images, skipped
        )
    kinds = sorted({file.suffix.lower() for file in files}.intersection(suffixes))
    if not kinds:
        raise ValueError(f"{folder} has no caption files, and is not a saved data set or a Flickr30k Entities folder.")
    if len(kinds) > 1:
        raise ValueError(f"{folder} has {' and '.join(kinds)} files. Choose with a glob: '{folder}/*{kinds[-1]}'.")
    paths, others = ([file for file in files if (file.suffix.lower() in kinds) == data] for data in (True, False))
    skipped = _skipped({file: file.relative_to(folder) for file in paths}, options)
    return Parts(str(folder), folder, paths, open_file, others, {}, skipped)


def open_dataset_dict(folder: Path, options: ReadOptions) -> Parts:
    from processors.datafiles.formats.arrow_files import SavedDataset

    index = folder / "dataset_dict.json"
    try:
        splits = json.loads(read_text(index))["splits"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{index} does not list the data set's splits.") from error
    skipped = {folder / split: outside_splits(split, options.splits) for split in splits}
    return Parts(str(folder), folder, list(skipped), lambda path: SavedDataset(path, options), [index], {}, skipped)
