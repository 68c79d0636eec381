"""Breaks one fact of a right rewrite, in the ways that keep every word, and so pass the hard checks."""

import random
from collections.abc import Iterator
from itertools import combinations, pairwise

from modeling_vipg.rewording.protection import Aligned, Protected, replace_runs
from processors.corpora.pairs import GRAMMAR, MEANING
from processors.text.parsed_sentence import Word

Changes = list[tuple[range, str]]

_OTHER_LINKS = {"on": "with", "with": "on", "by": "on", "of": "on", "at": "on", "to": "with"}


def break_rewrite(source: Protected, rewrite: Aligned, rng: random.Random) -> tuple[str, str] | None:
    """The broken text and its label, or nothing where no break fits."""
    words = {}
    for word in source.sentence:
        places = [at for at, (start, _) in enumerate(source.origins) if start == word.piece.start]
        match = rewrite.alignment.forward.get(places[0]) if places and word.text.isalpha() else None
        if match and len(match.output) == 1:
            words[match.output[0]] = word
    texts = [token.text for token in rewrite.alignment.output]
    breaks = [(list(find(words, texts)), label) for find, label in _BREAKS]
    if not (possible := [(changes, label) for changes, label in breaks if changes]):
        return None
    changes, label = rng.choice(possible)
    return replace_runs(rewrite.shown, rewrite.alignment.output, rng.choice(changes)), label


def _exchanged(texts: list[str], first: int, second: int) -> Changes:
    return [(range(first, first + 1), texts[second]), (range(second, second + 1), texts[first])]


def _roles(words: dict[int, Word], texts: list[str]) -> Iterator[Changes]:
    heads = {at: word for at, word in words.items() if word.is_noun and word.dep in ("nsubj", "dobj", "pobj", "ROOT")}
    is_symmetric = {"next", "beside", "near", "with"}.intersection(texts) and len(heads) == 2
    for first, second in combinations(sorted(heads), 2) if not is_symmetric else ():
        if heads[first].tag == heads[second].tag and texts[first] != texts[second]:
            yield _exchanged(texts, first, second)


def _attributes(words: dict[int, Word], texts: list[str]) -> Iterator[Changes]:
    modifiers = {at: word for at, word in words.items() if word.dep in ("amod", "compound") and at}
    for first, second in combinations(sorted(modifiers), 2):
        if modifiers[first].head != modifiers[second].head and texts[first] != texts[second] and second > first + 2:
            yield _exchanged(texts, first, second)


def _actions(words: dict[int, Word], texts: list[str]) -> Iterator[Changes]:
    verbs = {at: word for at, word in words.items() if word.is_verb and word.below("nsubj", "dobj")}
    for first, second in combinations(sorted(verbs), 2):
        if texts[first][-1] == texts[second][-1] and texts[first] != texts[second]:
            yield _exchanged(texts, first, second)


def _links(words: dict[int, Word], texts: list[str]) -> Iterator[Changes]:
    for at, word in words.items():
        things = word.below("pobj")
        if texts[at] in _OTHER_LINKS and things and things[0].below("det"):
            yield [(range(at, at + 1), _OTHER_LINKS[texts[at]])]


def _agreement(words: dict[int, Word], texts: list[str]) -> Iterator[Changes]:
    for at, (text, after) in enumerate(pairwise(texts)):
        if text in ("is", "are") and after.endswith("ing") and "group" not in texts:
            yield [(range(at, at + 1), "are" if text == "is" else "is")]


_BREAKS = ((_roles, MEANING), (_attributes, MEANING), (_actions, MEANING), (_links, MEANING), (_agreement, GRAMMAR))
