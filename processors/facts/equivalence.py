"""A lexicon as the fact check uses it: widened by near equivalents, and indexed by word."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

from processors.facts.word_classes import PREPOSITIONS, SET_PHRASES, lacking
from processors.lexicon.table import DATA, KINDS, Lexicon

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Equivalence:
    """`phrases` and `prepositions` list those of several words under their first word, the longest first."""

    lexicon: Lexicon
    equivalents: dict[Phrase, list[tuple[Phrase, str]]]
    phrases: dict[str, list[Phrase]]
    prepositions: dict[str, list[Phrase]]


def _split(phrase: str) -> Phrase:
    """Into the words that a text with this phrase is read as."""
    words: list[str] = []
    for word in phrase.replace("-", " ").replace("'s", " 's").split():
        if words and (words[-1], word) in SET_PHRASES:
            words[-1] += word
        else:
            words += ["no", stem] if (stem := lacking(word)) else [word]
    return tuple(words)


def _by_first_word(phrases: set[Phrase]) -> dict[str, list[Phrase]]:
    index = defaultdict(list)
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        if len(phrase) > 1:
            index[phrase[0]].append(phrase)
    return dict(index)


@cache
def _near_equivalents() -> Lexicon:
    return Lexicon.read(DATA / "near_equivalents.tsv")


@lru_cache(maxsize=8)
def equivalence(lexicon: Lexicon) -> Equivalence:
    widened = _near_equivalents() | lexicon
    equivalents: dict[Phrase, list[tuple[Phrase, str]]] = defaultdict(list)
    for kind in set(KINDS) - {"preposition"}:
        for phrase in widened.phrases(kind):
            equivalents[_split(phrase)] += [(_split(other), kind) for other in widened.equivalents(phrase, kind)]
    prepositions = set(map(_split, [*PREPOSITIONS, *widened.phrases("preposition")]))
    return Equivalence(
        widened,
        {phrase: sorted(others) for phrase, others in equivalents.items()},
        _by_first_word(set(equivalents)),
        _by_first_word(prepositions),
    )
