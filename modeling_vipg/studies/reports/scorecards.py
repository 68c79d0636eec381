"""Every metric, for several systems' outputs of the same sources."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from modeling_vipg.metrics import bertscore, perplexity, same_meaning
from modeling_vipg.metrics.colours_counts_kept import ColoursCountsKept
from modeling_vipg.metrics.facts_kept import FactsKept
from modeling_vipg.metrics.same_facts import SameFacts
from modeling_vipg.metrics.scoring_models import BATCH_SIZE, Device, Pair
from modeling_vipg.metrics.self_bleu import SelfBleu
from modeling_vipg.metrics.unchanged import Unchanged
from processors.corpora.line_sample import sample_lines
from processors.intervals import Interval, mean_interval, share_interval
from processors.results.digests import model_digest
from processors.results.store import ResultStore

_FAST: dict[str, Any] = {
    "self_bleu": SelfBleu,
    "facts_kept": FactsKept,
    "colours_counts_kept": ColoursCountsKept,
    "same_facts": SameFacts,
    "unchanged": Unchanged,
}
_SLOW: dict[str, tuple[Any, Any]] = {
    "bertscore": (bertscore.score_pairs, mean_interval),
    "perplexity": (perplexity.score_pairs, mean_interval),
    "same_meaning": (same_meaning.score_pairs, share_interval),
}
# The slow metrics, each with the settings that its scores depend on.
SCORERS: dict[str, dict[str, Any]] = {
    "bertscore": {"model": bertscore.SCORING_MODEL, "layer": bertscore.SCORING_LAYER},
    "perplexity": {"model": perplexity.SCORING_MODEL},
    "same_meaning": {"model": same_meaning.SCORING_MODEL},
}


@dataclass
class Scorecard:
    """One system's results. `pairs` and `faults` are keyed by line number, from 1."""

    pairs: dict[int, Pair]
    scores: dict[str, float | None] = field(default_factory=dict)
    sample: int | None = None
    intervals: dict[str, Interval | None] = field(default_factory=dict)
    facts_failed: dict[str, float] | None = None
    faults: dict[int, list[dict[str, Any]]] = field(default_factory=dict)


def score_systems(
    sources: Sequence[str],
    systems: Mapping[str, Sequence[str]],
    metrics: Sequence[str],
    *,
    scorers: Mapping[str, Mapping[str, Any]] = SCORERS,
    sample: int | None = None,
    seed: int = 0,
    device: Device = "cpu",
    batch_size: int = BATCH_SIZE,
    cache: Path | None = None,
) -> dict[str, Scorecard]:
    """The slow metrics read the same `sample` of lines for every system. One that `scorers` lacks scores `None`."""
    cards = {name: Scorecard(_numbered_pairs(outputs, sources)) for name, outputs in systems.items()}
    lines = {index + 1 for index in sample_lines(sources, sample, seed)}
    is_sampled = len(lines) < len(sample_lines(sources, None))
    chosen = {
        name: [pair for line, pair in card.pairs.items() if line in lines or not is_sampled]
        for name, card in cards.items()
    }
    for metric in metrics:
        if metric in _FAST:
            for card in cards.values():
                _add_fast_metric(card, metric)
        elif metric not in scorers:
            for card in cards.values():
                card.scores[metric] = None
        else:
            score_pairs, interval = _SLOW[metric]
            scorer = partial(score_pairs, **scorers[metric], device=device, batch_size=batch_size)
            every_pair = (pair for pairs in chosen.values() for pair in pairs)
            model = cache and model_digest(scorers[metric]["model"])
            with ResultStore(cache) as store:
                known = store.get_each([metric, {**scorers[metric], "model": model}], every_pair, scorer)
            for name, card in cards.items():
                scores = [known[pair] for pair in chosen[name]]
                card.scores[metric] = fmean(scores)
                if is_sampled:
                    card.sample, card.intervals[metric] = len(scores), interval(scores)
    return cards


def _numbered_pairs(outputs: Sequence[str], sources: Sequence[str]) -> dict[int, Pair]:
    """A line that is blank on both sides is layout. An empty output of a real source counts."""
    return {line: pair for line, pair in enumerate(zip(outputs, sources, strict=True), 1) if "".join(pair).strip()}


def _add_fast_metric(card: Scorecard, metric: str) -> None:
    outputs, sources = map(list, zip(*card.pairs.values(), strict=True))
    result = _FAST[metric](keep_in_memory=True).compute(predictions=outputs, references=sources)
    card.scores[metric] = result[metric]
    if metric == "facts_kept":
        card.facts_failed = result["facts_failed"]
        card.faults = {line: faults for line, faults in zip(card.pairs, result["faults"], strict=True) if faults}
