"""Decodes scored candidates for a batch of sentences, through the library's `generate`."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import (
    LogitsProcessor,
    LogitsProcessorList,
    StoppingCriteria,
    StoppingCriteriaList,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.rewording.options import DecodingOptions

Candidate = tuple[list[int], float]

SPARE_TOKENS = 12


class GumbelNoise(LogitsProcessor):
    """Turns greedy decoding into sampling, with a generator for each row so that its batch doesn't matter."""

    def __init__(self, keys: Sequence[str]) -> None:
        seeds = (int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], "big") for key in keys)
        self.generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        draws = torch.stack([torch.empty(scores.shape[1]).exponential_(generator=g) for g in self.generators])
        return scores - draws.log().to(scores.device)


class SourceLengthLimit(StoppingCriteria):
    """Gives up on a candidate far longer than its own source. It is looping, and would hold up its whole batch."""

    def __init__(self, attention_mask: Tensor) -> None:
        self.limits = attention_mask.sum(dim=1) + SPARE_TOKENS

    def __call__(self, input_ids: Tensor, scores: Tensor, **kwargs: Any) -> Tensor:
        return input_ids.shape[1] > self.limits.repeat_interleave(len(input_ids) // len(self.limits))


def samplers(inputs: Mapping[str, Any], options: DecodingOptions, count: int) -> LogitsProcessorList:
    steps: list[LogitsProcessor] = []
    if options.temperature is not None:
        steps.append(TemperatureLogitsWarper(float(options.temperature)))
    if options.top_k is not None:
        steps.append(TopKLogitsWarper(options.top_k))
    if options.top_p is not None:
        steps.append(TopPLogitsWarper(options.top_p))
    seed = int(torch.randint(2**62, ())) if options.seed is None else options.seed
    rows = [ids[mask.bool()].tolist() for ids, mask in zip(inputs["input_ids"], inputs["attention_mask"], strict=True)]
    return LogitsProcessorList([*steps, GumbelNoise([f"{seed} {row} {n}" for row in rows for n in range(count)])])


def decode_candidates(
    model: ViPGForParaphrase, inputs: Mapping[str, Any], options: DecodingOptions
) -> list[list[Candidate]]:
    """Each row's finished candidates, best first, with their exponentiated mean token log-probability."""
    count = max(options.num_beams or model.generation_config.num_beams or 1, options.num_return_sequences)
    limit = StoppingCriteriaList([SourceLengthLimit(inputs["attention_mask"])])
    if count > 1 and not options.do_sample:
        output = model.generate(
            **inputs,
            num_beams=count,
            num_return_sequences=count,
            do_sample=False,
            length_penalty=1.0,  # Which makes a beam's score its mean log-probability.
            output_scores=True,
            stopping_criteria=limit,
            return_dict_in_generate=True,
        )
        tokens, means = output.sequences[:, 1:], output.sequences_scores
    else:
        noise = samplers(inputs, options, count) if options.do_sample else None
        output = model.generate(
            **{name: rows.repeat_interleave(count, dim=0) for name, rows in inputs.items()},
            num_beams=1,
            do_sample=False,
            logits_processor=noise,
            output_logits=True,
            stopping_criteria=limit,
            return_dict_in_generate=True,
        )
        tokens = output.sequences[:, 1:]
        steps = torch.cat([step.gather(1, tokens[:, [at]]) for at, step in enumerate(output.logits)], dim=1)
        written = tokens != model.config.pad_token_id
        means = (steps * written).sum(dim=1) / written.sum(dim=1)

    scored = list(zip(tokens.tolist(), means.exp().tolist(), strict=True))
    groups = (scored[start : start + count] for start in range(0, len(scored), count))
    end = model.config.eos_token_id
    return [sorted((c for c in group if end in c[0]), key=lambda c: -c[1]) for group in groups]
