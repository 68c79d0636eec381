"""Asks any NLI model whether one text entails another."""

from collections.abc import Sequence
from typing import Any

import torch

THRESHOLD = 0.5


def entailment_label(model: Any) -> int:
    for index, name in model.config.id2label.items():
        if name.lower().startswith("entail"):
            return int(index)
    raise ValueError(f"{model.name_or_path} is not an NLI model: none of its labels is 'entailment'.")


def encode_cases(tokenizer: Any, premises: Sequence[str], hypotheses: Sequence[str]) -> Any:
    # A literal "</s>" in a text must not count as the token that BART classifies from.
    return tokenizer(list(premises), list(hypotheses), padding=True, split_special_tokens=True, return_tensors="pt")


@torch.no_grad()
def entailment_chances(model: Any, inputs: Any) -> torch.Tensor:
    return model(**inputs.to(model.device)).logits.softmax(dim=-1)[:, entailment_label(model)]
