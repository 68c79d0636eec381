"""A whole text, followed by two control tokens that ask for a kind of rewrite.

In training the controls are read off the pair. At run time they are a request.
"""

from dataclasses import dataclass

from processors.text.overlap import text_overlap
from processors.text.words import split_words

# A rewrite's level of change is the number of these that its overlap with the source falls below.
LEVEL_OVERLAPS = (0.62, 0.48, 0.36, 0.25)
CHANGE_TOKENS = tuple(f"<CHANGE_{level}>" for level in range(len(LEVEL_OVERLAPS) + 1))
SAME_OPENING, NEW_OPENING, ANY_OPENING = OPENING_TOKENS = ("<SAME_OPENING>", "<NEW_OPENING>", "<ANY_OPENING>")
CONTROL_TOKENS = CHANGE_TOKENS + OPENING_TOKENS
USUAL_LEVEL = 2


def change_level(overlap: float) -> int:
    return sum(overlap < bound for bound in LEVEL_OVERLAPS)


@dataclass(frozen=True)
class TextSequence:
    """What `ViPGProcessor.split` gives for `object_scope="text"`. `rewrite` is the label, where there is one."""

    text: str
    level: int = USUAL_LEVEL
    opening: str = ANY_OPENING
    rewrite: str | None = None

    @classmethod
    def of_pair(cls, text: str, rewrite: str, tell_opening: bool = True) -> "TextSequence":
        """
        >>> print(TextSequence.of_pair("A dog runs on sand", "On sand, a dog runs"))
        A dog runs on sand <CHANGE_2> <NEW_OPENING>
        """
        opening = SAME_OPENING if _opening(text) == _opening(rewrite) else NEW_OPENING
        level = change_level(text_overlap(rewrite, text))
        return cls(text, level, opening if tell_opening else ANY_OPENING, rewrite)

    @property
    def controls(self) -> list[str]:
        return [CHANGE_TOKENS[self.level], self.opening]

    def __str__(self) -> str:
        return " ".join([self.text, *self.controls])


def _opening(text: str) -> list[str]:
    return ["a" if word in ("an", "the") else word for word in split_words(text.lower())[:1]]
