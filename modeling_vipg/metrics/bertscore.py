"""BERTScore (Zhang et al., 2020), as the ViPG paper measures it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import evaluate
import torch
from torch import Tensor
from transformers import AutoConfig
from transformers import AutoModel

from modeling_vipg.metrics.metric_info import paraphrase_metric_info
from modeling_vipg.metrics.scoring_models import BATCH_SIZE, Device, Pair
from modeling_vipg.metrics.scoring_models import batches, check_length, load_scorer, mean_score, scored_texts

SCORING_MODEL = "FacebookAI/roberta-large"
SCORING_LAYER = 17
# The F1 of unrelated sentences, which rescaling moves to 0. Other scorers are left unscaled.
BASELINES = {(SCORING_MODEL, SCORING_LAYER): 0.83122575, ("roberta-large", SCORING_LAYER): 0.83122575}
# Vectors are held for this many batches of pairs at a time, which bounds the memory.
_BATCHES_PER_BLOCK = 16

# A text's unit vectors (tokens x width), and which of them are scored.
_Embedded = tuple[Tensor, Tensor]


@torch.no_grad()
def _embed(texts: Sequence[str], tokenizer: Any, encoder: Any) -> Iterator[tuple[str, _Embedded]]:
    inputs = tokenizer(texts, padding=True, return_special_tokens_mask=True, return_tensors="pt").to(encoder.device)
    check_length(inputs, tokenizer, texts, "BERTScore")
    # The start and end tokens can be matched, but aren't scored themselves.
    scored, present = ~inputs.pop("special_tokens_mask").bool(), inputs["attention_mask"].bool()
    vectors = torch.nn.functional.normalize(encoder(**inputs).last_hidden_state, dim=-1)
    for row, text in enumerate(texts):
        yield text, (vectors[row][present[row]], scored[row][present[row]])


def _f1(output: _Embedded, source: _Embedded) -> float:
    similarity = output[0] @ source[0].T
    precision, recall = similarity.amax(dim=1)[output[1]].mean(), similarity.amax(dim=0)[source[1]].mean()
    return (2 * precision * recall / (precision + recall)).nan_to_num().item()


def score_pairs(
    pairs: Iterable[Pair],
    model: str = SCORING_MODEL,
    layer: int = SCORING_LAYER,
    device: Device = "cpu",
    batch_size: int = BATCH_SIZE,
) -> Iterator[tuple[Pair, float]]:
    """Each distinct pair with its score, in no set order. Outputs of one source share its vectors."""
    # Layers beyond the model's own would be made up of random weights.
    if not 0 <= layer <= (layers := AutoConfig.from_pretrained(model).num_hidden_layers):
        raise ValueError(f"BERTScore cannot read layer {layer} of {model}, which has {layers}. Choose another layer.")
    tokenizer, encoder = load_scorer(AutoModel, model, str(device), num_hidden_layers=layer)
    baseline, to_embed = BASELINES.get((model, layer), 0.0), {}
    for pair in dict.fromkeys(pairs):
        output, source = scored_texts(pair, tokenizer)
        if not (output and source):
            yield pair, 0.0
        elif output == source:
            yield pair, 100.0
        else:
            to_embed[pair] = (output, source)
    by_source = sorted(to_embed, key=lambda pair: (len(pair[1]), pair[1]))
    for block in batches(by_source, batch_size * _BATCHES_PER_BLOCK, "BERTScore"):
        distinct = {text for pair in block for text in to_embed[pair]}
        texts = sorted(distinct, key=lambda text: (len(tokenizer.tokenize(text, verbose=False)), text))
        vectors = dict(item for batch in batches(texts, batch_size) for item in _embed(batch, tokenizer, encoder))
        for pair in block:
            output, source = to_embed[pair]
            yield pair, 100 * (_f1(vectors[output], vectors[source]) - baseline) / (1 - baseline)


class BertScore(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return paraphrase_metric_info(
            "Mean rescaled F1 against the sources, up to 100. An empty text scores 0.",
            settings="model, layer, device, batch_size",
        )

    def _compute(self, predictions: list[str], references: list[str], **settings: Any) -> dict[str, float]:
        pairs = list(zip(predictions, references, strict=True))
        return {"bertscore": mean_score(score_pairs(pairs, **settings), pairs)}
