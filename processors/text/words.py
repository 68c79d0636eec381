"""Between typed text (`A dog's ball.`) and the words that caption corpora use (`A dog 's ball .`)."""

import re
from collections.abc import Iterable, Iterator

from processors.text.link_words import closed_class

_ABBREVIATIONS = closed_class("abbreviations")
_CLITIC = r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))(?![\w'’])"
# Combining marks, and the modifiers and joiners that make one emoji of several code points.
_MARK = "\u0300-\u036f\ufe0f\u200d\U0001f3fb-\U0001f3ff"
_WORD = re.compile(
    rf"""
      (?:https?://|www\.)\S*[\w/]                            # an address
    | (?:[a-z]\.){{2,}}(?!\w)                                # U.S., a.m.
    | (?:mrs?|ms|dr|st|mt|jr|vs)\.(?!\w)                     # a title
    | {_CLITIC}
    | \w(?:(?!{_CLITIC})(?:[\w{_MARK}]|[-/&@.'’](?=\w)|(?<=\d)[,:](?=\d)))*   # t-shirt, o'clock, 9:30
    | \.{{2,}} | -{{2,}}
    | \S(?:\u200d\S|[{_MARK}])*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(rf"{_CLITIC}|[,;:!?%)\]}}”’]|\.+", re.IGNORECASE)
_OPENING = frozenset("([{“‘$£€#")
_STOPS = frozenset(".!?")


def find_words(text: str) -> Iterator[re.Match[str]]:
    """Each word and punctuation mark, with its place in the text."""
    return _WORD.finditer(text)


def split_words(text: str) -> list[str]:
    """
    >>> split_words("A dog's t-shirt.")
    ['A', 'dog', "'s", 't-shirt', '.']
    """
    return _WORD.findall(text)


def join_words(words: Iterable[str]) -> str:
    """
    >>> join_words("A dog 's ball , in the girls ' room .".split())
    "A dog's ball, in the girls' room."
    """
    words = list(words)
    text, glued = "", True
    open_quotes: set[str] = set()
    for index, word in enumerate(words):
        opens, closes = word in _OPENING, bool(_CLOSING.fullmatch(word))
        if word in ('"', "'"):
            possessive = word == "'" and (text.endswith(("s", "S")) or word not in words[index + 1 :])
            closes = word in open_quotes or possessive
            opens = not closes
            open_quotes = open_quotes | {word} if opens else open_quotes - {word}
        text += word if glued or closes else " " + word
        glued = opens
    return text


def as_typed(text: str) -> str:
    """The text with the spacing that a person would type, whether or not it came tokenised."""
    return join_words(split_words(text))


def as_tokenised(text: str) -> str:
    """The lower-cased, tokenised form that the ViPG paper's figures are measured on."""
    return " ".join(split_words(text.lower()))


def comparison_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Character offsets of the sentences. A line break or a stop ends one, but not a stop inside quotes."""
    spans: list[tuple[int, int]] = []
    ended = stopped = quoted = False
    for word in find_words(text):
        gap = text[spans[-1][1] : word.start()] if spans else ""
        if (
            ended
            and spans
            and not word[0][0].isupper()
            and _is_abbreviation(text[max(spans[-1][1] - 16, 0) : spans[-1][1]])
        ):
            ended = False
        if not spans or "\n" in gap or "\r" in gap or (ended and gap and word[0] not in _STOPS):
            spans.append(word.span())
            stopped = quoted = False
        else:
            spans[-1] = (spans[-1][0], word.end())
        quoted = not quoted if word[0] in '"“”' else quoted
        stopped = word[0] in _STOPS or (stopped and word[0] in '"”')
        ended = stopped and not quoted
    return spans


def _is_abbreviation(before: str) -> bool:
    """Whether these characters end with one and its stop, as "3 ft." and "2 in." do."""
    found = re.search(r"(\d ?)?(?<![^\W\d])([^\W\d_]+)\.$", before.lower())
    return bool(found and (found[2] in _ABBREVIATIONS or (found[1] and found[2] in ("in", "m", "g", "l"))))


def capitalise(text: str) -> str:
    """
    >>> capitalise('"stop" signs'), capitalise("2 dogs")
    ('"Stop" signs', '2 dogs')
    """
    return re.sub(r"\w", lambda first: first[0].upper(), text, count=1)
