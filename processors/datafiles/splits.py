"""Which split a row or a file is in, and whether that split is worked on. By default only the training ones are."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

OUTSIDE_SPLITS = "split is not among --splits"

_USUAL_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "testa", "testb", "eval", "evaluation", "holdout"), "test"),
}
_COLUMNS = ("split", "Split", "SPLIT", "data_split", "split_name")
# These often mean something else, so they count only where they hold a split's usual name.
_LOOSE_COLUMNS = ("set", "subset", "partition")
_SHARD = re.compile(r"(?:.*/)?data/(\w+)-\d{5}-of-\d{5}[^/]*")


def _named_in(text: str) -> set[str]:
    return {_USUAL_NAMES[word] for word in re.findall("[a-z]+", text.lower()) if word in _USUAL_NAMES}


def split_in_fields(fields: Mapping[str, Any]) -> str:
    for name in _COLUMNS + _LOOSE_COLUMNS:
        if name in fields and type(value := fields[name]) in (str, int):
            split = str(value).strip()
            if split and (name in _COLUMNS or split.lower() in _USUAL_NAMES):
                return split
    return ""


def split_of_photo(fields: Mapping[str, Any]) -> str:
    """In an image folder's metadata, by the folder that the row's photo is in."""
    name = fields.get("file_name")
    return split_in_path(Path(name).parent) if isinstance(name, str) and not Path(name).is_absolute() else ""


def is_training(split: str) -> bool:
    return _named_in(split) == {"train"} or split.strip().lower() in ("restval", "trainval")


def split_in_path(path: Path, root: Path | None = None) -> str:
    """Told by a shard's name, or by the outermost part below `root` that names just one, much as `datasets` does.

    >>> [split_in_path(Path(name)) for name in ("data/test-00000.parquet", "val2017/train.txt", "contest/a.csv")]
    ['test', 'val', '']
    """
    path = path.relative_to(root) if root else path
    if shard := _SHARD.fullmatch(path.as_posix()):
        return shard[1]
    return next((named.pop() for named in map(_named_in, path.parts) if len(named) == 1), "")


def outside_splits(split: str, chosen: Sequence[str] | None) -> str:
    """Why a row of this split is left alone, if it is. `chosen` is `--splits`."""
    name = split.strip().lower()
    if not chosen:
        return "" if is_training(name) else f"the {split} {OUTSIDE_SPLITS} (by default, the training ones)"
    wanted = {one.lower() for one in chosen}
    # RefCOCO's testA and testB are both test data, but neither is the other.
    wanted |= {_USUAL_NAMES.get(one) or one for one in wanted - {"testa", "testb"}}
    return "" if wanted & {name, _USUAL_NAMES.get(name), "all"} else f"the {split} {OUTSIDE_SPLITS}"


def check_splits(name: str, found: Collection[str], chosen: Sequence[str] | None, has_work: bool) -> None:
    """Raise unless `--splits` can be honoured. `found` has the split of each row, which may be blank."""
    if not any(found):
        if chosen and "all" not in map(str.lower, chosen):
            raise ValueError(f"{name} has no splits, so --splits can't be honoured. Leave it out.")
        return
    splits = sorted({split or "train" for split in found})
    if missing := [one for one in chosen or () if all(outside_splits(split, [one]) for split in splits)]:
        cause = f"no {missing[0]} split" if has_work else f"nothing to read, with no {missing[0]} split"
        raise ValueError(f"{name} has {cause}. Give --splits some of {', '.join(splits)}, or all.")
    if not has_work:
        raise ValueError(
            f"{name} has nothing to read, as {outside_splits(splits[0], chosen)}. Name it there, or give all."
        )
