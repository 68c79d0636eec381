"""Lowers the judge's confidence in the moves whose faults it misses most."""

import math
from collections.abc import Sequence
from itertools import pairwise

from processors.conservation.alignment import Alignment
from processors.conservation.tokens import ING_FORM, Token

# What each move takes off the log-odds of `ok`, by a logistic regression on model-labelled validation outputs.
RELATIVE_CLAUSE, OF_PHRASE, ING_VERB, MOVED_PHRASE, TURNED_PAIR = 1.1, 0.35, 0.4, 0.35, 0.55


def discounted(score: float, alignment: Alignment) -> float:
    before, after = _counts(alignment.source), _counts(alignment.output)
    clauses, phrases, verbs = (max(new - old, 0) for old, new in zip(before, after, strict=True))
    matches = (match for at, match in sorted(alignment.backward.items()) if at == match.output.start)
    order = [match.source.start for match in matches if alignment.output[match.output.start].is_content]
    steps_back = [first - second for first, second in pairwise(order) if second < first]
    doubt = RELATIVE_CLAUSE * clauses + OF_PHRASE * phrases + ING_VERB * bool(verbs)
    doubt += MOVED_PHRASE * len(steps_back) + TURNED_PAIR * steps_back.count(1)
    return round(score / (score + (1 - score) * math.exp(doubt)), 3)


def _counts(tokens: Sequence[Token]) -> tuple[int, int, int]:
    return (
        sum(token.text in ("that", "who", "which") for token in tokens),
        sum(token.text in ("of", "made") for token in tokens),
        sum(token.form == ING_FORM for token in tokens),
    )
