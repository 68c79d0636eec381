"""Counts how often one caption calls a thing by one noun while another caption calls it by another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

from processors.lexicon.noun_terms import Term

# The caption that a mention is in, and its noun.
Mention = tuple[int, Term]


class NameCounts:
    """Only mentions of the same number are compared, since "a crowd" is no other word for "people"."""

    def __init__(self, clusters: Iterable[Sequence[Mention]]) -> None:
        self._beside: dict[str, Counter[str]] = defaultdict(Counter)
        self.mentions = Counter[tuple[str, str]]()  # Of the first noun, whose thing another caption gives the second.
        self.things = Counter[tuple[str, str]]()  # Named by both, in either order.
        for cluster in clusters:
            met = [
                (caption, term.text, other.text)
                for (caption, term), (its_caption, other) in permutations(set(cluster), 2)
                if caption != its_caption and term.plural == other.plural
            ]
            for _, first, second in met:
                self._beside[first][second] += 1
            self.mentions.update((first, second) for _, first, second in set(met))
            self.things.update({(first, second) for _, first, second in met})
        self._totals = {noun: others.total() for noun, others in self._beside.items()}

    def frequency(self, noun: str) -> int:
        return self._totals[noun]

    def chance(self, other: str, given: str) -> float:
        """That a second caption says `other`, of a thing that the first calls `given`."""
        return self._beside[given][other] / self._totals[given]

    def overlap(self, first: str, second: str) -> float:
        """From 0 to 1, how far the things called `first` get the same other names as those called `second`."""
        shared = self._beside[first].keys() & self._beside[second].keys()
        return sum(min(self.chance(name, first), self.chance(name, second)) for name in sorted(shared))
