"""How much of one text's wording another repeats."""

import math
from functools import lru_cache

from processors.text.words import split_words


@lru_cache(maxsize=4096)
def _runs(text: str) -> list[set[tuple[str, ...]]]:
    words = split_words(text.lower())
    return [set(zip(*(words[at:] for at in range(length)), strict=False)) for length in range(1, 5)]


def text_overlap(text: str, source: str) -> float:
    """A smoothed sentence BLEU, from 0 to 1. Over a data set its mean is close to Self-BLEU.

    >>> text_overlap("A dog runs.", "a dog runs."), round(text_overlap("On sand, a dog runs", "A dog runs on sand"), 2)
    (1.0, 0.4)
    """
    pairs = zip(_runs(text), _runs(source), strict=True)
    return math.pow(math.prod((len(ours & theirs) + 0.5) / (len(ours) + 0.5) for ours, theirs in pairs), 1 / 4)
