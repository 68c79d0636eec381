"""Finds any of many terms in a text, in time that doesn't grow with their number."""

import re
from collections.abc import Iterable, Iterator


def _folded(text: str) -> list[tuple[int, str]]:
    """Each character with its offset, in lower case, and with one space for any run of white space."""
    return [(m.start(), " " if m[0].isspace() else m[0].lower()[0]) for m in re.finditer(r"\s+|.", text, re.DOTALL)]


class Terms:
    """A term matches in any letter case, from the start of a word.

    >>> list(Terms(["hot  dog", "dog"]).places("A Hot dog, two dogs and a bulldog"))
    [(2, 9), (6, 9), (15, 18)]
    """

    def __init__(self, terms: Iterable[str]) -> None:
        self._terms = {"".join(character for _, character in _folded(term.strip())) for term in terms} - {""}
        self._lengths = sorted({len(term) for term in self._terms}, reverse=True)

    def places(self, text: str) -> Iterator[tuple[int, int]]:
        """The offsets of the longest term that starts at each place."""
        if not self._terms:
            return
        characters = _folded(text)
        folded = "".join(character for _, character in characters)
        for at in range(len(folded)):
            if at == 0 or not folded[at - 1].isalpha():
                runs = (folded[at : at + length] for length in self._lengths)
                if term := next((run for run in runs if run in self._terms), ""):
                    yield characters[at][0], characters[at + len(term) - 1][0] + 1
