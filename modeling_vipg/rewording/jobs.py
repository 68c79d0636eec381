"""A sentence on its way through the checked path, the candidates for it, and what a writer has to offer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from modeling_vipg.rewording.protection import Aligned, Protected
from modeling_vipg.rewording.sentences import Anchor, Sentence


@dataclass(eq=False)
class Job:
    """`passed` has the candidates that passed every hard check, and `trusted` those of them that end the search.

    The path keeps `missing` and `is_too_close` up to date, and a writer reads them to choose its next attempt.
    """

    sentence: Sentence
    source: Protected
    missing: int
    is_too_close: bool = False
    seen: set[str] = field(default_factory=set)
    passed: list["Candidate"] = field(default_factory=list)
    trusted: list["Candidate"] = field(default_factory=list)


@dataclass(eq=False)
class Candidate:
    """`text` and `places` are filled in by the path, unless the writer knows them. `score` is the writer's own until
    a judge has read it beside `judged_against`, or else beside the source."""

    job: Job
    writer: str
    rewrite: Aligned
    score: float = 0.0
    text: str = ""
    places: Mapping[Anchor, tuple[int, int]] = field(default_factory=dict)
    judged_against: str = ""
    overlap: float = 1.0


class Checks(Enum):
    """Which hard checks a writer's candidates get."""

    CONSERVED = auto()  # Those of `PINNED`, and a content word is lost or gained only by a known swap.
    PINNED = auto()  # Numbers, colours and their kin stay, word for word.
    FREE = auto()  # They stay, in any words.


class Writer(Protocol):
    checks: Checks

    def propose(self, jobs: Sequence[Job]) -> Iterator[list[Candidate]]:
        """Rounds of candidates. Each round is checked before the next is asked for."""
        ...
