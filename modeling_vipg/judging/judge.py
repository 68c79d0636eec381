"""The judge: a small cross-encoder that gives the probability that a rewrite is `ok`."""

import os
from collections.abc import Sequence
from typing import Any, Self

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from processors.batches import like_lengths
from processors.checkpoints import load_whole_model
from processors.hub import HubOptions, located
from processors.text.words import as_typed

OK, MEANING = "ok", "meaning"
# In a judge's config: the slope and the shift of Platt's scaling, fitted on held-out examples.
CALIBRATION = "same_calibration"
BATCH_SIZE = 32
# Attention's memory grows with the square of a row's length.
_TOKEN_PAIRS_PER_BATCH = 1_000_000


def judge_inputs(tokenizer: Any, sources: Sequence[str], rewrites: Sequence[str]) -> list[list[int]]:
    """Capitals, spacing and the final stop are restored by rule, so the judge never sees them."""
    sides = ([as_typed(text).lower().rstrip(".!") for text in side] for side in (sources, rewrites))
    return list(tokenizer(*sides, split_special_tokens=True)["input_ids"])


class Judge:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        if not {OK, MEANING} <= model.config.label2id.keys():
            raise ValueError(
                f"{model.name_or_path} is not a judge: none of its labels is {OK!r}. For an NLI model, use verifier."
            )

    @classmethod
    def load(cls, name: str | os.PathLike[str], device: torch.device, hub: HubOptions) -> Self:
        name, hub = located(name, hub)
        model = load_whole_model(AutoModelForSequenceClassification.from_pretrained, name, dtype=torch.float32, **hub)
        return cls(model.to(device), AutoTokenizer.from_pretrained(name, **hub))

    def scores(self, sources: Sequence[str], rewrites: Sequence[str]) -> list[float]:
        """The probability of `ok`. It is rounded, since a sum's last digits depend on the batch and the threads."""
        chances = self._logits(sources, rewrites, BATCH_SIZE).softmax(dim=-1)[:, self.model.config.label2id[OK]]
        return [round(chance, 3) for chance in chances.tolist()]

    def sameness(self, sources: Sequence[str], rewrites: Sequence[str], batch_size: int = BATCH_SIZE) -> list[float]:
        """The calibrated probability that the two say the same, however badly."""
        slope, shift = getattr(self.model.config, CALIBRATION, (1.0, 0.0))
        odds = log_odds_of_same(self._logits(sources, rewrites, batch_size), self.model.config.label2id[MEANING])
        return [round(chance, 3) for chance in (slope * odds + shift).sigmoid().tolist()]

    @torch.inference_mode()
    def _logits(self, sources: Sequence[str], rewrites: Sequence[str], batch_size: int) -> torch.Tensor:
        rows = judge_inputs(self.tokenizer, sources, rewrites) if sources else []
        logits = torch.zeros(len(rows), self.model.config.num_labels)
        for batch in like_lengths(rows, batch_size):
            ids = torch.tensor([rows[number] for number in batch], device=self.model.device)
            parts = ids.split(max(1, _TOKEN_PAIRS_PER_BATCH // ids.shape[1] ** 2))
            logits[batch] = torch.cat([self.model(part).logits.float().cpu() for part in parts])
        return logits


def log_odds_of_same(logits: torch.Tensor, meaning: int) -> torch.Tensor:
    others = [label for label in range(logits.shape[1]) if label != meaning]
    return logits[:, others].logsumexp(dim=-1) - logits[:, meaning]
