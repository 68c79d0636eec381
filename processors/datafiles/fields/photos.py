"""Which of a row's fields names or holds its photo."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

IMAGE_SUFFIXES = frozenset((".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"))
IMAGE_COLUMNS = ("image", "file_name", "filename", "filepath", "image_path", "image_name")
# As a shard's sample names its members.
MEMBER_COLUMNS = tuple(sorted(suffix[1:] for suffix in IMAGE_SUFFIXES))


def named_column(fields: Mapping[str, Any], usual: Sequence[str], chosen: str | None = None) -> str | None:
    """The one `chosen` by name or position, or else the first of the `usual` that is there, in any letter case."""
    names = {name.strip().lower(): name for name in fields}
    if chosen and chosen.isdecimal() and chosen not in names and 0 < int(chosen) <= len(fields):
        return list(fields)[int(chosen) - 1]
    return next((names[name] for name in ([chosen.strip().lower()] if chosen else usual) if name in names), None)


def photo_in(cell: Any) -> Any:
    """A photo's bytes or its name, or else `None`. Flickr's own files number a photo's rows.

    >>> photo_in(" 12.jpg#0"), photo_in({"bytes": None, "path": "a.png"}), photo_in("")
    ('12.jpg', 'a.png', None)
    """
    if isinstance(cell, Mapping):
        cell = cell.get("bytes") or cell.get("path")
    return re.sub(r"(\.\w+)#\d+$", r"\1", cell.strip()) or None if isinstance(cell, str) else cell
