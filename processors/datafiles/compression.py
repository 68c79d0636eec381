"""Compressed files, which are told by their last extension."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CODECS: dict[str, Callable[[Any, Any], Any]] = {
    # With no name or time in it, so that two runs give the same bytes.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


def codec_suffix(path: Path) -> str:
    return path.suffix if path.suffix.lower() in CODECS else ""


def data_suffix(path: Path) -> str:
    """
    >>> data_suffix(Path("a.JSONL.gz")), data_suffix(Path("a.csv"))
    ('.jsonl', '.csv')
    """
    return Path(path.name.removesuffix(codec_suffix(path))).suffix.lower()


class Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file, self._path, self._stream = file, path, CODECS[path.suffix.lower()](file, "rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise ValueError(f"{self._path}: not a whole {self._path.suffix} file ({error}).") from error

    def close(self) -> None:
        self._file.close()
        super().close()
