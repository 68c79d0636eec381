"""Keeps results within the number of tokens that a text encoder reads."""

from dataclasses import dataclass
from typing import Any

from modeling_vipg.rewording.sentences import Text


@dataclass(frozen=True)
class TokenLimit:
    """`most` counts the tokenizer's own special tokens too, as CLIP's 77 does."""

    tokenizer: Any
    most: int

    def count(self, text: str) -> int:
        # A lone surrogate, which a tokenizer refuses, is never reworded but may stand beside what is.
        return len(self.tokenizer(text.encode(errors="replace").decode(), verbose=False)["input_ids"])

    def allows(self, text: str) -> bool:
        return self.count(text) <= self.most

    def share_out(self, text: Text) -> None:
        """Each sentence may grow by an equal share of the room that the text leaves."""
        sentences, room = (
            [sentence for sentence in text.sentences if not sentence.reason],
            self.most - self.count(text.text),
        )
        for sentence in sentences:
            sentence.fits = TokenLimit(self.tokenizer, self.count(sentence.text) + room // len(sentences)).allows
