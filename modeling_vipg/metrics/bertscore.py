"""BERTScore (Zhang et al., 2020), as the ViPG paper measures it."""

from functools import lru_cache
from typing import Any

import evaluate
import torch
from tqdm.auto import tqdm
from transformers import AutoModel
from transformers import AutoTokenizer
from transformers import logging

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from processors.words import as_tokenised

SCORING_MODEL = "FacebookAI/roberta-large"
SCORING_LAYER = 17
# The F1 of unrelated sentences, which rescaling moves to 0. Other scorers are left unscaled.
BASELINES = {(SCORING_MODEL, SCORING_LAYER): 0.83122575}
PAIRS_PER_BATCH = 16


@lru_cache(maxsize=1)
def _load_scorer(model: str, layer: int, device: str) -> tuple[Any, Any]:
    # The layers above the one that is read are never loaded, which the library would report at length.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        encoder = AutoModel.from_pretrained(model, num_hidden_layers=layer, dtype=torch.float32)
    finally:
        logging.set_verbosity(verbosity)
    return AutoTokenizer.from_pretrained(model), encoder.to(device)


@torch.no_grad()
def _f1(pairs: list[tuple[str, str]], tokenizer: Any, encoder: Any) -> list[float]:
    texts = [text for pair in pairs for text in pair]
    inputs = tokenizer(texts, padding=True, return_special_tokens_mask=True, return_tensors="pt").to(encoder.device)
    if inputs["input_ids"].shape[1] > tokenizer.model_max_length:
        raise ValueError(f"BERTScore reads at most {tokenizer.model_max_length} tokens: {max(texts, key=len)[:60]}...")
    # The start and end tokens can be matched, but aren't scored themselves.
    scored, present = ~inputs.pop("special_tokens_mask").bool(), inputs["attention_mask"].bool()
    vectors = torch.nn.functional.normalize(encoder(**inputs).last_hidden_state, dim=-1)
    scores = []
    for output, source in zip(range(0, len(texts), 2), range(1, len(texts), 2), strict=True):
        precision, recall = (
            (vectors[a][scored[a]] @ vectors[b][present[b]].T).amax(dim=1).mean()
            for a, b in ((output, source), (source, output))
        )
        scores.append((2 * precision * recall / (precision + recall)).item())
    return scores


class BertScore(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info("Mean rescaled F1 against the sources, up to 100. An empty text scores 0.")

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        model: str = SCORING_MODEL,
        layer: int = SCORING_LAYER,
        device: str | torch.device = "cpu",
    ) -> dict[str, float]:
        tokenizer, encoder = _load_scorer(model, layer, str(device))
        pairs = zip(map(as_tokenised, predictions), map(as_tokenised, references), strict=True)
        ordered = sorted(filter(all, pairs), key=lambda pair: max(map(len, pair)))
        baseline, total = BASELINES.get((model, layer), 0.0), 0.0
        for start in tqdm(range(0, len(ordered), PAIRS_PER_BATCH), "BERTScore", leave=False, disable=None):
            scores = _f1(ordered[start : start + PAIRS_PER_BATCH], tokenizer, encoder)
            total += sum((f1 - baseline) / (1 - baseline) for f1 in scores)
        return {"bertscore": 100 * total / len(predictions)}
