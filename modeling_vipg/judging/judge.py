"""The judge: a small cross-encoder that gives the probability that a rewrite is `ok`."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from processors.batches import like_lengths
from processors.checkpoints import load_whole_model
from processors.text.words import as_typed

OK = "ok"
BATCH_SIZE = 32


def judge_inputs(tokenizer: Any, sources: Sequence[str], rewrites: Sequence[str]) -> list[list[int]]:
    """Capitals, spacing and the final stop are restored by rule, so the judge never sees them."""
    sides = ([as_typed(text).lower().rstrip(".!") for text in side] for side in (sources, rewrites))
    return list(tokenizer(*sides, split_special_tokens=True)["input_ids"])


class Judge:
    def __init__(self, name: str | os.PathLike[str], device: torch.device) -> None:
        load = AutoModelForSequenceClassification.from_pretrained
        self.model = load_whole_model(load, name, dtype=torch.float32).to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        if OK not in self.model.config.label2id:
            raise ValueError(f"{name} is not a judge: none of its labels is {OK!r}. For an NLI model, use verifier.")

    @torch.inference_mode()
    def scores(self, sources: Sequence[str], rewrites: Sequence[str]) -> list[float]:
        """Rounded, since the last digits of a sum depend on the batch and the threads."""
        rows = judge_inputs(self.tokenizer, sources, rewrites) if sources else []
        scores: dict[int, float] = {}
        for batch in like_lengths(rows, BATCH_SIZE):
            ids = torch.tensor([rows[number] for number in batch], device=self.model.device)
            chances = self.model(ids).logits.softmax(dim=-1)[:, self.model.config.label2id[OK]]
            scores.update(zip(batch, chances.tolist(), strict=True))
        return [round(scores[number], 3) for number in range(len(rows))]
