"""A sentence as words with tags and dependencies, each tied to the characters that were typed."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from spacy.language import Language
from spacy.tokens import Doc, Token

from processors.tagger import tagging
from processors.text.inflection import base_form
from processors.text.pieces import Piece, cut_pieces
from processors.text.words import join_words

# Small enough that the parser's working memory stays low.
PARSER_BATCH = 256


@dataclass(eq=False)
class Word:
    """`text` and `lemma` are lower-case. The root is its own `head`."""

    at: int
    piece: Piece
    text: str
    lemma: str
    tag: str
    dep: str
    head: int
    children: list["Word"] = field(default_factory=list, repr=False)

    def below(self, *deps: str) -> list["Word"]:
        return [child for child in self.children if child.dep in deps]

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB")

    @property
    def extent(self) -> range:
        """The places of this word and all that hangs from it."""
        extents = [child.extent for child in self.children]
        return range(min([self.at, *(e.start for e in extents)]), max([self.at + 1, *(e.stop for e in extents)]))

    def is_a(self, word_class: Container[str]) -> bool:
        return self.lemma in word_class or self.text in word_class


@dataclass
class ParsedSentence:
    text: str
    words: list[Word]

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __getitem__(self, at: int) -> Word:
        """Past either end there is a blank word, so that a rule can look at a neighbour without a test."""
        return self.words[at] if 0 <= at < len(self.words) else Word(at, Piece("", 0, "", True), "", "", "", "", at)

    def within(self, places: range) -> list[Word]:
        return self.words[places.start : places.stop]

    @property
    def ending(self) -> str:
        return self.text[self.words[-1].piece.end :] if self.words else ""

    @property
    def stop(self) -> str:
        """The mark that ends the sentence, if there is one."""
        return next((mark for mark in "?!." if mark in self.ending.split(",")[0]), "")


def has_no_telling_case(text: str) -> bool:
    """Capitals on every word say nothing about names."""
    return text.isupper() or (text.istitle() and text.count(" ") > 2)


def _shown(text: str, pieces: Sequence[Piece]) -> list[str]:
    return [piece.shown.lower() if has_no_telling_case(text) else piece.shown for piece in pieces]


def parse_sentences(tagger: Language, texts: Sequence[str]) -> list[ParsedSentence]:
    """The results hold nothing of spaCy's, whose vocabulary forgets the new words again."""
    cut = [cut_pieces(text) for text in texts]
    shown = [_shown(text, pieces) for text, pieces in zip(texts, cut, strict=True)]
    unused = [name for name in tagger.pipe_names if name in ("morphologizer", "ner")]
    with tagging(tagger):
        # With a stop, the parser is less apt to take a final verb for a noun.
        docs = tagger.pipe((join_words([*words, "."]) for words in shown), batch_size=PARSER_BATCH, disable=unused)
        rows = zip(texts, cut, shown, docs, strict=True)
        return [ParsedSentence(text, _align(pieces, words, doc)) for text, pieces, words, doc in rows]


def _align(pieces: Sequence[Piece], shown: Sequence[str], doc: Doc) -> list[Word]:
    """A piece that spaCy splits ("t-shirt") takes the labels of its part that is highest in the tree."""
    text, done = doc.text, 0
    piece_at: dict[int, int] = {}
    for at, typed in enumerate(shown):
        done = text.index(typed, done) + len(typed)
        piece_at.update(dict.fromkeys(range(done - len(typed), done), at))
    parts: list[list[Token]] = [[] for _ in pieces]
    for token in doc:
        for at in {piece_at[edge] for edge in (token.idx, token.idx + len(token) - 1) if edge in piece_at}:
            parts[at].append(token)

    words = []
    for at, (piece, tokens) in enumerate(zip(pieces, parts, strict=True)):
        top = tokens[0] if len(tokens) == 1 else min(tokens, key=lambda token: sum(1 for _ in token.ancestors))
        lower = shown[at].lower()
        guess = lower.removesuffix(top.lower_) + top.lemma_.lower() if lower.endswith(top.lower_) else lower
        head = piece_at.get(top.head.idx, at)
        dep = top.dep_ if head != at else "ROOT"
        words.append(Word(at, piece, lower, base_form(lower, top.tag_, guess), top.tag_, dep, head))
    for word in words:
        if word.head != word.at:
            words[word.head].children.append(word)
    return words
