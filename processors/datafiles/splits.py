"""Which split a row or a file is in, and whether that split is worked on. By default only the training ones are."""

import re
from collections.abc import Mapping, Sequence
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


def _named_in(text: str) -> set[str]:
    return {_USUAL_NAMES[word] for word in re.findall("[a-z]+", text.lower()) if word in _USUAL_NAMES}


def split_in_fields(fields: Mapping[str, Any]) -> str:
    for name in _COLUMNS + _LOOSE_COLUMNS:
        if name in fields and type(value := fields[name]) in (str, int):
            split = str(value).strip()
            if split and (name in _COLUMNS or split.lower() in _USUAL_NAMES):
                return split
    return ""


def split_in_path(path: Path) -> str:
    """Told by the outermost part that names just one, much as `datasets` does.

    >>> [split_in_path(Path(name)) for name in ("data/test-00000.parquet", "val2017/train.txt", "contest/a.csv")]
    ['test', 'val', '']
    """
    return next((named.pop() for named in map(_named_in, path.parts) if len(named) == 1), "")


def outside_splits(split: str, chosen: Sequence[str] | None) -> str:
    """Why a row of this split is left alone, if it is. `chosen` is `--splits`."""
    name = split.strip().lower()
    if not chosen:
        is_training = _named_in(name) == {"train"} or name in ("restval", "trainval")
        return "" if is_training else f"the {split} {OUTSIDE_SPLITS} (by default, the training ones)"
    wanted = {one.lower() for one in chosen}
    # RefCOCO's testA and testB are both test data, but neither is the other.
    wanted |= {_USUAL_NAMES.get(one) or one for one in wanted - {"testa", "testb"}}
    return "" if wanted & {name, _USUAL_NAMES.get(name), "all"} else f"the {split} {OUTSIDE_SPLITS}"
