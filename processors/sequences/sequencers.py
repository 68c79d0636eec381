"""How each `object_scope` turns texts into token ids, and decoded tokens back into text."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language
from transformers import PreTrainedTokenizerBase

from processors.sequences.fact_sequence import STYLE_TOKENS, FactSequence, own_slots
from processors.sequences.object_sequence import NOUN_TAGS, split_objects, tag_words
from processors.sequences.text_sequence import CONTROL_TOKENS, TextSequence
from processors.text.parsed_sentence import parse_sentences
from processors.text.words import as_typed, capitalise


class NounSequencer:
    """The paper's object and relation sequences."""

    object_tags: Sequence[str] = NOUN_TAGS
    needed_tokens: Sequence[str] = ()
    needed_pipes: Sequence[str] = ()
    # The parts of the processor, beside its tokenizer and its tagger, that a checkpoint of this kind holds.
    saved_parts: Sequence[str] = ()

    def __init__(self, tokenizer: PreTrainedTokenizerBase, tagger: Language) -> None:
        self.tokenizer, self.tagger = tokenizer, tagger
        self.special_ids = tokenizer.get_added_vocab()

    def split(self, texts: Sequence[str]) -> list[Any]:
        return [self.split_tagged(tagged) for tagged in tag_words(self.tagger, texts)]

    def split_tagged(self, tagged: Sequence[tuple[str, str]]) -> Any:
        return split_objects(tagged, self.object_tags)

    def input_ids(self, splits: Sequence[Any]) -> list[list[int]]:
        return self.token_ids([split.sequence for split in splits])

    def labels(self, splits: Sequence[Any]) -> list[list[int]]:
        return self.token_ids([[*split.words, self.tokenizer.eos_token] for split in splits])

    def token_ids(self, rows: Sequence[Sequence[str]]) -> list[list[int]]:
        """The ids of rows of lower-case words and special tokens."""
        ids = {token: [token_id] for token, token_id in self.special_ids.items()}
        if words := list({word for row in rows for word in row} - ids.keys()):
            ids.update(zip(words, self.tokenizer(words, add_special_tokens=False)["input_ids"], strict=True))
        return [[token_id for word in row for token_id in ids[word]] for row in rows]

    def as_typed(self, decoded: str) -> str:
        return capitalise(as_typed(decoded))


class RelationSequencer(NounSequencer):
    """The paper's ablation with no objects."""

    object_tags = ()


class FactSequencer(NounSequencer):
    needed_tokens, needed_pipes, saved_parts = STYLE_TOKENS, ("parser",), ("usage", "lexicon")

    def split(self, texts: Sequence[str]) -> list[Any]:
        return [FactSequence.of(own_slots(sentence), sentence.stop) for sentence in parse_sentences(self.tagger, texts)]

    def split_tagged(self, tagged: Sequence[tuple[str, str]]) -> Any:
        words = [word.lower() for word, _ in tagged]
        return FactSequence(words, words)


class TextSequencer(NounSequencer):
    needed_tokens, needed_pipes, saved_parts = CONTROL_TOKENS, ("parser",), ("lexicon",)

    def split(self, texts: Sequence[str]) -> list[Any]:
        return list(map(TextSequence, texts))

    def split_tagged(self, tagged: Sequence[tuple[str, str]]) -> Any:
        raise ValueError("This model rewords text, and has no caption branch. Use the paper's checkpoint.")

    def input_ids(self, splits: Sequence[Any]) -> list[list[int]]:
        # The tokenizer ends each row with the usual controls, so that it also works without the processor.
        rows = self.tokenizer([split.text for split in splits])["input_ids"]
        controls = self.token_ids([split.controls for split in splits])
        return [row[: -len(asked)] + asked for row, asked in zip(rows, controls, strict=True)]

    def labels(self, splits: Sequence[Any]) -> list[list[int]]:
        if any(split.rewrite is None for split in splits):
            raise ValueError("This model learns from pairs: give each text's rewrite as text_target.")
        rows = self.tokenizer([split.rewrite for split in splits], add_special_tokens=False)["input_ids"]
        return [[*row, self.tokenizer.eos_token_id] for row in rows]

    def as_typed(self, decoded: str) -> str:
        return decoded


SEQUENCERS = {"nouns": NounSequencer, "none": RelationSequencer, "facts": FactSequencer, "text": TextSequencer}
