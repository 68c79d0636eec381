"""How one word of a caption bears on another."""

from dataclasses import dataclass

MODIFIES = "modifies"
SUBJECT, OBJECT, RECIPIENT = "subject", "object", "recipient"
# The passive's counterparts: its verb undergoes, and "by" brings the agent.
UNDERGOES, AGENT = "undergoes", "agent"
IS, WEARS, HAS = "is", "wear", "have"


@dataclass(slots=True)
class Link:
    """`word` bears on one of `hosts`: a colour on its noun, an object on its verb, a verb on its subject.

    Several hosts mean that the wording allows each. `label` is a name above, or a preposition, found at `marker`.
    `doers` are the subjects of a verb among the hosts: a man who reads on a bench is a man on a bench.
    """

    word: int
    label: str
    hosts: frozenset[int]
    doers: frozenset[int] = frozenset()
    marker: int | None = None
