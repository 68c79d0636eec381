"""Puts pairs through protection and the hard checks, so that a model learns from what it will meet and may write."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spacy.language import Language

from modeling_vipg.rewording.protection import Protected
from processors.conservation.alignment import Swaps
from processors.conservation.hard_checks import hard_fault
from processors.corpora.pairs import Pair
from processors.text.parsed_sentence import parse_sentences
from processors.text.words import comparison_key

_SOURCES_PER_BLOCK = 2000


def protected_pairs(pairs: Sequence[Pair], tagger: Language, swaps: Swaps) -> Iterator[tuple[Protected, list[Pair]]]:
    """Each source that has words, with its pairs."""
    by_source = defaultdict(list)
    for pair in pairs:
        by_source[pair.source].append(pair)
    sources = list(by_source)
    for start in range(0, len(sources), _SOURCES_PER_BLOCK):
        for sentence in parse_sentences(tagger, sources[start : start + _SOURCES_PER_BLOCK]):
            if len(sentence):
                yield Protected(sentence, (), swaps), by_source[sentence.text]


def conserving_pairs(pairs: Sequence[Pair], tagger: Language, swaps: Swaps) -> list[Pair]:
    """With stand-ins for what protection hides. A pair that fails a check is left out."""
    kept = []
    for source, its_pairs in protected_pairs(pairs, tagger, swaps):
        for pair in its_pairs:
            rewrite = source.align(source.hide(pair.rewrite))
            is_new = comparison_key(rewrite.shown) not in ("", comparison_key(source.shown))
            if is_new and rewrite.copies is not None and not hard_fault(rewrite.alignment, source.grammar):
                kept.append(Pair(source.with_stop(source.shown), source.with_stop(rewrite.shown), pair.label))
    return kept
