"""Cuts delimited text into records, so that a stray quotation mark can't swallow the lines after it."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from processors.datafiles.origins import MAX_LINE_CHARACTERS

MAX_RECORD_LINES = 10_000
# Files with these delimiters are often written with no quoting at all.
SELDOM_QUOTED = "\t|"


class Record(NamedTuple):
    number: int  # Of its first line, from 1.
    text: str
    cells: list[str]
    unclosed: bool = False

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


def split_plainly(line: str, delimiter: str) -> list[str]:
    """The cells, if quotation marks mean nothing. A delimiter is one character, or one and a space."""
    cells = line.rstrip("\r\n").split(delimiter[0])
    return [cell.lstrip(" ") for cell in cells] if len(delimiter) > 1 else cells


def read_records(lines: Iterable[str], delimiter: str, width: int | None = None) -> Iterator[Record]:
    """`width` is the number of columns, if it is known."""
    csv.field_size_limit(2**31 - 1)
    unread, put_back = iter(lines), deque[str]()

    def next_line() -> str | None:
        return put_back.popleft() if put_back else next(unread, None)

    def continued(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        most, size = MAX_RECORD_LINES if number >= never_closed else 1, len(taken[0])
        while len(taken) < most and size < MAX_LINE_CHARACTERS and (line := next_line()) is not None:
            taken.append(line)
            size += len(line)
            yield line

    # A quotation that opens before the line `never_closed` would fail there as an earlier one did, so isn't read on.
    number = never_closed = 1
    while (line := next_line()) is not None:
        taken, unclosed = [line], False
        reader = csv.reader(continued(taken), delimiter=delimiter[0], skipinitialspace=len(delimiter) > 1, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells, unclosed = None, delimiter[0] not in SELDOM_QUOTED and line.count('"') % 2 == 1
            never_closed = max(never_closed, number + len(taken) - 1)
        if cells is None or _quotes_are_text(taken, cells, delimiter, width):
            put_back.extendleft(reversed(taken[1:]))
            taken, cells = [line], split_plainly(line, delimiter)
        yield Record(number, "".join(taken).rstrip("\r\n"), cells, unclosed)
        number += len(taken)


def _quotes_are_text(lines: list[str], cells: list[str], delimiter: str, width: int | None) -> bool:
    """Whether the lines make whole rows without their quoting, which joins rows or cells that should be apart."""
    if delimiter[0] not in SELDOM_QUOTED or '"' not in lines[0]:
        return False
    first, last = (len(split_plainly(line, delimiter)) for line in (lines[0], lines[-1]))
    joins_rows = len(lines) > 1 and 1 < first == last == (width or first)
    return joins_rows or first == width != len(cells)
