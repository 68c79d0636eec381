"""Where an input's bytes come from, a file or a pipe, and its lines as text."""

import codecs
import hashlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from processors.datafiles.compression import Unpacked, codec_suffix

BYTE_ORDER_MARK = "\ufeff"
HEAD_LINES = 100
HEAD_CHARACTERS = 2_000_000
# A line may hold a photo as Base64.
MAX_LINE_CHARACTERS = 50_000_000


class NotText(ValueError):
    """The file is not in the encoding that it was read with."""


@dataclass(frozen=True)
class TextStyle:
    encoding: str = "utf-8"
    newline: str = "\n"
    byte_order_mark: bool = False


class Origin:
    """A file, which can be read any number of times. A compressed one is read unpacked."""

    def __init__(self, path: Path, encoding: str = "utf-8", errors: str = "strict") -> None:
        self.path, self.name, self._errors = path, str(path), errors
        self._unpacked: IO[bytes] | None = None
        try:
            "".encode(encoding)
        except LookupError as error:
            raise ValueError(f"--encoding {encoding} is not a text encoding. Try cp1252 or utf-16.") from error
        self.encoding = codecs.lookup(encoding).name.removesuffix("-sig")

    def open(self) -> IO[bytes]:
        return io.BufferedReader(Unpacked(self._stored(), self.path)) if codec_suffix(self.path) else self._stored()

    def _stored(self) -> IO[bytes]:
        return self.path.open("rb")

    def whole(self) -> Path | IO[bytes]:
        """All of it, for a reader that seeks."""
        if not codec_suffix(self.path) and self.path.is_file() and not isinstance(self, Pipe):
            return self.path
        if self._unpacked is None:
            self._unpacked = tempfile.TemporaryFile()  # noqa: SIM115
            with self.open() as file:
                shutil.copyfileobj(file, self._unpacked)
        return self._unpacked

    def digest(self) -> str:
        with self._stored() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def pieces(self) -> Iterator[str]:
        """All of its text, in pieces of a bounded size."""
        return self._decoded(HEAD_CHARACTERS)

    def lines(self, limit: int | None = MAX_LINE_CHARACTERS) -> Iterator[str]:
        """Each line with its line break, and without a byte-order mark. One over the limit is never read whole."""
        for number, line in enumerate(self._decoded(-1 if limit is None else limit + 1), 1):
            if limit is not None and len(line) > limit:
                raise ValueError(f"{self.name}, line {number}: the line is longer than {limit:,} characters.")
            if line != BYTE_ORDER_MARK:
                yield line.removeprefix(BYTE_ORDER_MARK)

    def starts(self) -> Iterator[str]:
        """The lines as far as `HEAD_CHARACTERS`, where the last is cut short."""
        left = HEAD_CHARACTERS
        for line in self._decoded(left):
            if line != BYTE_ORDER_MARK:
                yield line.removeprefix(BYTE_ORDER_MARK)[:left]
            if (left := left - len(line)) <= 0:
                return

    def head(self) -> list[str]:
        """Enough of the start to tell its format by."""
        return list(islice(self.starts(), HEAD_LINES))

    def style(self) -> TextStyle:
        first = next(self._decoded(MAX_LINE_CHARACTERS), "")
        return TextStyle(self.encoding, first[len(first.rstrip("\r\n")) :] or "\n", first.startswith(BYTE_ORDER_MARK))

    def _decoded(self, most: int) -> Iterator[str]:
        cause = f"not {self.encoding.upper()} text. Name its encoding with --encoding, such as cp1252 or utf-16."
        number = 0
        with io.TextIOWrapper(self.open(), self.encoding, self._errors, newline="") as file:
            try:
                for number, line in enumerate(iter(partial(file.readline, most), ""), 1):
                    if number == 1 and "\0" in line:
                        raise NotText(f"{self.name}: it holds NUL bytes, so it is {cause}")
                    yield line
            except UnicodeError as error:
                before = error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
                raise NotText(f"{self.name}, line {number + before + 1}: {cause}") from error


class Pipe(Origin):
    """A stream, read only as far as it is needed. What has been read is kept on disk, so it too can be read again."""

    def __init__(self, stream: Any, name: str, encoding: str = "utf-8") -> None:
        super().__init__(Path(name), encoding)
        self._stream, self._kept = stream, tempfile.TemporaryFile()  # noqa: SIM115

    def _stored(self) -> IO[bytes]:
        return io.BufferedReader(_PipeReader(self))

    def read_at(self, position: int, size: int) -> bytes:
        self._kept.seek(position)
        if not (data := self._kept.read(size)):
            self._kept.write(data := self._stream.read1(size))
        return data


class _PipeReader(io.RawIOBase):
    def __init__(self, pipe: Pipe) -> None:
        self._pipe, self._position = pipe, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pipe.read_at(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
