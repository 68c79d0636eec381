"""Perplexity under a language model, the ViPG paper's measure of fluency."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import evaluate
import torch
from transformers import AutoModelForCausalLM

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from modeling_vipg.metrics.scoring_models import BATCH_SIZE, Device, Pair
from modeling_vipg.metrics.scoring_models import batches, check_length, load_scorer, mean_score, scored_texts

# The paper's is openai-community/gpt2-large, which is six times the size.
SCORING_MODEL = "openai-community/gpt2"


@torch.no_grad()
def _perplexities(texts: Sequence[str], tokenizer: Any, network: Any) -> list[float]:
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if tokenizer.eos_token_id is None:
        raise ValueError(f"Perplexity needs a language model with an end token, and {network.name_or_path} has none.")
    encoded = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    # An empty text is scored on ending at once.
    rows = [[start, *(ids or [tokenizer.eos_token_id])] for ids in encoded]
    width = max(map(len, rows))
    ids = torch.tensor([row + [start] * (width - len(row)) for row in rows], device=network.device)
    check_length({"input_ids": ids}, tokenizer, texts, "Perplexity")
    # No token sees the padding, which comes after it.
    logits = network(input_ids=ids[:, :-1], attention_mask=torch.ones_like(ids[:, :-1]), use_cache=False).logits
    return [
        torch.nn.functional.cross_entropy(logits[index, : len(row) - 1], ids[index, 1 : len(row)]).exp().item()
        for index, row in enumerate(rows)
    ]


def score_pairs(
    pairs: Iterable[Pair], model: str = SCORING_MODEL, device: Device = "cpu", batch_size: int = BATCH_SIZE
) -> Iterator[tuple[Pair, float]]:
    """Each distinct pair with its output's perplexity, in no set order."""
    tokenizer, network = load_scorer(AutoModelForCausalLM, model, str(device))
    by_text = defaultdict(list)
    for pair in dict.fromkeys(pairs):
        by_text[scored_texts(pair, tokenizer)[0]].append(pair)
    texts = sorted(by_text, key=lambda text: len(tokenizer.tokenize(text, verbose=False)))
    for batch in batches(texts, batch_size, "Perplexity"):
        for text, perplexity in zip(batch, _perplexities(batch, tokenizer, network), strict=True):
            yield from ((pair, perplexity) for pair in by_text[text])


class Perplexity(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "The mean of the texts' perplexities, lower-cased and tokenised. Lower is more fluent.",
            settings="model, device, batch_size",
            needs_sources=False,
        )

    def _compute(self, predictions: list[str], **settings: Any) -> dict[str, float]:
        pairs = [(text, "") for text in predictions]
        return {"perplexity": mean_score(score_pairs(pairs, **settings), pairs)}
