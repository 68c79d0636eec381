"""Scores extraction from raw captions, where the processor finds the phrases and may find the wrong ones."""

from collections.abc import Sequence

import numpy as np

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.extraction.clustering import Labels, Matrix
from modeling_vgp.extraction.similarities import Scores
from processors.phrases.places import Span

Spans = Sequence[Sequence[Span]]
_MISSED = -1


def _places(spans: Spans) -> list[tuple[int, ...]]:
    return [(caption, *span) for caption, of_caption in enumerate(spans) for span in of_caption]


def span_figures(found: Sequence[Spans], marked: Sequence[Spans]) -> dict[str, float]:
    """A phrase is right only if both its ends are. Each argument has an entry for each image."""
    ours, theirs = (
        {(n, *place) for n, spans in enumerate(side) for place in _places(spans)} for side in (found, marked)
    )
    right = 100 * len(ours & theirs)
    return {
        "span_precision": right / max(1, len(ours)),
        "span_recall": right / max(1, len(theirs)),
        "span_f1": 2 * right / max(1, len(ours) + len(theirs)),
    }


class AlignedScores(Scores):
    """The scores of the found phrases, read at the true ones. One that wasn't found exactly is like no other."""

    def __init__(self, scores: Scores, found: Spans, marked: Spans) -> None:
        super().__init__(scores.rows, scores.similarity)
        index = {place: at for at, place in enumerate(_places(found))}
        self.matches = np.array([index.get(place, _MISSED) for place in _places(marked)], int)

    def by_phrase(self) -> Matrix:
        return np.pad(super().by_phrase(), (0, 1))[np.ix_(self.matches, self.matches)]

    def clusters(self, config: VGPConfig, method: str | None = None, setting: float | None = None) -> Labels:
        found = np.append(super().clusters(config, method, setting), _MISSED)[self.matches]
        return np.where(self.matches == _MISSED, -1 - np.arange(len(found)), found)
