"""Turns the clusters of many images into a lexicon."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from modeling_vgp.lexicon.relations import RelationJudge
from processors.lexicon.name_counts import Mention, NameCounts
from processors.lexicon.noun_terms import NounTerms, closing_words
from processors.lexicon.table import EQUIVALENT, RELATIONS, Entry, Lexicon
from processors.lexicon.wordnet import WordNet
from processors.phrases.places import Phrase
from processors.phrases.word_vectors import WordVectors

MIN_COUNT = 3


def mine_lexicon(
    images: Iterable[Iterable[Sequence[Phrase]]],
    vectors: WordVectors,
    wordnet: WordNet | None = None,
    min_count: int = MIN_COUNT,
) -> Lexicon:
    """An image is its clusters. A pair is listed if both name `min_count` things, or one with a second witness."""
    counts = _count_names(images, wordnet)
    judge, entries = RelationJudge(counts, vectors, wordnet), []
    for (first, second), things in counts.things.items():
        # The rarer noun goes first, since of two nouns the more general one is the commoner.
        if (counts.frequency(first), first) >= (counts.frequency(second), second):
            continue
        if judge.have_second_witness(first, second):
            relation = EQUIVALENT
        elif things >= min_count:
            relation = judge.relation(first, second)
        else:
            continue
        mentions = counts.mentions[first, second], counts.mentions[second, first]
        entries.append(Entry(first, second, relation, "noun", *mentions))
    return Lexicon(sorted(entries, key=lambda e: (RELATIONS.index(e.relation), -e.first_to_second, e.first, e.second)))


def _count_names(images: Iterable[Iterable[Sequence[Phrase]]], wordnet: WordNet | None) -> NameCounts:
    ending = lru_cache(maxsize=200_000)(closing_words)
    endings = [
        [[(p["caption"], words) for p in cluster if (words := ending(p["text"]))] for cluster in image]
        for image in images
    ]
    seen = Counter(words for image in endings for cluster in image for _, words in cluster)
    nouns = NounTerms(seen, wordnet or ())
    terms = {words: nouns.term(words) for words in seen}
    named = ([[(caption, terms[words]) for caption, words in cluster] for cluster in image] for image in endings)
    return NameCounts(thing for image in named for thing in (_join_synonyms(image, wordnet) if wordnet else image))


def _join_synonyms(clusters: Iterable[list[Mention]], wordnet: WordNet) -> list[list[Mention]]:
    """Extraction keeps some synonyms apart, such as "plane" and "airplane". If no caption has both, they are one."""
    things: list[list[Mention]] = []
    for cluster in clusters:
        for thing in things:
            pairs = [(one, other) for one in thing for other in cluster]
            if all(one[0] != other[0] for one, other in pairs) and any(
                a.text != b.text and wordnet.shared_sense(a.text, b.text) == (0, 0) for (_, a), (_, b) in pairs
            ):
                thing += cluster
                break
        else:
            things.append(cluster)
    return things
