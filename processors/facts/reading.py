"""The facts of one text, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

from spacy.tokens import Doc

from processors.conservation.faults import Span
from processors.facts.clauses import find_links
from processors.facts.equivalence import equivalence
from processors.facts.links import Link
from processors.facts.words import Word, read_words
from processors.lexicon.table import Lexicon


@dataclass(frozen=True)
class Facts:
    """Holds nothing of spaCy's, so it outlives a `memory_zone`."""

    text: str
    words: list[Word]
    links: list[Link]


def read_placed_facts(doc: Doc, text: str, spans: Sequence[Span], lexicon: Lexicon) -> Facts:
    """For a `doc` that is a tidied form of `text`, in which `spans` places each of its tokens."""
    words = read_words(doc, text, spans, equivalence(lexicon))
    return Facts(text, words, find_links(words))


def read_facts(doc: Doc, lexicon: Lexicon) -> Facts:
    """`doc` needs tags and dependencies."""
    return read_placed_facts(doc, doc.text, [(token.idx, token.idx + len(token)) for token in doc], lexicon)
