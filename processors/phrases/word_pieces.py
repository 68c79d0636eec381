"""An image's words as the pieces that a pretrained text encoder reads."""

from collections.abc import Sequence

from tokenizers import Tokenizer

PIECES_FILE = "word_pieces.json"
NO_PIECE = NO_WORD = -1


def word_pieces(tokenizer: Tokenizer, captions: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    """The captions end to end, between the encoder's own marks, and the place of each piece's word among them all."""
    marks = tokenizer.encode("").ids
    ids, owners, before = marks[:1], [NO_WORD] * len(marks[:1]), 0
    for words in filter(None, captions):
        typed = [word.encode(errors="replace").decode() for word in words]  # `tokenizers` refuses a lone surrogate.
        pieces = tokenizer.encode(typed, is_pretokenized=True, add_special_tokens=False)
        ids += pieces.ids + marks[1:]
        owners += [NO_WORD if at is None else before + at for at in pieces.word_ids] + [NO_WORD] * len(marks[1:])
        before += len(words)
    return {"piece_ids": ids, "piece_words": owners}
