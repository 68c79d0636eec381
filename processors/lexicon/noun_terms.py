"""Cuts a phrase down to the noun, or noun compound, that names its thing: "two red cell phones" to "cell phone"."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from functools import lru_cache
from typing import NamedTuple

import lemminflect

from processors.phrases.places import FUNCTION_WORDS
from processors.text.words import split_words

_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_COUNTS = """
one two three four five six seven eight nine ten eleven twelve some several many few both each every all other others
another various multiple first second third someone somebody something anyone everyone
"""
_NOT_NAMES = FUNCTION_WORDS | frozenset(_COUNTS.split())
# The dictionary gives these no singular, or one that means something else.
_SINGULARS = {"people": "person"} | {word: word for word in ("glasses", "shorts", "trunks", "shades", "goggles")}
_RARELY, _OFTEN, _MOSTLY = 0.02, 0.2, 0.5


class Term(NamedTuple):
    text: str
    plural: bool


@lru_cache(maxsize=50_000)
def _lemmas(word: str) -> Mapping[str, tuple[str, ...]]:
    return lemminflect.getAllLemmas(word)


def closing_words(phrase: str) -> tuple[str, ...]:
    """The last three words at most, back to any function word, count or punctuation.

    >>> closing_words("A group of two Tennis players")
    ('tennis', 'players')
    """
    words: list[str] = []
    for word in reversed(split_words(phrase.lower())[-3:]):
        if word in _NOT_NAMES or not _WORD.fullmatch(word):
            break
        words.insert(0, word)
    return tuple(words)


class NounTerms:
    """Learns a corpus's compounds and its spellings from the counts of its phrases' `closing_words`."""

    def __init__(self, counts: Mapping[tuple[str, ...], int], known_compounds: Container[str] = ()) -> None:
        self._known = known_compounds
        self._heads, self._modifiers = Counter[str](), Counter[str]()
        self._endings = Counter[tuple[str, str]]()
        for words, count in counts.items():
            self._heads[words[-1]] += count
            self._modifiers.update(dict.fromkeys(words[:-1], count))
        for words, count in counts.items():
            if len(words) > 1:
                self._endings[words[-2], self._singular(words[-1])] += count
        spellings = Counter[str]()
        for words, count in counts.items():
            spellings[self._as_written(words).text] += count
        usual = {letters(text): text for text, _ in reversed(spellings.most_common())}
        joined = {_spaced(text): text for text, _ in reversed(spellings.most_common())}
        self._spellings = {}
        for text in spellings:
            own, commonest = joined[_spaced(text)], usual[letters(text)]
            is_accepted = spellings[own] >= max(3, _OFTEN * spellings[commonest])
            self._spellings[text] = own if is_accepted else commonest

    def term(self, words: tuple[str, ...]) -> Term:
        """A rare spelling, such as "tshirt", becomes the usual one. "Cell phone" and "cellphone" are both common."""
        text, plural = self._as_written(words)
        return Term(self._spellings.get(text, text), plural)

    def _as_written(self, words: tuple[str, ...]) -> Term:
        head = self._singular(words[-1])
        plural = head != words[-1]
        if (whole := " ".join([*words[:-1], head])) in self._known and len(words) > 2:
            return Term(whole, plural)
        return Term(f"{words[-2]} {head}" if len(words) > 1 and self._joins(words[-2], head) else head, plural)

    def _singular(self, word: str) -> str:
        if word in _SINGULARS:
            return _SINGULARS[word]
        guess = re.sub(r"men$", "man", word) if word.endswith("men") else re.sub(r"(?<![su])s$", "", word)
        singular = next(iter(_lemmas(word).get("NOUN", ())), guess)
        # As with "pants", a noun that is hardly ever singular stays as it is.
        return singular if self._heads[singular] + 0.5 > _RARELY * self._heads[word] else word

    def _joins(self, modifier: str, head: str) -> bool:
        parts = _lemmas(modifier)
        if "ADJ" not in parts and not modifier.endswith("ed") and "ADV" not in parts:
            return True
        # An adjective only describes, unless it mostly comes with this noun, as in "hard hat".
        return self._endings[modifier, head] > max(2, _MOSTLY * self._modifiers[modifier])


def _spaced(text: str) -> str:
    return text.replace("-", " ")


def letters(text: str) -> str:
    return _spaced(text).replace(" ", "")
