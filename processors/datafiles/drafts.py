"""The one way that an output is written: as a draft beside it, which takes its name only once it is whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from processors.datafiles.targets import open_bytes


def check_output(path: Path, inputs: Iterable[str | Path | None] = (), is_folder: bool = False) -> None:
    """Called before any long work, which a mistyped path would waste."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not path.exists():
        return
    if is_folder:
        if not path.is_dir() or any(path.iterdir()):
            raise FileExistsError(
                f"Cannot write the folder {path}: it already exists, and is not empty. Name a new one."
            )
        if path.samefile(Path.cwd()) or path.is_mount():
            raise OSError(f"Cannot write the folder {path}: it is in use. Name a new one inside it.")
    elif path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    for file in filter(None, inputs):
        if os.path.isfile(file) and path.samefile(file):
            raise ValueError(f"Writing {path} would overwrite the input {file}. Choose another file.")
        if os.path.isdir(file) and path.is_file() and path.resolve().is_relative_to(Path(file).resolve()):
            raise ValueError(f"Writing {path} would overwrite a file of the input {file}. Choose another file.")


@contextmanager
def whole_output(path: Path, workspace: Path | None = None) -> Iterator[Path]:
    """Where to write a file or a folder in place of `path`, which is left as it was if the block fails.

    The draft is kept in `workspace`, which must be on the same disk, or else in a hidden folder beside `path`.
    """
    if path.exists() and not path.is_file() and not path.is_dir():  # A pipe or a device, which holds nothing to lose.
        yield path
        return
    final = path.resolve()
    with (
        write_errors(path, (workspace or final.parent) / ".draft-"),
        tempfile.TemporaryDirectory(prefix=".draft-", dir=workspace or final.parent) as aside,
    ):
        yield (draft := Path(aside, path.name or final.name))
        if draft.is_file():
            sync(draft)
        elif hasattr(os, "sync"):  # Far quicker than a call for each of a million small files.
            os.sync()
        if final.exists():
            shutil.copymode(final, draft)
        if final.is_dir():
            final.rmdir()
        os.replace(draft, final)


def write_whole(path: Path, text: str, errors: str = "strict") -> None:
    with whole_output(path) as draft, open_bytes(draft) as file:
        file.write(text.encode(errors=errors))


@contextmanager
def write_errors(path: Path, drafts: Path) -> Iterator[None]:
    """Tells a failure to write by the output's name. `drafts` is how the paths of its hidden files begin."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Free some space, and run the same command again"
        elif error.errno in (errno.EFBIG, errno.EROFS) or str(error.filename).startswith(str(drafts)):
            cause = str(error.strerror).lower()
        else:
            raise
        raise OSError(f"Cannot write {path}: {cause}.") from error


def sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())
