"""Splits a caption into the object sequence and the relation sequence (Section 3.1.2, Table 1)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spacy.language import Language

from processors.tagger import tagging
from processors.text.words import as_typed, find_words

NOUN_TAGS = ("NN", "NNS", "NNP", "NNPS")
OBJECTS_MARKER = "<POS_DICT>"
RELATION_MARKER = "<RELATION>"
MAX_NOUNS_PER_TAG = 32
PLACEHOLDERS = tuple(f"{tag}@{index}" for tag in NOUN_TAGS for index in range(MAX_NOUNS_PER_TAG))

TaggedWords = list[tuple[str, str]]


@dataclass(frozen=True)
class ObjectsAndRelation:
    """`words` is the lower-cased caption, and `placeholders` maps each of its nouns to a `TAG@index`."""

    words: list[str]
    placeholders: dict[str, str]
    relation: list[str]

    @property
    def objects(self) -> list[str]:
        return [item for noun, placeholder in self.placeholders.items() for item in (placeholder, noun)]

    @property
    def names(self) -> set[str]:
        return {noun for noun, placeholder in self.placeholders.items() if placeholder.startswith("NNP")}

    @property
    def sequence(self) -> list[str]:
        return [OBJECTS_MARKER, *self.objects, RELATION_MARKER, *self.relation]

    def __str__(self) -> str:
        return " ".join(self.sequence)


def tag_words(tagger: Language, texts: Iterable[str]) -> list[TaggedWords]:
    """Each word with its Penn Treebank tag. A word that spaCy splits ("t-shirt") takes its last part's tag."""
    # Capitals on every word say nothing about names, and would turn all of them into proper nouns.
    typed = [as_typed(text.lower() if text.isupper() or text.istitle() else text) for text in texts]
    unused = [name for name in tagger.pipe_names if name not in ("tok2vec", "transformer", "tagger")]
    tagged = []
    with tagging(tagger):
        for text, doc in zip(typed, tagger.pipe(typed, disable=unused), strict=True):
            tag_at = {at: token.tag_ for token in doc for at in range(token.idx, token.idx + len(token))}
            tagged.append([(word[0], tag_at[word.end() - 1]) for word in find_words(text)])
    return tagged


def split_objects(tagged: Sequence[tuple[str, str]], tags: Sequence[str] = NOUN_TAGS) -> ObjectsAndRelation:
    """Words with one of `tags` become objects. A repeated noun shares one placeholder.

    >>> print(split_objects([("Dogs", "NNS"), ("chase", "VBP"), ("dogs", "NNS")]))
    <POS_DICT> NNS@0 dogs <RELATION> NNS@0 chase NNS@0
    """
    words, relation = [], []
    placeholders: dict[str, str] = {}
    counts = dict.fromkeys(tags, 0)
    for typed, tag in tagged:
        word = typed.lower()
        is_object = tag in tags and any(map(str.isalnum, word))
        if is_object and word not in placeholders and counts[tag] < MAX_NOUNS_PER_TAG:
            placeholders[word] = f"{tag}@{counts[tag]}"
            counts[tag] += 1
        words.append(word)
        # A noun for which no placeholder is left stays in the relation, spelt out.
        relation.append(placeholders.get(word, word) if is_object else word)
    return ObjectsAndRelation(words, placeholders, relation)
