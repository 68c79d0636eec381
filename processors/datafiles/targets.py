"""Opens a file, or standard output, for an output's bytes or text."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from processors.datafiles.compression import CODECS
from processors.datafiles.origins import BYTE_ORDER_MARK, TextStyle


@contextmanager
def open_bytes(target: Path | None) -> Iterator[BinaryIO]:
    """A file is compressed if its name asks."""
    if target is None:
        yield sys.stdout.buffer
        sys.stdout.flush()
    else:
        codec = CODECS.get(target.suffix.lower())
        with target.open("wb") as file, codec(file, "wb") if codec else nullcontext(file) as packed:
            yield packed


@contextmanager
def line_writer(target: Path | None, style: TextStyle | None = None) -> Iterator[Callable[[str], None]]:
    """A function that writes a line and its line break."""
    style = style or TextStyle()
    # A lone surrogate, which JSON allows, is written as the escape that it was read from.
    encoder = codecs.getincrementalencoder(style.encoding)("backslashreplace")
    with open_bytes(target) as file:
        at_terminal = file.isatty()

        def write(line: str) -> None:
            file.write(encoder.encode(line + style.newline))
            if at_terminal:
                file.flush()

        if style.byte_order_mark:
            file.write(encoder.encode(BYTE_ORDER_MARK))
        yield write
