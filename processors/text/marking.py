"""Cuts a text where its marks start and end, for a page to show."""

from collections.abc import Iterable, Sequence
from itertools import groupby


def marked_pieces(text: str, spans: Iterable[Sequence[int]]) -> list[tuple[str, bool]]:
    """
    >>> marked_pieces("a red hat", [(2, 5), (3, 4)])
    [('a ', False), ('red', True), (' hat', False)]
    """
    marked = {at for start, end in spans for at in range(start, end)}
    runs = groupby(range(len(text)), marked.__contains__)
    return [("".join(map(text.__getitem__, places)), is_marked) for is_marked, places in runs]
