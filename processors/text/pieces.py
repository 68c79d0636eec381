"""Cuts a typed sentence into pieces that can be moved, and sets aside what must come back exactly as it was."""

import re
from dataclasses import dataclass

from processors.text.words import split_words

_ENCLOSED = r"""
      "[^"]*" | “[^”]*” | ‘[^’]*’(?!\w) | «[^»]*» | (?<!\S)'(?!s\b)[^']+'(?!\w) | `[^`]*`
    | \[[^\[\]]*\](?:\([^()]*\))? | \{+[^{}]*\}+ | \(+[^()]*\)+
    | <(?P<tag>\w+)[^<>]*>[^<>]*</(?P=tag)> | <[^<>]*>
    | (?<!\w)(?P<mark>\*{1,3}|_{1,2}|~~)[^\s*_~][^*_~]*(?P=mark)
"""
_CHUNK = re.compile(rf"(?:{_ENCLOSED}|\S)+", re.VERBOSE)
_ENDINGS = re.compile(r"(.+?)(['’]s|(?<=s)['’])?([,;:])?", re.IGNORECASE | re.DOTALL)
_PLAIN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\d+|[,;:]|['’]s?", re.IGNORECASE)
_DECORATED = re.compile(r"(?:[*_~\[]+|<\w+[^<>]*>)([\w -]+?)(?:[*_~]+|\](?:\(.*\))?|</\w+>)")
_READABLE = re.compile(r"[$£€#]?\w[\w.:/&'’,-]*%?|&")
# A bullet, a list number or emoji.
_PREFIX = re.compile(r"(?:(?:[^\w\s\"“‘'«]+|\d+\))\s+)*")
_TRAILER = re.compile(r"[^\w\"”]+|[#@]\w+|https?://\S+")
_STOP = re.compile(r"[.!?…]+[^\w\"”’')\]}>*_`~]*$|[^\x00-\u2100\w]+$")
_SENTENCE_WORDS = frozenset({"a", "an", "the", "and", "or", "is", "are", "his", "her", "their", "while", "as", "one"})
STAND_IN = "Alpha"
MAX_TAG_WORDS = 4


@dataclass(frozen=True)
class Piece:
    """`shown` is what the parser reads. It differs from `typed` where that is markup, a quotation or the like."""

    typed: str
    start: int
    shown: str
    plain: bool

    @property
    def end(self) -> int:
        return self.start + len(self.typed)


def cut_pieces(sentence: str) -> list[Piece]:
    """What comes before the first piece and after the last, such as the stop or a prompt's tags, never moves.

    >>> [piece.shown for piece in cut_pieces("- A **red** dog's sign says “Go, go”, 35mm, f/1.8.")]
    ['A', 'red', 'dog', "'s", 'sign', 'says', '"Alpha"']
    """
    prefix = _PREFIX.match(sentence)
    chunks = [(chunk.start(), chunk[0]) for chunk in _CHUNK.finditer(sentence, prefix.end() if prefix else 0)]
    while chunks and _TRAILER.fullmatch(chunks[-1][1]):
        chunks.pop()
    if chunks:
        start, last = chunks[-1]
        is_abbreviation = split_words(last)[-1][-1] == "." and split_words(last)[-1][0] != "."
        chunks[-1] = (start, last if is_abbreviation else _STOP.sub("", last))
    pieces = []
    for start, chunk in chunks:
        if parts := _ENDINGS.fullmatch(chunk):
            pieces += [_piece(parts[n], start + parts.start(n)) for n in (1, 2, 3) if parts[n]]
    return _without_tags(pieces)


def _piece(typed: str, start: int) -> Piece:
    if _PLAIN.fullmatch(typed):
        return Piece(typed, start, typed.replace("’", "'"), True)
    if decorated := _DECORATED.fullmatch(typed):
        shown = decorated[1].strip() or STAND_IN
    elif typed[0] in "\"“‘'«":
        shown = f'"{STAND_IN}"'
    elif typed[0] == "(":
        shown = f"({STAND_IN})"
    elif (_READABLE.fullmatch(typed) and "//" not in typed) or not typed.strip("-–—/"):  # noqa: RUF001
        shown = typed.replace("’", "'")
    else:
        shown = STAND_IN
    return Piece(typed, start, shown, False)


def _without_tags(pieces: list[Piece]) -> list[Piece]:
    """Less the run of short, comma-separated tags that ends an image prompt. A list of nothing else leaves none."""
    commas = [-1, *(at for at, piece in enumerate(pieces) if piece.typed == ",")]
    end, tags = len(pieces), 0
    for comma in reversed(commas):
        words = [piece.typed.lower() for piece in pieces[comma + 1 : end]]
        if len(words) > MAX_TAG_WORDS or _SENTENCE_WORDS.intersection(words):
            break
        end, tags = max(comma, 0), tags + 1
    return pieces[:end] if tags >= (2 if end else 3) else pieces
