"""Diversity against meaning: a numbered point for each system, and a panel for each measure of meaning."""

import io
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure

from modeling_vipg.studies.reports.scorecards import Scorecard

_MEANING = {"facts_kept": "Facts kept, %", "same_meaning": "Same meaning, %", "bertscore": "BERTScore"}
_COLOURS = (
    "#1f5fa8",
    "#c2571a",
    "#2b7a3d",
    "#a82a3a",
    "#6b48a3",
    "#7a5239",
    "#b03a86",
    "#56606b",
    "#77750f",
    "#0f7b87",
)


def system_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def diversity_plot(cards: Sequence[Scorecard]) -> str:
    """An `<svg>` element. It needs `self_bleu` and at least one measure of meaning, and holds no user's text."""
    metrics = [metric for metric in _MEANING if cards[0].scores.get(metric) is not None]
    figure = Figure(figsize=(max(4 * len(metrics), 6), 4), layout="constrained")
    for metric, axes in zip(metrics, figure.subplots(ncols=len(metrics), squeeze=False)[0], strict=True):
        lowest = 0.0
        for index, card in enumerate(cards):
            x, y, colour = 100 - (card.scores["self_bleu"] or 0), card.scores[metric] or 0, system_colour(index)
            low, high = card.intervals.get(metric) or (y, y)
            lowest = min(lowest, low)
            axes.vlines(x, low, high, color=colour, linewidth=1.2)
            axes.plot(x, y, "o", color=colour, markersize=13, markeredgecolor="white", markeredgewidth=0.6)
            axes.text(
                x, y, str(index + 1), color="white", fontsize=7.5, weight="bold", ha="center", va="center_baseline"
            )
        axes.set(xlim=(-4, 104), ylim=(lowest - 4, 104), xlabel="Diversity (100 - Self-BLEU)", title=_MEANING[metric])
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "vipg"}):  # The same scores give the same bytes.
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]
