"""The protocol of Table 1, which docs/results/extraction.md sets out, and the tuning of thresholds under it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.extraction.clustering import METHODS, Labels
from modeling_vgp.extraction.similarities import CaptionedImage, Scores
from modeling_vgp.metrics.ari import MeanAri, mean_ari
from modeling_vgp.metrics.pairwise import Pairwise, best_threshold
from processors.corpora.grounded_data import annotated_phrases
from processors.phrases.places import phrase_key, phrases_at

SUBSETS = ("all", "single", "multi")
_GRIDS = {"average_linkage": np.linspace(0.05, 0.95, 19), "affinity_propagation": np.linspace(45, 95, 11)}


@dataclass
class GoldImage:
    """An image with only the phrases that are scored, and their true clusters."""

    image: CaptionedImage
    clusters: Labels
    boxes: Sequence[tuple[float, ...]] = ()

    @classmethod
    def from_row(cls, row: Mapping[str, Any], feature_file: str | None = None, protocol: str = "paper") -> "GoldImage":
        marked = annotated_phrases(row, scored_only=True, by_type=protocol == "paper")
        return cls(
            CaptionedImage(row["captions"], marked.spans, feature_file), np.array(marked.clusters, int), marked.boxes
        )

    @cached_property
    def _keys(self) -> list[str]:
        return [phrase_key(phrase["text"]) for phrase in phrases_at(self.image.captions, self.image.spans)]

    def _in(self, subset: str) -> Any:
        return np.array([subset == "all" or (" " in key) == (subset == "multi") for key in self._keys], bool)

    def first_mentions(self, subset: str = "all") -> Any:
        return self._in(subset) & np.array([self._keys.index(key) == at for at, key in enumerate(self._keys)], bool)

    def pairs(self, subset: str = "all") -> Any:
        """Where the pairs that count lie in a square of the phrases: in different captions, and worded differently."""
        captions = np.repeat(np.arange(len(self.image.spans)), list(map(len, self.image.spans)))
        keys, chosen = np.array(self._keys, str), self._in(subset)
        return np.triu((captions[:, None] != captions) & (keys[:, None] != keys) & chosen[:, None] & chosen)


def pair_scores(gold: Sequence[GoldImage], scores: Sequence[Scores], subset: str = "all") -> tuple[Any, Any]:
    """The similarity of every pair that counts, and whether it is a paraphrase."""
    masks = [image.pairs(subset) for image in gold]
    similarities = [each.by_phrase()[mask] for each, mask in zip(scores, masks, strict=True)]
    truths = [np.equal.outer(image.clusters, image.clusters)[mask] for image, mask in zip(gold, masks, strict=True)]
    return np.concatenate(similarities).astype(float), np.concatenate(truths).astype(int)


def _only(labels: Sequence[Labels], masks: Sequence[Any]) -> list[list[int]]:
    return [each[mask].tolist() for each, mask in zip(labels, masks, strict=True)]


def _peak(grid: Sequence[float], score: Callable[[float], float]) -> float:
    """Every other value is tried, and then the two beside the best."""
    tried = {at: score(grid[at]) for at in range(0, len(grid), 2)}
    best = max(tried, key=tried.__getitem__)
    tried |= {at: score(grid[at]) for at in (best - 1, best + 1) if 0 <= at < len(grid)}
    return round(float(grid[max(tried, key=tried.__getitem__)]), 2)


def tune(config: VGPConfig, gold: Sequence[GoldImage], scores: Sequence[Scores]) -> None:
    """Set the config's thresholds and its preference to those that do best on these images."""
    config.pair_thresholds = {subset: best_threshold(*pair_scores(gold, scores, subset))[0] for subset in SUBSETS}
    firsts = [image.first_mentions() for image in gold]
    truth = _only([image.clusters for image in gold], firsts)
    for method, (_, setting) in METHODS.items():

        def ari(value: float, method: str = method) -> float:
            return mean_ari(_only([each.clusters(config, method, value) for each in scores], firsts), truth) or 0.0

        setattr(config, setting, _peak(_GRIDS[method].tolist(), ari))


def table_figures(
    config: VGPConfig, gold: Sequence[GoldImage], scores: Sequence[Scores], clustering: str | None = None
) -> dict[str, Any]:
    """`ari`, `precision`, `recall` and `f1`, the same for each subset, `ari_every_mention`, and the share of the
    images that are `wholly_right`. A figure is `None` where it is undefined."""
    found, truth = [each.clusters(config, clustering) for each in scores], [image.clusters for image in gold]
    ari, pairwise = MeanAri(keep_in_memory=True), Pairwise(keep_in_memory=True)
    figures: dict[str, Any] = {"images": len(gold)}
    for subset in SUBSETS:
        firsts = [image.first_mentions(subset) for image in gold]
        measured = ari.compute(predictions=_only(found, firsts), references=_only(truth, firsts))
        similarities, labels = pair_scores(gold, scores, subset)
        measured |= dict.fromkeys(("precision", "recall", "f1")) | {"pairs": len(labels)}
        if len(labels):
            threshold = (config.pair_thresholds or {}).get(subset, 0.5)
            measured |= pairwise.compute(predictions=similarities, references=labels, threshold=threshold)
        figures |= {name if subset == "all" else f"{name}_{subset}": value for name, value in measured.items()}
    whole = [np.array_equal(a[:, None] == a, b[:, None] == b) for a, b in zip(found, truth, strict=True)]
    return figures | {"ari_every_mention": mean_ari(found, truth), "wholly_right": 100 * float(np.mean(whole))}
