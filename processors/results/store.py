"""The one store of results, which lets a second run, or a resumed one, compute only what is new."""

import json
import sqlite3
from collections.abc import Callable, Hashable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, TypeVar

from processors.results.digests import digest

Item = TypeVar("Item", bound=Hashable)


class ResultStore:
    """A `key` is all that a result depends on, besides the release. Both it and the result are JSON values.

    Each result is saved whole, as soon as it is known. With no `file`, they last only as long as the `with` block.
    """

    def __init__(self, file: Path | None) -> None:
        self._file, self._release = file, version("vipg")

    def __enter__(self) -> Self:
        try:
            self._database = sqlite3.connect(self._file or ":memory:", isolation_level=None, timeout=60)
        except sqlite3.Error as error:
            raise OSError(f"Cannot keep results in {self._file}: {error}.") from error
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)")
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def find(self, key: Any) -> Any:
        """The result, or `None`."""
        rows = self._run("SELECT result FROM results WHERE key = ?", digest([self._release, key]))
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: Any, result: Any) -> None:
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?)", digest([self._release, key]), json.dumps(result))

    def get(self, key: Any, compute: Callable[[], Any]) -> Any:
        if (result := self.find(key)) is None:
            self.put(key, result := compute())
        return result

    def get_each(
        self, key: Any, items: Iterable[Item], compute: Callable[[list[Item]], Iterable[tuple[Item, Any]]]
    ) -> dict[Item, Any]:
        """A result for each item. `compute` is given those that have none yet, and isn't called if all have."""
        results = {item: self.find([key, item]) for item in dict.fromkeys(items)}
        missing = [item for item, result in results.items() if result is None]
        for item, result in compute(missing) if missing else ():
            results[item] = result
            self.put([key, item], result)
        return results

    def _run(self, statement: str, *values: str) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise OSError(f"Cannot keep results in {self._file}: {error}.") from error
