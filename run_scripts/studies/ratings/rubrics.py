"""What raters are asked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rubric:
    """Each of `questions` is a column, filled with one of `answers`. `ordered` answers are points on a scale."""

    questions: tuple[str, ...]
    answers: tuple[str, ...]
    ordered: bool
    raters_per_item: int
    rates_unchanged: bool
    instructions: str


_SCALES = """\
Each row has a description and a rewording of it. Give the rewording a whole number from 1 to 5 in each column.
Judge each column apart from the others, and ignore capitals and spacing. Leave the id column as it is.

relevance: does it say what the source says? 1 is unrelated, 3 changes or loses a detail, 5 says just the same.
fluency: is it good English? 1 can't be understood, 3 has mistakes but is clear, 5 is flawless.
lexical_diversity: does it use other words? 1 has the same words, 3 changes some, 5 changes most that could change.
syntactic_diversity: is it built differently? 1 has the same structure, 3 moves or recasts a part, 5 is rebuilt.
"""
_LABELS = """\
Each row has a description and a rewording of it. Give the rewording one label. Ignore capitals and spacing, and
leave the id column as it is.

ok: it would fit every photo that the source fits, adds and loses nothing, and reads like a caption. Another tense,
    article, word order or everyday synonym is fine.
meaning: it changes, adds or loses a fact: how many, singular or plural, a colour or other attribute, a thing, an
    action, where something is, or who does what.
grammar: the meaning is the same, but the English is wrong or plainly unnatural.
"""

RUBRICS = {
    "scales": Rubric(
        questions=("relevance", "fluency", "lexical_diversity", "syntactic_diversity"),
        answers=("1", "2", "3", "4", "5"),
        ordered=True,
        raters_per_item=3,
        rates_unchanged=True,
        instructions=_SCALES,
    ),
    "labels": Rubric(
        questions=("label",),
        answers=("ok", "meaning", "grammar"),
        ordered=False,
        raters_per_item=1,
        rates_unchanged=False,
        instructions=_LABELS,
    ),
}
