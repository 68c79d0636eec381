"""Fields inside records and lists, as `meta.en.caption` and `annotations[].text` name them."""

from collections.abc import Mapping
from typing import Any

Path = tuple[str | int, ...]


def is_nested(column: str, names: Any) -> bool:
    """A column's own name may have a dot in it."""
    return column not in names and ("." in column or column.endswith("[]"))


def steps(column: str) -> list[str]:
    """
    >>> steps("annotations[].text")
    ['annotations', 'text']
    """
    return column.replace("[]", "").split(".")


def holders(value: Any, keys: list[str], path: Path = ()) -> list[tuple[Path, Mapping[str, Any]]]:
    """Each record that has the last of the `keys`, with the way to it. A list on the way stands for all its items."""
    if isinstance(value, list):
        return [found for index, item in enumerate(value) for found in holders(item, keys, (*path, index))]
    if not isinstance(value, Mapping) or keys[0] not in value:
        return []
    return holders(value[keys[0]], keys[1:], (*path, keys[0])) if keys[1:] else [(path, value)]


def updated(value: Any, path: Path, changes: Mapping[str, Any]) -> Any:
    """A copy, with `changes` made to the record at `path`."""
    if not path:
        return {**value, **changes}
    copy = value.copy()
    copy[path[0]] = updated(value[path[0]], path[1:], changes)
    return copy
