"""Habits that show only across a data set: a stock opening, or one word that is nearly always swapped for another."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from processors.text.inflection import verb_lemma
from processors.text.words import split_words

# A word has to come in this many sources for its share to mean anything.
LEAST_CHANCES = 50
_GRAMMAR = frozenset({"is", "are", "an", ",", "."})


def commonest_opening(sources: Sequence[str], outputs: Sequence[str]) -> tuple[str, float]:
    """The first word that most outputs have and their sources lack, and its percentage of all outputs."""
    pairs = (
        (split_words(source.lower()), split_words(output.lower()))
        for source, output in zip(sources, outputs, strict=True)
    )
    openings = Counter(output[0] for source, output in pairs if output and output[0] not in source)
    word, count = (openings.most_common(1) or [("", 0)])[0]
    return word, 100 * count / len(outputs)


def _stems(text: str) -> set[str]:
    words = set(split_words(text.lower())) - _GRAMMAR
    return {verb_lemma(word, "VBG") or verb_lemma(word, "VBZ") or word for word in words}


def commonest_swap(sources: Sequence[str], outputs: Sequence[str], least: int = LEAST_CHANCES) -> tuple[str, float]:
    """The word that is most often lost while one other comes in, as a percentage of the sources that have it.

    Another form of the same verb is no swap.
    """
    chances: Counter[str] = Counter()
    swaps: Counter[tuple[str, str]] = Counter()
    for source, output in zip(map(_stems, sources), map(_stems, outputs), strict=True):
        chances.update(source)
        swaps.update(product(source - output, output - source))
    shares = [
        (100 * count / chances[old], f"{old} to {new}") for (old, new), count in swaps.items() if chances[old] >= least
    ]
    share, swap = max(shares, default=(0.0, ""))
    return swap, share
