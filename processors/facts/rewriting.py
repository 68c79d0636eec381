"""Where two texts differ by wordings that mean the same in their setting, gives both the same wording."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

from processors.facts.clauses import find_links
from processors.facts.equivalence import Phrase
from processors.facts.reading import Facts
from processors.facts.words import Part, Word
from processors.lexicon.table import DATA

_ARTICLES = ("a", "an", "the", "some")


@dataclass(frozen=True)
class _Swap:
    """`after` has the words that may come just before, and `before` the nouns that may follow. Empty allows any."""

    old: Phrase
    new: Phrase
    after: frozenset[str]
    before: frozenset[str]


@cache
def _swaps() -> dict[str, list[_Swap]]:
    """By their first word. What means the same one way does the other way, and articles never matter."""
    swaps = defaultdict(list)
    for rule in tomllib.loads((DATA / "set_phrases.toml").read_text(encoding="utf-8"))["swap"]:
        wordings = rule.get("either") or [rule["old"], *rule["new"]]
        phrases = dict.fromkeys(tuple(word for word in text.split() if word not in _ARTICLES) for text in wordings)
        after, before = (frozenset(rule.get(side, "").split()) for side in ("after", "before"))
        for old, new in permutations(phrases, 2):
            if old:
                swaps[old[0]].append(_Swap(old, new, after, before))
    return dict(swaps)


def _end(words: list[Word], start: int, phrase: Phrase) -> int | None:
    """Where the phrase ends, if it starts here."""
    for at in range(start, len(words)):
        parts = tuple(words[at].text.split())
        if phrase[: len(parts)] == parts or (words[at].part == Part.VERB and phrase[0] in words[at].forms):
            phrase = phrase[len(parts) :]
        elif at == start or words[at].part != Part.ARTICLE:
            return None
        if not phrase:
            return at + 1
    return None


def _places(words: list[Word], phrase: Phrase) -> list[slice]:
    starts = (at for at, word in enumerate(words) if phrase[0] in word.forms or word.text.startswith(phrase[0]))
    return [slice(start, end) for start in starts if (end := _end(words, start, phrase))]


def _in_setting(words: list[Word], place: slice, swap: _Swap) -> bool:
    noun = next((word for word in words[place.stop :] if word.part == Part.NOUN), None)
    earlier = words[max(place.start - 2, 0) : place.start]
    if not (earlier and earlier[-1].part == Part.ARTICLE):
        earlier = earlier[-1:]
    return (not swap.after or any(word.among(swap.after) for word in earlier)) and (
        not swap.before or (noun is not None and noun.among(swap.before))
    )


def _replacements(words: list[Word], at: int, model: list[Word]) -> Iterator[tuple[slice, list[Word]]]:
    word = words[at]
    for first in sorted(word.forms) if word.part == Part.VERB else word.text.split()[:1]:
        for swap in _swaps().get(first, ()):
            end = _end(words, at, swap.old)
            if end is None or not _in_setting(words, slice(at, end), swap):
                continue
            is_lost = len(_places(words, swap.old)) > len(_places(model, swap.old))
            if not swap.new:
                if is_lost:
                    yield slice(at, end), []
            elif theirs := _places(model, swap.new):
                is_gained = len(theirs) > len(_places(words, swap.new))
                # "A crowd of people" loses its wording without gaining "crowd", and the reverse.
                if (is_lost or set(swap.old) < set(swap.new)) and (is_gained or set(swap.new) < set(swap.old)):
                    yield slice(at, end), model[theirs[0]]


def rewrite(facts: Facts, model: Facts) -> Facts:
    """`facts` with the model's wording wherever a swap allows it."""
    words, at = facts.words, 0
    while at < len(words):
        if found := next(_replacements(words, at, model.words), None):
            old, new = found
            span, shift = (words[at].span[0], words[old.stop - 1].span[1]), len(new) - (old.stop - at)
            placed = [replace(word, span=span, head=words[at].head) for word in new]
            words = [
                replace(word, head=word.head + shift if word.head >= old.stop else min(word.head, at))
                for word in (*words[:at], *placed, *words[old.stop :])
            ]
            at += len(new)
        else:
            at += 1
    return facts if words is facts.words else Facts(facts.text, words, find_links(words))
