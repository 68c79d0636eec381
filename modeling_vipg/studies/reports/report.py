"""Scorecards as one HTML page that needs no other file."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from modeling_vipg.studies.reports.plot import diversity_plot, system_colour
from modeling_vipg.studies.reports.scorecards import Scorecard

# The plot and the worst outputs are made from these.
REPORT_METRICS = ("self_bleu", "facts_kept")
_WORST_SHOWN = 15


def render_report(cards: Mapping[str, Scorecard], sources_name: str, scorers: Mapping[str, Mapping[str, Any]]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    systems = [
        {"name": name, "card": card, "colour": system_colour(index), "worst": _worst_outputs(card)}
        for index, (name, card) in enumerate(cards.items())
    ]
    return environment.get_template("report.html").render(
        sources_name=sources_name, systems=systems, scorers=scorers, plot=diversity_plot(list(cards.values()))
    )


def marked_pieces(text: str, spans: Iterable[Sequence[int]]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it lies in a span. Spans may overlap."""
    inside = {index for start, end in spans for index in range(start, end)}
    runs = groupby(enumerate(text), key=lambda character: character[0] in inside)
    return [("".join(character for _, character in run), marked) for marked, run in runs]


def _worst_outputs(card: Scorecard) -> list[dict[str, Any]]:
    """Empty outputs lead. Then come those with the most kinds of fault, the shortest first, as the quickest to read."""

    def badness(line: int) -> tuple[bool, int, int]:
        output, source = card.pairs[line]
        return not output.strip(), len({fault["kind"] for fault in card.faults[line]}), -len(source)

    rows = []
    for line in sorted(card.faults, key=badness, reverse=True)[:_WORST_SHOWN]:
        (output, source), faults = card.pairs[line], card.faults[line]
        rows.append(
            {
                "line": line,
                "source": marked_pieces(source, (span for fault in faults for span in fault["source_spans"])),
                "output": marked_pieces(output, (span for fault in faults for span in fault["output_spans"])),
                "faults": faults,
            }
        )
    return rows
