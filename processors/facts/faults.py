"""What the fact check reports."""

from dataclasses import dataclass

Span = tuple[int, int]

FAULT_KINDS = ("count", "colour", "names", "negation", "place", "roles", "dropped", "invented")


@dataclass(frozen=True)
class Fault:
    """A fact that differs. `kind` is one of `FAULT_KINDS`, and the spans are `[start, end)` character offsets."""

    kind: str
    message: str
    source_spans: tuple[Span, ...] = ()
    output_spans: tuple[Span, ...] = ()
