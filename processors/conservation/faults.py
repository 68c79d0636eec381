"""What the checks report."""

from collections.abc import Sequence
from dataclasses import dataclass

Span = tuple[int, int]

FAULT_KINDS = ("count", "colour", "names", "negation", "place", "roles", "order", "dropped", "invented")
# Only the judge can tell that one word isn't another's synonym. The fact check calls this dropped and invented.
REPLACED = "replaced"


@dataclass(frozen=True)
class Fault:
    """`kind` is one of `FAULT_KINDS` or `REPLACED`, and the spans are `[start, end)` character offsets."""

    kind: str
    message: str
    source_spans: tuple[Span, ...] = ()
    output_spans: tuple[Span, ...] = ()


def describe(kind: str, source: str, output: str, lost: Sequence[Span], gained: Sequence[Span]) -> Fault:
    """
    >>> describe("count", "two big dogs", "a dog", [(0, 3), (4, 7)], []).message
    'lost "two big"'
    """
    lost, gained = _joined(source, lost), _joined(output, gained)
    ours, theirs = (
        ", ".join(f'"{text[start:end]}"' for start, end in spans) for text, spans in ((source, lost), (output, gained))
    )
    message = f"{ours} became {theirs}" if lost and gained else f"lost {ours}" if lost else f"added {theirs}"
    return Fault(kind, message, lost, gained)


def _joined(text: str, spans: Sequence[Span]) -> tuple[Span, ...]:
    """Words that stand together are one span."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        touches = joined and not text[joined[-1][1] : start].strip(" -")
        joined.append((joined.pop()[0] if touches else start, end))
    return tuple(joined)
