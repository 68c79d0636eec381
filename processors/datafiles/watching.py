"""Stops a run whose input files change under it, so that no output is made from two versions of them."""

import os
import stat
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

# A folder may have a million files, so all but the first few are looked at again only at the end.
OFTEN_WATCHED = 8

Item = TypeVar("Item")


def file_stamp(path: str | Path) -> tuple[int, ...] | None:
    """Changes whenever a regular file is written or replaced, even by a tool that puts its old time back."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    is_file = stat.S_ISREG(found.st_mode)
    return (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns) if is_file else None


class InputWatch:
    """Leaving a `with` block checks every file. A change is then told in place of any other error that it caused."""

    def __init__(self, paths: Iterable[str | Path | None]) -> None:
        self.files: dict[str, tuple[int, ...]] = {}
        self.add(paths)

    def add(self, paths: Iterable[str | Path | None]) -> None:
        for path in filter(None, paths):
            if stamp := file_stamp(path):
                self.files.setdefault(str(path), stamp)

    def check(self, count: int | None = OFTEN_WATCHED) -> None:
        for path, stamp in islice(self.files.items(), count):
            if file_stamp(path) != stamp:
                raise ValueError(f"{path} changed during the run. Run it again once nothing is writing to that file.")

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, each given only if the files are still as they were."""
        with self:
            for item in items:
                self.check()
                yield item

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None or issubclass(kind, Exception):
            self.check(None)
