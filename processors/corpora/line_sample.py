"""A seeded sample of a file's lines."""

import random
from collections.abc import Sequence


def sample_lines(lines: Sequence[str], size: int | None, seed: int = 0, after: int = 0) -> list[int]:
    """The indices, in order, of up to `size` lines with text, past the first `after`.

    With one seed, a larger sample holds every smaller one.

    >>> sample_lines(["a", "b", " ", "c"], None, after=1)
    [1, 3]
    """
    indices = [index for index in range(after, len(lines)) if lines[index].strip()]
    random.Random(seed).shuffle(indices)
    return sorted(indices[:size])
