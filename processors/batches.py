"""Batches that need no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence


def like_lengths(rows: Sequence[Sequence[int]], size: int) -> Iterator[list[int]]:
    """Batches of the rows' numbers. None needs padding, which would make a row's last digits depend on its batch."""
    by_length = defaultdict(list)
    for number, row in enumerate(rows):
        by_length[len(row)].append(number)
    for _, numbers in sorted(by_length.items(), reverse=True):
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))
