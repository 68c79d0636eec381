"""Takes the candidates that are nearest to the asked diversity, surest, and furthest from each other."""

from collections.abc import Sequence

import numpy as np

from modeling_vipg.rewording.jobs import Candidate
from processors.conservation.alignment import DETERMINERS
from processors.text.overlap import text_overlap

# Two results for one sentence overlap by no more than this.
MOST_OVERLAP = 0.8
# A result this much closer to its source than was asked is worth another round.
TOLERANCE = 0.08
# Among likely candidates, faults grow with this power of the judge's doubt.
DOUBT_POWER = 2 / 3
# The least score of a sentence's further results.
FURTHER_SCORE = 0.85


def asked_overlap(diversity: float) -> float:
    return float(np.interp(diversity, (0, 0.5, 1), (0.72, 0.33, 0.1)))


def trusted_score(diversity: float) -> float:
    """The search goes on until a candidate scores this much."""
    return float(np.interp(diversity, (0.5, 1), (0.98, 0.85)))


def least_score(diversity: float) -> float:
    """A sentence with no candidate that scores this much stays as it is."""
    return float(np.interp(diversity, (0.5, 1), (0.96, 0.8)))


def doubt_weight(diversity: float) -> float:
    """The overlap that the judge's whole confidence is worth. Beyond the default, certainty is traded for change."""
    return float(np.interp(diversity, (0.5, 0.75, 1), (10, 2, 0.8)))


def build(candidate: Candidate) -> tuple[object, ...]:
    """Equal for rewrites that differ only in their swaps, articles and commas."""
    alignment = candidate.rewrite.alignment
    parts: list[object] = []
    for at, token in enumerate(alignment.output):
        match = alignment.backward.get(at)
        if match and (token.is_content or match.is_swap):
            parts += [(match.source.start, token.form == "ing")] if at == match.output.start else []
        elif token.text not in DETERMINERS and token.text[0].isalnum():
            parts.append(token.text)
    return tuple(parts)


def choose(candidates: Sequence[Candidate], count: int, diversity: float, is_judged: bool) -> list[Candidate]:
    """With no judge, the writer has aimed at the diversity itself, and its own order stands."""
    asked, weight, chosen = asked_overlap(diversity), doubt_weight(diversity), list[Candidate]()
    nearest = dict.fromkeys(candidates, 0.0)

    def cost(candidate: Candidate) -> float:
        # Going further than was asked matters less than falling short.
        distance = max(candidate.overlap - asked, (asked - candidate.overlap) / 2)
        return distance + weight * (1 - candidate.score) ** DOUBT_POWER + 2 * nearest[candidate] if is_judged else 0

    while nearest and len(chosen) < count:
        chosen.append(best := min(nearest, key=cost))
        overlaps = {other: text_overlap(other.rewrite.shown, best.rewrite.shown) for other in nearest}
        nearest = {
            other: max(nearest[other], overlap)
            for other, overlap in overlaps.items()
            if other is not best and not (is_judged and (overlap > MOST_OVERLAP or build(other) == build(best)))
        }
    return chosen
