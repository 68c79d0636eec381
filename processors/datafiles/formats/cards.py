"""A Hub repository's card: the YAML at the top of its README.md, which may say which files make which split."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from processors.datafiles.layouts import Layout
from processors.datafiles.origins import Origin
from processors.datafiles.splits import is_training, split_in_path

_FRONT = re.compile(r"\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)", re.DOTALL)
_SIZES = ("splits", "download_size", "dataset_size", "download_checksums", "size_in_bytes")


class Card:
    """`splits` is by file. The `secondary` files belong only to configurations other than the default one."""

    def __init__(self, folder: Path) -> None:
        self.path, self.splits, self.secondary = folder / "README.md", dict[Path, str](), set[Path]()
        self._text = "".join(Origin(self.path, errors="replace").lines()) if self.path.is_file() else ""
        self._front = _FRONT.match(self._text)
        try:
            self.data = (yaml.safe_load(self._front[1]) if self._front else None) or {}
            configs = sorted(self.data.get("configs") or [], key=_is_default, reverse=True)
            for index, config in enumerate(configs):
                for file, split in _files(folder / config.get("data_dir", ""), config.get("data_files", "**/*")):
                    if index and file not in self.splits:
                        self.secondary.add(file)
                    if is_training(self.splits.get(file, "train")):  # What any configuration holds out is held out.
                        self.splits[file] = split if "data_files" in config else split_in_path(file, folder) or split
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, NotImplementedError) as error:
            raise ValueError(f"{self.path}: cannot read the configs and data_files at its top ({error}).") from error

    def write(self, folder: Path, layout: Layout, keys: list[str]) -> None:
        """Without the old sizes, which `load_dataset` would insist on. `keys` are the columns that were reworded."""
        if self._front and (info := self.data.get("dataset_info")):
            new = [_updated(one, layout, keys) for one in (info if isinstance(info, list) else [info])]
            data = self.data | {"dataset_info": new if isinstance(info, list) else new[0]}
            front = yaml.safe_dump(json.loads(json.dumps(data, default=str)), sort_keys=False, allow_unicode=True)
            (folder / self.path.name).write_bytes(f"---\n{front}---\n{self._text[self._front.end() :]}".encode())


def _is_default(config: dict[str, Any]) -> bool:
    return bool(config.get("default")) or config.get("config_name") == "default"


def _files(folder: Path, listed: Any) -> Iterator[tuple[Path, str]]:
    for entry in listed if isinstance(listed, list) else [listed]:
        split, patterns = (str(entry["split"]), entry["path"]) if isinstance(entry, dict) else ("train", entry)
        for pattern in patterns if isinstance(patterns, list) else [patterns]:
            yield from ((file, split) for file in folder.glob(re.sub(r"\*\*$", "**/*", pattern)))


def _updated(info: dict[str, Any], layout: Layout, keys: list[str]) -> dict[str, Any]:
    """Where the new columns' types aren't plain to see, the features are left for `datasets` to find."""
    features = {feature["name"]: feature for feature in info.get("features") or []}
    info = {name: value for name, value in info.items() if name not in (*_SIZES, "features")}
    if layout.name == "rows":
        added = [{"name": name, "dtype": "int64"} for name in layout.added_columns(has_spans=False)]
    elif layout.name == "columns" and len(keys) == 1 and keys[0] in features:
        names = layout.added_columns("spans" in features)
        added = [features["spans" if name.endswith("_spans") else keys[0]] | {"name": name} for name in names]
    else:
        return info
    return info | {"features": [*features.values(), *added]} if features else info
