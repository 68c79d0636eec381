"""Says where two texts differ, once the judge has found that they do."""

from itertools import pairwise

from processors.conservation.alignment import DETERMINERS, Alignment
from processors.conservation.faults import REPLACED, Fault, describe
from processors.conservation.tokens import S_FORM
from processors.text.link_words import closed_class

_PLACES = closed_class("relations") | closed_class("sides") | closed_class("places")
_KINDS = {"colour": closed_class("colours"), "count": closed_class("numbers"), "place": _PLACES}


def likely_faults(source: str, output: str, alignment: Alignment) -> list[Fault]:
    """One fault: the words that only one text has, or else those that moved. Some may be innocent synonyms."""
    ours, theirs = alignment.source, alignment.output
    lost, gained = alignment.lost, alignment.gained
    words = {ours[at].text for at in lost} | {theirs[at].text for at in gained}
    kind = REPLACED if lost and gained else "dropped" if lost else "invented"
    kind = next((name for name, members in _KINDS.items() if words and words <= members), kind)
    if not words:
        kind, lost = _rearranged(alignment)
        gained = sorted(alignment.places(lost))
        if not lost:
            lost, gained = (
                [at for at, token in enumerate(side) if at not in matched and token.text not in DETERMINERS]
                or list(range(len(side)))
                for side, matched in ((ours, alignment.forward), (theirs, alignment.backward))
            )
    spans = ([(side[at].start, side[at].end) for at in places] for side, places in ((ours, lost), (theirs, gained)))
    return [describe(kind, source, output, *spans)]


def _rearranged(alignment: Alignment) -> tuple[str, list[int]]:
    """For texts with the same content words: the kind of their difference, and the source's words that show it."""
    ours, theirs = alignment.source, alignment.output
    matched = [(at, match.output[0]) for at, match in sorted(alignment.forward.items()) if ours[at].is_content]
    if all(a <= b for (_, a), (_, b) in pairwise(matched)):
        if plurals := [at for at, place in matched if (ours[at].form == S_FORM) != (theirs[place].form == S_FORM)]:
            return "count", plurals
        return ("place" if _PLACES & ({t.text for t in ours} ^ {t.text for t in theirs}) else "roles"), []
    in_order = sorted(place for _, place in matched)
    return "roles", [at for (at, place), expected in zip(matched, in_order, strict=True) if place != expected]
