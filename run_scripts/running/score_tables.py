"""Scores as a table that reads well in a terminal, and is also Markdown."""

from collections.abc import Sequence

from processors.datafiles.messages import printable


def score_cell(score: float | None, interval: Sequence[float] | None = None, digits: int = 2) -> str:
    if score is None:
        return "n/a"
    return f"{score:.{digits}f}" + (f" ({interval[0]:.{digits}f} to {interval[1]:.{digits}f})" if interval else "")


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [[printable(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    first, *widths = (max(3, *map(len, column)) for column in zip(*cells, strict=True))
    lines = [[name.ljust(first), *map(str.rjust, rest, widths)] for name, *rest in cells]
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
