"""Inputs of several files: shards, a Hub repository, captions beside images, and a saved `DatasetDict`."""

import glob
import json
import os
import re
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from processors.datafiles.compression import data_suffix
from processors.datafiles.fields.photos import IMAGE_SUFFIXES
from processors.datafiles.formats.cards import Card
from processors.datafiles.formats.lines import PairedLines, TextLines
from processors.datafiles.origins import NotText, Origin
from processors.datafiles.rows import DataFile, ReadOptions, Row
from processors.datafiles.splits import is_training, split_in_path

CAPTION_SUFFIXES = (".txt", ".caption")
# What a repository has beside its data.
_NOTES = re.compile(
    r"(?:config|dataset_infos?|sizes|\d+_stats)\.json|(?:licen[sc]e|readme|notice|requirements)\.txt", re.IGNORECASE
)
_MEDIA = re.compile(r"https?://\S+|.*\.(?:jpe?g|png|webp|gif|bmp|tiff?|avif|mp4|webm|mov|avi|mkv|wav|mp3|flac)", re.I)
# A folder with more text files than this has one for each item, and not one for each column.
_MAX_PAIRED_FILES = 20

Opener = Callable[[Path, ReadOptions], DataFile]


@dataclass
class Parts(DataFile):
    """Files, or a data set's splits, read one after another. A mirror of `root` has the `others` as they are."""

    name: str
    root: Path
    paths: list[Path]
    opener: Opener
    options: ReadOptions = field()
    splits: dict[Path, str]
    others: list[Path] = field(default_factory=list)
    images: dict[Path, Path] = field(default_factory=dict)
    companions: dict[Path, list[Path]] = field(default_factory=dict)
    card: Card | None = None
    format = "folder"

    def __post_init__(self) -> None:
        self._faults: dict[Path, str] = {}
        if any(self.splits.values()):  # Among files that have a split, the others are for training.
            self.splits = {path: split or "train" for path, split in self.splits.items()}

    def open_part(self, path: Path) -> DataFile:
        """With the rows of every split."""
        options = replace(self.options, splits=["all"])
        if companions := self.companions.get(path):
            is_shared = list(self.companions.values()).count(companions) > 1
            return PairedLines(Origin(path, options.encoding), options, companions, is_shared)
        return self.opener(path, options)

    def fault(self, path: Path) -> str:
        """Why a text file can't be decoded. It then counts as one bad row."""
        if path not in self._faults:
            self._faults[path] = ""
            try:
                if path.is_file() and not {self.options.format, data_suffix(path)[1:]} & {"parquet", "tar"}:
                    deque(Origin(path, self.options.encoding).pieces(), 0)
            except NotText as error:
                self._faults[path] = str(error) if data_suffix(path) else ""
        return self._faults[path]

    def rows(self) -> Iterator[Row]:
        is_lone = len(set(self.splits.values())) == 1
        for index, path in enumerate(self.paths):
            fault, split = self.fault(path), self.splits.get(path, "")
            odd = Row(str(path), {"text": None}, fault=fault, skipped="it is not text")
            for row in [odd] if fault else self.open_part(path).rows():
                row.part = index
                if path in self.images:
                    row.image = self.images[path].relative_to(self.root).as_posix()
                elif is_metadata(path) and isinstance(name := row.fields.get("file_name"), str) and name.strip():
                    row.image = (path.parent.relative_to(self.root) / name.strip()).as_posix()
                # A split column divides the training files, or those of the only split.
                if split and not (row.split and (is_lone or is_training(split))):
                    row.split = split
                yield row.within(self.options.splits)

    def origins(self) -> Iterator[Origin]:
        for path in self.paths:
            is_plain = path.is_file() and path not in self.companions
            yield from [Origin(path)] if is_plain else self.open_part(path).origins()


def files_under(folder: Path) -> list[Path]:
    """Hidden files, such as a Mac's `._dog.txt` or an unfinished output, are no part of a data set."""
    names = glob.iglob("**", root_dir=folder, recursive=True)
    return sorted(path for name in names if (path := folder / name).is_file())


def copy_file(file: Path, to: Path) -> None:
    """A copy, since editing a link would change the input."""
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, to)


def is_pattern(name: str) -> bool:
    return glob.has_magic(name) or bool(re.search(r"\{[^{}]*(?:\.\.|,)[^{}]*\}", name))


