"""An output that takes its name only once it is whole, and the saved results that let a stopped run go on.

Beside `out.csv` is the folder `.out.csv.partial`, with what the run was started with, a line of results for each
block done, and the output so far. Going on writes the output afresh from those results, so it suits any format.
"""

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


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


def check_output(path: Path, is_folder: bool) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and is_folder and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(f"Cannot write the folder {path}: it already exists. Name a new one, or remove it.")
    if path.exists() and not is_folder and not path.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")


@contextmanager
def resumable(output: Path, settings: Mapping[str, Any], restart: bool) -> Iterator[tuple[Path, Journal]]:
    """Where to write in place of `output`, and the journal. `settings` has, by name, all that the results depend on."""
    final = output.resolve()
    folder = final.with_name(f".{final.name}.partial")
    draft, results = folder / "draft" / final.name, folder / "results.jsonl"
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            try:
                if restart:
                    results.unlink(missing_ok=True)
                journal = Journal(results)
                _settle(folder / "settings.json", settings, output, is_new=not journal.blocks)
                shutil.rmtree(draft.parent, ignore_errors=True)
                draft.parent.mkdir()
                yield draft, journal
                _publish(draft, final)
                results.unlink()
            finally:
                has_results = results.exists() and results.stat().st_size > 0
                shutil.rmtree(draft.parent if has_results else folder, ignore_errors=True)
    except KeyboardInterrupt:
        if results.exists():
            print(f"Stopped. The same command goes on from what is saved in {folder}.", file=sys.stderr)
        raise
    except Timeout as error:
        raise OSError(f"Another run is writing {output}.") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Free some space, and run the same command to go on"
        elif error.errno in (errno.EFBIG, errno.EROFS) or str(error.filename).startswith(str(folder)):
            cause = str(error.strerror).lower()
        else:
            raise
        raise OSError(f"Cannot write {output}: {cause}.") from error


def _settle(path: Path, settings: Mapping[str, Any], output: Path, is_new: bool) -> None:
    if is_new:
        path.write_text(json.dumps(settings), encoding="ascii")
        _sync(path)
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
    old, new = ("not given" if value is None else json.dumps(value) for value in (old, new))
    return f"was {old}, is now {new}" if name.startswith("-") else "changed"


def _publish(draft: Path, final: Path) -> None:
    if draft.is_dir():
        if hasattr(os, "sync"):  # Far quicker than a call for each of a million small files.
            os.sync()
        if final.exists():
            final.rmdir()
    else:
        _sync(draft)
        if final.exists():
            shutil.copymode(final, draft)
    os.replace(draft, final)


def _sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())
