"""Where the shipped checkpoints are, and the checks that every checkpoint gets before it opens."""

import os
from pathlib import Path

FORMAT_VERSION = 1

PAPER_CHECKPOINT = str(Path(__file__).parent / "checkpoints" / "paper")
DEFAULT_CHECKPOINT = PAPER_CHECKPOINT
SHIPPED_CHECKPOINTS = {"default": DEFAULT_CHECKPOINT, "paper": PAPER_CHECKPOINT}


def check_format_version(version: object) -> None:
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"This checkpoint is corrupt: its format_version is {version!r}.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This checkpoint has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade the vipg package."
        )


def check_folder(name: str | os.PathLike[str], required_file: str, subfolder: str = "") -> None:
    """Name a missing folder as one. Left alone, the library calls it a malformed Hub id."""
    path = Path(name)
    if path.is_dir():
        if not (path / subfolder / required_file).is_file():
            raise FileNotFoundError(f"{path / subfolder} is not a whole checkpoint: {required_file} is missing.")
    elif path.exists():
        raise NotADirectoryError(f"{name} is a file. Give the checkpoint's folder.")
    elif isinstance(name, os.PathLike) or path.is_absolute() or name.startswith((".", "~")) or len(path.parts) > 2:
        raise FileNotFoundError(f"The checkpoint folder {name} does not exist.")
