"""How far raters agree. A unit is the list of answers that one item got to one question."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, permutations


def exact_agreement(units: Sequence[Sequence[str]]) -> float | None:
    """The percentage of pairs of answers to one item that are the same."""
    same = [first == second for unit in units for first, second in combinations(unit, 2)]
    return 100 * sum(same) / len(same) if same else None


def krippendorff_alpha(units: Sequence[Sequence[str]], order: Sequence[str] | None = None) -> float | None:
    """1 is full agreement, and 0 is chance. Ordinal if the answers have an `order`, and otherwise nominal.

    `None` where it has no value: no item has two answers, or all answers are the same.
    """
    paired = [unit for unit in units if len(unit) > 1]
    counts = Counter(answer for unit in paired for answer in unit)
    # The ordinal distance is that between the answers' mean ranks.
    ranks, below = {}, 0
    for answer in order or ():
        ranks[answer], below = below + counts[answer] / 2, below + counts[answer]

    def distance(first: str, second: str) -> float:
        return (ranks[first] - ranks[second]) ** 2 if order else first != second

    observed = sum(distance(*pair) / (len(unit) - 1) for unit in paired for pair in permutations(unit, 2))
    expected = sum(counts[first] * counts[second] * distance(first, second) for first in counts for second in counts)
    return 1 - observed * (counts.total() - 1) / expected if expected else None
