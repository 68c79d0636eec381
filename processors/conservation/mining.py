"""Finds the swaps that pairs make, as candidates for a lexicon. They need a review: a swap may be right only once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from processors.conservation.alignment import Alignment, Swaps, align
from processors.conservation.tokens import Token, tokenise

_PREPOSITIONS = ("in", "on", "at", "to", "of", "by", "with", "for", "as", "while")


@dataclass(frozen=True)
class MinedSwap:
    first: str
    second: str
    count: int
    example: tuple[str, str]


def mine_swaps(pairs: Iterable[tuple[str, str]], known: Swaps | None = None) -> list[MinedSwap]:
    """The commonest first, and none that is `known`. A phrase is empty where a word only came or went.

    >>> [(swap.first, swap.second) for swap in mine_swaps([("a kid sits next to a dog", "a child sits beside a dog")])]
    [('beside', 'next to'), ('child', 'kid')]
    """
    counts: Counter[tuple[str, ...]] = Counter()
    shown: dict[tuple[str, ...], tuple[list[str], tuple[str, str]]] = {}
    for pair in pairs:
        for sides in _replaced(align(tokenise(pair[0]), tokenise(pair[1]), known)):
            key = tuple(sorted(" ".join(min(sorted(t.bases), key=len) for t in side if t.is_content) for side in sides))
            counts[key] += 1
            if key not in shown or len(pair[0]) < len(shown[key][1][0]):
                shown[key] = sorted(" ".join(token.text for token in side) for side in sides), pair
    return [MinedSwap(shown[key][0][0], shown[key][0][1], count, shown[key][1]) for key, count in counts.most_common()]


def _runs(places: Sequence[int]) -> list[range]:
    groups = ([at for _, at in group] for _, group in groupby(enumerate(places), lambda item: item[1] - item[0]))
    return [range(group[0], group[-1] + 1) for group in groups]


def _replaced(alignment: Alignment) -> Iterator[tuple[list[Token], list[Token]]]:
    source, output = alignment.source, alignment.output
    lost, gained = _runs(alignment.lost), _runs(alignment.gained)
    for old, new in same_slots(alignment, lost, gained):
        lost.remove(old)
        gained.remove(new)
        if len(old) == len(new) > 1 and not {source[old[-1]].text, output[new[-1]].text} & {"up", "down", "out", "off"}:
            yield from (([source[s]], [output[o]]) for s, o in zip(old, new, strict=True))
        yield _with_prepositions(source, old, alignment.forward), _with_prepositions(output, new, alignment.backward)
    if not lost or not gained:
        yield from ((_with_prepositions(source, old, alignment.forward), []) for old in lost)
        yield from (([], _with_prepositions(output, new, alignment.backward)) for new in gained)


def same_slots(alignment: Alignment, lost: Sequence[range], gained: Sequence[range]) -> list[tuple[range, range]]:
    """Pairs of a lost run and a gained one that stand beside the same words, or are the only ones."""

    def beside(tokens: Sequence[Token], run: range, step: int) -> int:
        at = run[0] - 1 if step < 0 else run.stop
        while 0 <= at < len(tokens) and not tokens[at].is_content:
            at += step
        return at

    def agreement(old: range, new: range) -> int:
        sides = ((beside(alignment.source, old, step), beside(alignment.output, new, step)) for step in (-1, 1))
        ends = ((-1, -1), (len(alignment.source), len(alignment.output)))
        return sum(2 * (o in alignment.places([s])) + ((s, o) in ends) for s, o in sides) + (
            len(lost) == len(gained) == 1
        )

    found: list[tuple[range, range]] = []
    for old, new in sorted(((old, new) for old in lost for new in gained), key=lambda pair: -agreement(*pair)):
        if agreement(old, new) and not any(old == taken[0] or new == taken[1] for taken in found):
            found.append((old, new))
    return found


def _with_prepositions(tokens: Sequence[Token], run: range, matched: Iterable[int]) -> list[Token]:
    loose = {at for at in (run[0] - 1, run.stop) if 0 <= at < len(tokens) and tokens[at].text in _PREPOSITIONS}
    return [tokens[at] for at in sorted({*run, *(loose - set(matched))})]
