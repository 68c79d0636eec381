"""Entailment in both directions. Its model is a judge: nothing that trains, generates or ranks may use it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import evaluate
from transformers import AutoModelForSequenceClassification

from modeling_vipg.judging.entailment import THRESHOLD, encode_cases, entailment_chances
from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from modeling_vipg.metrics.scoring_models import BATCH_SIZE, Device, Pair
from modeling_vipg.metrics.scoring_models import batches, check_length, load_scorer, mean_score, scored_texts

SCORING_MODEL = "facebook/bart-large-mnli"


def _entailed(cases: Sequence[Pair], tokenizer: Any, judge: Any) -> list[bool]:
    """Whether the first text of each case entails the second."""
    if not cases:
        return []
    premises, hypotheses = zip(*cases, strict=True)
    inputs = encode_cases(tokenizer, premises, hypotheses)
    check_length(inputs, tokenizer, premises + hypotheses, "Entailment")
    return (entailment_chances(judge, inputs) > THRESHOLD).tolist()


def score_pairs(
    pairs: Iterable[Pair], model: str = SCORING_MODEL, device: Device = "cpu", batch_size: int = BATCH_SIZE
) -> Iterator[tuple[Pair, float]]:
    """Each distinct pair with 100 or 0, in no set order."""
    tokenizer, judge = load_scorer(AutoModelForSequenceClassification, model, str(device))
    to_judge: dict[Pair, Pair] = {}
    for pair in dict.fromkeys(pairs):
        output, source = scored_texts(pair, tokenizer, together=True)
        if output and source and output != source:
            to_judge[pair] = (output, source)
        else:
            yield pair, 100.0 * bool(output and source)
    ordered = sorted(to_judge, key=lambda pair: len(tokenizer.tokenize(" ".join(to_judge[pair]), verbose=False)))
    for batch in batches(ordered, batch_size, "Entailment"):
        # Dropping a fact is the commoner fault, so that direction goes first, and spares most of the second.
        forward = _entailed([to_judge[pair] for pair in batch], tokenizer, judge)
        passed = [pair for pair, entailed in zip(batch, forward, strict=True) if entailed]
        backward = _entailed([to_judge[pair][::-1] for pair in passed], tokenizer, judge)
        both = {pair for pair, entailed in zip(passed, backward, strict=True) if entailed}
        yield from ((pair, 100.0 * (pair in both)) for pair in batch)


class SameMeaning(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "The percentage of outputs that entail their source, and that it entails. It misses about half of "
            "all changed meanings, so only a low score proves anything.",
            settings="model, device, batch_size",
        )

    def _compute(self, predictions: list[str], references: list[str], **settings: Any) -> dict[str, float]:
        pairs = list(zip(predictions, references, strict=True))
        return {"same_meaning": mean_score(score_pairs(pairs, **settings), pairs)}
