"""Decides whether two nouns that name the same things mean the same. docs/reference/lexicons.md gives the reasons."""

import re
from dataclasses import dataclass

import torch

from processors.lexicon.name_counts import NameCounts
from processors.lexicon.noun_terms import letters
from processors.lexicon.table import EQUIVALENT, MORE_GENERAL, RELATED
from processors.lexicon.wordnet import WordNet
from processors.phrases.word_vectors import WordVectors
from processors.text.inflection import in_dictionary

_ENDING = re.compile(r"(ing|ed|en|e)$")


@dataclass
class RelationJudge:
    """Each method takes the rarer noun first."""

    counts: NameCounts
    vectors: WordVectors
    wordnet: WordNet | None

    def have_second_witness(self, rare: str, common: str) -> bool:
        """Their spelling, WordNet or their parts say that they can mean the same, and the captions that they do."""
        if letters(rare) == letters(common):
            return True
        if self._shortens(rare, common):
            return False
        return self._are_synonyms(rare, common) or self._have_like_parts(rare, common)

    def relation(self, rare: str, common: str) -> str:
        """By the counts, for a pair that names several things."""
        if self._are_used_alike(rare, common):
            return EQUIVALENT
        chance = self.counts.chance
        if common.split() == rare.split()[-len(common.split()) :]:
            return MORE_GENERAL
        if self.wordnet and rare in self.wordnet and common in self.wordnet:
            return MORE_GENERAL if self.wordnet.is_kind_of(rare, common) else RELATED
        # A poodle is called a dog about as often as any dog is, but a dog is seldom called a poodle.
        included = chance(common, rare) >= 0.7 * chance(common, common) > 0
        return MORE_GENERAL if included and chance(common, rare) >= 5 * chance(rare, common) else RELATED

    def _are_synonyms(self, rare: str, common: str) -> bool:
        if not self.wordnet or (ranks := self.wordnet.shared_sense(rare, common)) is None:
            return False
        overlap = self.counts.overlap(rare, common)
        if ranks == (0, 0):
            return overlap >= 0.3
        is_close = sum(ranks) <= 3 and overlap >= 0.6 and self._cosine(rare, common) >= 0.6
        return is_close and not self.wordnet.is_kind_of(rare, common)

    def _have_like_parts(self, rare: str, common: str) -> bool:
        """As with "fishing pole" and "fishing rod", where the shared word settles the other's sense."""
        words = [re.split("[ -]", noun) for noun in (rare, common)]
        parts = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
        if not 1 < len(words[0]) == len(words[1]) or len(parts) != 1 or self.counts.overlap(rare, common) < 0.35:
            return False
        if all(map(in_dictionary, parts[0])) and len(set(map(_stem, parts[0]))) == 1:
            return True
        ranks = self.wordnet.shared_sense(*parts[0]) if self.wordnet else None
        return ranks is not None and min(ranks) == 0 and max(ranks) <= 2

    def _are_used_alike(self, rare: str, common: str) -> bool:
        """If two nouns mean the same, then which one a caption used says nothing about which the next will."""
        # A misspelling is used just as its word is.
        if self._shortens(rare, common) or not all(map(self._is_word, re.split("[ -]", rare))):
            return False
        chance = self.counts.chance
        # A noun that is hardly ever used has had no chance to predict itself.
        if self.counts.things[rare, common] < 5 or chance(rare, common) < 0.02:
            return False
        is_loyal = any(chance(a, a) > 2.1 * chance(a, b) for a, b in ((rare, common), (common, rare)))
        return not is_loyal and self.counts.overlap(rare, common) >= 0.7

    def _shortens(self, *nouns: str) -> bool:
        """As with "bowling pin" and "pin", or "tennis racket" and "racquet", which only a context makes the same."""
        short, long = sorted((noun.split() for noun in nouns), key=len)
        if len(short) == len(long):
            return False
        ranks = self.wordnet.shared_sense(" ".join(short), long[-1]) if self.wordnet else None
        return set(short) <= set(long) or (ranks is not None and min(ranks) == 0)

    def _is_word(self, word: str) -> bool:
        return in_dictionary(word) or word in (self.wordnet or ())

    def _cosine(self, *nouns: str) -> float:
        first, second = (self.vectors.table[list(map(self.vectors.row, noun.split()))].sum(0) for noun in nouns)
        return float(torch.cosine_similarity(first, second, dim=0))


def _stem(word: str) -> str:
    """
    >>> _stem("swimming") == _stem("swim"), _stem("wooden") == _stem("wood"), _stem("racing") == _stem("race")
    (True, True, True)
    """
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))