def open_glob(pattern: str, options: ReadOptions, opener: Opener) -> Parts:
    """Shards may also be named as WebDataset does, by `{000..099}.tar`."""
    from braceexpand import braceexpand

    found = set()
    for one in braceexpand(os.path.expanduser(pattern), escape=False):
        if not (files := [path for name in glob.iglob(one, recursive=True) if (path := Path(name)).is_file()]):
            raise FileNotFoundError(f"No file matches {one}.")
        found.update(files)
    root = Path(*takewhile(lambda part: not is_pattern(part), Path(pattern).expanduser().parts))
    # A pattern such as test-*.csv has chosen its split. Beside a photo, train.txt is about what the photo shows.
    is_chosen = split_in_path(Path(pattern).expanduser(), root) and not options.splits
    paths, companions = _paired(sorted(found), options)
    names = {path: path.parent if _has_photo(path) else path for path in paths}
    splits = {path: "" if is_chosen else split_in_path(name, root) for path, name in names.items()}
    return Parts(pattern, root, paths, opener, options, splits, companions=companions)


def _has_photo(file: Path) -> bool:
    if file.suffix.lower() not in CAPTION_SUFFIXES or not split_in_path(Path(file.name)):
        return False
    return any(file.with_suffix(suffix).is_file() for suffix in ("", *IMAGE_SUFFIXES))


def _paired(paths: list[Path], options: ReadOptions) -> tuple[list[Path], dict[Path, list[Path]]]:
    """Sets apart the lists of videos, ids or labels that go line for line with a file of sentences beside them."""
    by_folder, companions = defaultdict(list), {}
    for path in paths:
        if data_suffix(path) == ".txt" and options.format in (None, "txt"):
            by_folder[path.parent].append(path)
    for files in (files for files in by_folder.values() if 1 < len(files) <= _MAX_PAIRED_FILES):
        shapes = {file: _shape(Origin(file, options.encoding, errors="replace")) for file in files}
        for file, (count, is_list) in shapes.items():
            if not is_list and (lists := [other for other in files if shapes[other] == (count, True)]):
                companions[file] = lists
    listed = {file for files in companions.values() for file in files}
    return [path for path in paths if path not in listed], companions


def _shape(origin: Origin) -> tuple[int, bool]:
    """How many lines it has, and whether they are names rather than sentences."""
    try:
        head = [line.strip() for line in origin.head() if line.strip()]
        is_list = bool(head) and all(len(line.split()) == 1 or _MEDIA.fullmatch(line) for line in head)
        return sum(1 for _ in origin.lines()), is_list
    except NotText:
        return -1, False


def open_folder(folder: Path, options: ReadOptions, suffixes: Container[str], opener: Opener) -> Parts:
    """The captions beside its images, if it has any; or else its data files, if they are all of one kind."""
    files, card = files_under(folder), Card(folder)
    photos = {
        stem: file for file in files if file.suffix.lower() in IMAGE_SUFFIXES for stem in (file.with_suffix(""), file)
    }
    images = {
        file: photos[file.with_suffix("")]
        for file in files
        if file.suffix.lower() in CAPTION_SUFFIXES and file.with_suffix("") in photos
    }
    if images:
        paths, companions, opener = list(images), dict[Path, list[Path]](), _open_text
    else:
        paths, companions = _paired(_data_files(folder, files, suffixes, card), options)
    splits = {path: card.splits.get(path) or split_in_path(path.parent if images else path, folder) for path in paths}
    read = {*paths, *(file for listed in companions.values() for file in listed)}
    others = [file for file in files if file not in read]
    return Parts(str(folder), folder, paths, opener, options, splits, others, images, companions, card)


def _open_text(path: Path, options: ReadOptions) -> DataFile:
    return TextLines(Origin(path, options.encoding), options)


def _data_files(folder: Path, files: list[Path], suffixes: Container[str], card: Card) -> list[Path]:
    """An image folder's metadata, or shards, are its data whatever else it has."""
    found = [file for file in files if data_suffix(file) in suffixes and not _NOTES.fullmatch(file.name)]
    found = [file for file in found if file in card.splits] or found
    found = [file for file in found if is_metadata(file)] or [f for f in found if data_suffix(f) == ".tar"] or found
    kinds = sorted(set(map(data_suffix, found)))
    if not kinds:
        raise ValueError(f"{folder} has no caption files, and is not a saved data set or a Flickr30k Entities folder.")
    if len(kinds) > 1 and not card.splits:
        raise ValueError(f"{folder} has {' and '.join(kinds)} files. Choose with a glob: '{folder}/*{kinds[-1]}'.")
    return found


def is_metadata(path: Path) -> bool:
    return path.name in ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def open_dataset_dict(folder: Path, options: ReadOptions) -> Parts:
    from processors.datafiles.formats.arrow_files import SavedDataset

    index = folder / "dataset_dict.json"
    try:
        splits = {folder / split: split for split in json.loads(index.read_bytes())["splits"]}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{index} does not list the data set's splits.") from error
    return Parts(str(folder), folder, list(splits), SavedDataset, options, splits, [index])
