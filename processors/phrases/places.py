"""Phrases as places in captions, and the words that they are compared on."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from numbers import Integral
from operator import itemgetter
from typing import Any, TypedDict

from processors.text.words import split_words

Span = tuple[int, int]

# Articles, pronouns, prepositions and conjunctions. The usual stop lists also drop numbers, which tell groups apart.
_FUNCTION_WORDS = """
a an the this that these those 's ’s
i me my mine you your yours he him his she her hers it its we us our ours they them their theirs
myself yourself himself herself itself ourselves themselves who whom whose which what
about above across after against along among around as at before behind below beneath beside between by down during
for from in into near of off on onto out over through to toward towards under underneath up upon with within without
and or but nor so while because if than
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


class Phrase(TypedDict):
    """`caption` is the caption's index, and `start` and `end` are character offsets in it."""

    text: str
    caption: int
    start: int
    end: int


def is_content_word(word: str) -> bool:
    return word not in FUNCTION_WORDS and any(map(str.isalnum, word))


def phrase_key(text: str) -> str:
    """What is left of a phrase to compare. One that has only function words keeps them.

    >>> phrase_key("The two men's dog"), phrase_key("Them")
    ('two men dog', 'them')
    """
    words = split_words(text.lower())
    return " ".join(list(filter(is_content_word, words)) or words)


def phrases_at(captions: Sequence[str], spans: Sequence[Sequence[Span]]) -> list[Phrase]:
    return [
        {"text": captions[index][start:end], "caption": index, "start": start, "end": end}
        for index, of_caption in enumerate(spans)
        for start, end in of_caption
    ]


def _as_list(value: Any) -> list[Any] | None:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple) else None


def check_captions(captions: Any) -> list[str]:
    listed = _as_list(captions)
    if listed is None:
        raise ValueError(f"captions must be a list of texts, not {type(captions).__name__}.")
    for index, caption in enumerate(listed):
        if not isinstance(caption, str):
            raise ValueError(f"caption {index} must be text, not {caption!r}.")
    return listed


def check_spans(captions: Sequence[str], phrases: Any) -> list[list[Span]]:
    """`phrases` holds, for each caption, its phrases' `[start, end)` character offsets."""
    listed = _as_list(phrases)
    if listed is None or len(listed) != len(captions):
        raise ValueError(f"phrases must hold one list of [start, end] offsets for each of {len(captions)} captions.")
    checked = []
    for index, (caption, cell) in enumerate(zip(captions, listed, strict=True)):
        spans = _as_list(cell)
        if spans is None:
            raise ValueError(f"the phrases of caption {index} must be a list of [start, end] offsets, not {cell!r}.")
        checked.append([_check_span(span, caption, index) for span in spans])
    return checked


def _check_span(span: Any, caption: str, index: int) -> Span:
    pair = _as_list(span) or []
    if len(pair) != 2 or not all(isinstance(at, Integral) and not isinstance(at, bool) for at in pair):
        raise ValueError(f"a phrase of caption {index} must be [start, end], as whole numbers, not {span!r}.")
    start, end = map(int, pair)
    if not 0 <= start < end <= len(caption):
        raise ValueError(f"the phrase {pair} is out of range for caption {index}, of {len(caption)} characters.")
    if not caption[start:end].strip():
        raise ValueError(f"the phrase {pair} of caption {index} is blank.")
    return start, end


def covered_words(words: Sequence[Span], span: Sequence[int]) -> Span:
    """The range of the words, given by their offsets, that a phrase touches."""
    return bisect_right(words, span[0], key=itemgetter(1)), bisect_left(words, span[1], key=itemgetter(0))
