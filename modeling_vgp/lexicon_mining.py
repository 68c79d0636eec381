"""Turns the clusters of many images into a lexicon. docs/lexicon.md gives the reasons for the rules."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch

from processors.inflection import in_dictionary
from processors.lexicon import EQUIVALENT, MORE_GENERAL, RELATED, RELATIONS, Entry, Lexicon
from processors.name_counts import NameCounts
from processors.noun_terms import NounTerms, closing_words
from processors.phrases import Phrase
from processors.word_vectors import WordVectors
from processors.wordnet import WordNet

MIN_COUNT = 3


def mine_lexicon(
    clusters: Iterable[Sequence[Phrase]],
    vectors: WordVectors,
    wordnet: WordNet | None = None,
    min_count: int = MIN_COUNT,
) -> Lexicon:
    """A pair is listed if both name `min_count` things. WordNet's synonyms need fewer, being a second witness."""
    ending = lru_cache(maxsize=200_000)(closing_words)
    endings = [[(p["caption"], words) for p in cluster if (words := ending(p["text"]))] for cluster in clusters]
    seen = Counter(words for cluster in endings for _, words in cluster)
    nouns = NounTerms(seen, wordnet or ())
    terms = {words: nouns.term(words) for words in seen}
    counts = NameCounts([(caption, terms[words]) for caption, words in cluster] for cluster in endings)
    judge, entries = _Judge(counts, vectors, wordnet), []
    for (first, second), things in counts.things.items():
        # The rarer noun goes first, since of two nouns the more general one is the commoner.
        if (counts.frequency(first), first) >= (counts.frequency(second), second):
            continue
        if judge.are_confirmed_synonyms(first, second):
            relation = EQUIVALENT
        elif things >= min_count:
            relation = judge.relation(first, second)
        else:
            continue
        mentions = counts.mentions[first, second], counts.mentions[second, first]
        entries.append(Entry(first, second, relation, "noun", *mentions))
    return Lexicon(sorted(entries, key=lambda e: (RELATIONS.index(e.relation), -e.first_to_second, e.first, e.second)))


@dataclass
class _Judge:
    counts: NameCounts
    vectors: WordVectors
    wordnet: WordNet | None

    def are_confirmed_synonyms(self, rare: str, common: str) -> bool:
        """WordNet says that they can mean the same, and the captions that they do here."""
        ranks = self.wordnet.shared_sense(rare, common) if self.wordnet else None
        if ranks is None or _shortens(rare, common):
            return False
        overlap, things = self.counts.overlap(rare, common), self.counts.things[rare, common]
        if ranks == (0, 0):
            if things == 1:
                return overlap >= 0.5 and self._cosine(rare, common) >= 0.6
            return overlap >= (0.35 if things > 2 else 0.5)
        return things > 1 and overlap >= 0.6 and self._cosine(rare, common) >= 0.64

    def relation(self, rare: str, common: str) -> str:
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

    def _are_used_alike(self, rare: str, common: str) -> bool:
        """If two nouns mean the same, then which one a caption used says nothing about which the next will."""
        if not (in_dictionary(rare) and in_dictionary(common)):  # A misspelling is used just as its word is.
            return False
        if self.wordnet and (self.wordnet.is_kind_of(rare, common) or self.wordnet.is_kind_of(common, rare)):
            return False
        chance = self.counts.chance
        loyalty = max(chance(one, one) - chance(one, other) for one, other in ((rare, common), (common, rare)))
        enough = self.counts.things[rare, common] >= 5
        return enough and loyalty <= 0.1 and self.counts.overlap(rare, common) >= 0.7 <= self._cosine(rare, common)

    def _cosine(self, *nouns: str) -> float:
        first, second = (self.vectors.table[list(map(self.vectors.row, noun.split()))].sum(0) for noun in nouns)
        return float(torch.cosine_similarity(first, second, dim=0))


def _shortens(*nouns: str) -> bool:
    """As with "bowling pin" and "pin": the short one is the same thing only where the context says so."""
    short, long = sorted((noun.split() for noun in nouns), key=len)
    return len(short) < len(long) and set(short) <= set(long)
