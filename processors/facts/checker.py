"""The fact check from texts to faults."""

from collections.abc import Iterable, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from processors.conservation.faults import Fault, Span
from processors.facts.comparison import compare_facts
from processors.facts.reading import Facts, read_placed_facts
from processors.lexicon.table import Lexicon, everyday_lexicon
from processors.tagger import tagging

PAIRS_PER_BATCH = 256
_UNUSED = ("morphologizer", "trainable_lemmatizer", "lemmatizer", "ner")


class FactChecker:
    """`tagger` is a spaCy pipeline with a parser. `lexicon` says which words may stand for each other."""

    def __init__(self, tagger: Language, lexicon: Lexicon | None = None) -> None:
        if "parser" not in tagger.pipe_names:
            raise ValueError("The fact check needs a spaCy pipeline with a parser.")
        self.tagger = tagger
        self.lexicon = everyday_lexicon() if lexicon is None else lexicon

    def faults(self, sources: Sequence[str], outputs: Sequence[str]) -> list[list[Fault]]:
        """The faults of each output against its source. None means that it keeps the facts."""
        if len(sources) != len(outputs):
            raise ValueError(f"There are {len(sources)} sources but {len(outputs)} outputs.")
        faults = []
        for start in range(0, len(sources), PAIRS_PER_BATCH):
            batch = slice(start, start + PAIRS_PER_BATCH)
            facts = self._read([*sources[batch], *outputs[batch]])
            pairs = zip(sources[batch], outputs[batch], strict=True)
            faults += [compare_facts(facts[source], facts[output], self.lexicon) for source, output in pairs]
        return faults

    def _read(self, texts: Iterable[str]) -> dict[str, Facts]:
        distinct = list(dict.fromkeys(texts))
        unused = [name for name in self.tagger.pipe_names if name in _UNUSED]
        with tagging(self.tagger):
            tokenised = [self._tokenise(text) for text in distinct]
            docs = self.tagger.pipe((doc for doc, _ in tokenised), disable=unused)
            return {
                text: read_placed_facts(doc, text, spans, self.lexicon)
                for text, doc, (_, spans) in zip(distinct, docs, tokenised, strict=True)
            }

    def _tokenise(self, text: str) -> tuple[Doc, list[Span]]:
        """The parser sees the same tokens whatever the text's case, spacing and final stop."""
        lowered = "".join(character.lower()[0] for character in text).replace("’", "'").replace("@-@", " - ")
        tokens = [token for token in self.tagger.make_doc(lowered) if not token.is_space]
        words, spans = [token.text for token in tokens], [(token.idx, token.idx + len(token)) for token in tokens]
        if words[-1:] != ["."]:
            words.append(".")
            spans.append((len(text), len(text)))
        return Doc(self.tagger.vocab, words=words), spans
