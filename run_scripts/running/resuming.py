"""The saved results that let a stopped run go on.

Beside `out.csv` is the folder `.out.csv.partial`, with what the run was started with, a line of results for each
block done, and the output so far. Going on writes the output afresh from those results, so it suits any format.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from processors.datafiles.drafts import sync, whole_output, write_errors
from processors.datafiles.messages import printable, shortened


class Journal:
    def __init__(self, path: Path) -> None:
        self._path, self.blocks = path, 0
        with path.open("a+b") as file:
            file.seek(end := 0)
            for line in file:
                if not _is_whole(line):
                    break
                self.blocks, end = self.blocks + 1, end + len(line)
            file.truncate(end)

    def saved(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            yield from map(json.loads, islice(file, self.blocks))

    def add(self, blocks: list[Any]) -> None:
        with self._path.open("a", encoding="ascii") as file:
            file.writelines(f"{json.dumps(block)}\n" for block in blocks)
            file.flush()
            os.fsync(file.fileno())
        self.blocks += len(blocks)


def _is_whole(line: bytes) -> bool:
    """A kill, a full disk or a power cut may leave part of a line."""
    try:
        json.loads(line)
    except ValueError:
        return False
    return line.endswith(b"\n")


@contextmanager
def resumable(
    output: Path | None, settings: Callable[[], Mapping[str, Any]], restart: bool
) -> Iterator[tuple[Path | None, Journal | None]]:
    """Where to write in place of `output`, and the journal. `settings` gives, by name, all that the results depend on.

    A run to standard output, a pipe or a device saves nothing.
    """
    if output is None or (output.exists() and not output.is_file() and not output.is_dir()):
        yield output, None
        return
    final = output.resolve()
    folder = final.with_name(f".{final.name}.partial")
    drafts, results = folder / "draft", folder / "results.jsonl"
    try:
        with write_errors(output, folder):
            folder.mkdir(exist_ok=True)
            with FileLock(folder / "lock", timeout=0):
                try:
                    if restart:
                        results.unlink(missing_ok=True)
                    journal = Journal(results)
                    _settle(folder / "settings.json", settings(), output, is_new=not journal.blocks)
                    if journal.blocks:
                        done = f"with {journal.blocks:,} of its blocks done"
                        print(f"Continuing an unfinished run, {done}.", file=sys.stderr)
                    shutil.rmtree(drafts, ignore_errors=True)
                    drafts.mkdir()
                    with whole_output(output, drafts) as draft:
                        yield draft, journal
                    results.unlink()
                finally:
                    has_results = results.exists() and results.stat().st_size > 0
                    shutil.rmtree(drafts if has_results else folder, ignore_errors=True)
    except KeyboardInterrupt:
        if results.exists():
            print(f"Stopped. The same command goes on from what is saved in {printable(folder)}.", file=sys.stderr)
        raise
    except Timeout as error:
        raise OSError(f"Another run is writing {output}.") from error


def _settle(path: Path, settings: Mapping[str, Any], output: Path, is_new: bool) -> None:
    if is_new:
        path.write_text(json.dumps(settings), encoding="ascii")
        sync(path)
        return
    advice = "or give --restart to drop its results and start again"
    try:
        saved, now = json.loads(path.read_bytes()), json.loads(json.dumps(settings))
    except (OSError, ValueError) as error:
        raise ValueError(f"The unfinished run for {output} is damaged. Restore {path}, {advice}.") from error
    if different := [name for name in saved | now if saved.get(name) != now.get(name)]:
        told = [f"{name} ({_change(name, saved.get(name), now.get(name))})" for name in different]
        raise ValueError(
            f"Cannot go on with the unfinished run for {output}, as it differs in {', '.join(told)}. "
            f"Run it as it was, {advice}."
        )


def _change(name: str, old: Any, new: Any) -> str:
    old, new = ("not given" if value is None else shortened(json.dumps(value), 100) for value in (old, new))
    return f"was {old}, is now {new}" if name.startswith("-") else "changed"
