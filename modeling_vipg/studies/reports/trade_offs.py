"""How a check trades true pairs passed for false pairs rejected."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from modeling_vipg.studies.reports.plot import system_colour
from processors.text.overlap import text_overlap


class Labelled(NamedTuple):
    source: str
    rewrite: str
    is_true: bool
    subset: str


def passed_at(is_true: np.ndarray, scores: np.ndarray, rejected: float) -> float | None:
    """The most true pairs, in percent, that a threshold passes while it rejects this share of the false ones.

    >>> passed_at(np.array([True, True, False, False]), np.array([0.9, 0.4, 0.5, 0.1]), 0.95)
    50.0
    """
    if is_true.all() or not is_true.any():
        return None
    false_passed, true_passed, _ = roc_curve(is_true, scores, drop_intermediate=False)
    return 100 * float(true_passed[false_passed <= 1 - rejected + 1e-9].max())


def figures(rows: Sequence[Labelled], listed: Sequence[float], threshold: float) -> dict[str, float | None]:
    """The hard pairs are the third of the true ones with the least overlap, and of the false ones with the most."""
    scores, is_true = np.array(listed), np.array([row.is_true for row in rows])
    overlaps = np.array([text_overlap(row.rewrite, row.source) for row in rows])
    is_far = is_true & (overlaps <= np.quantile(overlaps[is_true], 1 / 3))
    is_near = ~is_true & (overlaps >= np.quantile(overlaps[~is_true], 2 / 3))
    is_swap, passes = np.array([row.subset.startswith("swap") for row in rows]), scores >= threshold
    return {
        "True pairs passed, with 95% of the false ones rejected": passed_at(is_true, scores, 0.95),
        "The same in the swap subsets, with 90% rejected": passed_at(is_true[is_swap], scores[is_swap], 0.9),
        f"True pairs passed at {threshold}": 100 * passes[is_true].mean(),
        "Of those with little overlap": 100 * passes[is_far].mean(),
        f"False pairs passed at {threshold}": 100 * passes[~is_true].mean(),
        "Of those with much overlap": 100 * passes[is_near].mean(),
        "Brier score, times 100": 100 * ((scores - is_true) ** 2).mean(),
    }


def trade_off_plot(
    rows: Sequence[Labelled], scores: Mapping[str, Sequence[float]], speeds: Mapping[str, float | None]
) -> str:
    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    for index, (name, its) in enumerate(scores.items()):
        false_passed, true_passed, _ = roc_curve([row.is_true for row in rows], its)
        label = name.replace("$", r"\$") + (f", {speeds[name]:.1f} pairs/s" if speeds[name] else "")
        axes.plot(100 - 100 * false_passed, 100 * true_passed, color=system_colour(index), label=label)
    axes.set(xlim=(70, 100), ylim=(50, 100), xlabel="False pairs rejected, %", ylabel="True pairs passed, %")
    axes.grid(color="#e6e6e6")
    axes.legend(loc="lower left")
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "vipg", "svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return svg.getvalue()
