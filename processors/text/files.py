"""UTF-8 text files, with errors that name the file."""

import re
from pathlib import Path


def _decode(data: bytes, name: str | Path) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise ValueError(f"{name}: not UTF-8 text, as it holds NUL bytes. Save it as UTF-8.")
    return text


def read_text(path: str | Path) -> str:
    return _decode(Path(path).read_bytes(), path)


def read_lines(path: str | Path) -> list[str]:
    """Every line, blank ones included. Unlike `splitlines`, only a line break ends one."""
    lines = re.split(r"\r\n?|\n", read_text(path))
    return lines if lines[-1] else lines[:-1]
