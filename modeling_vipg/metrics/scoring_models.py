"""Loading and batching for the metrics that run a pretrained model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from tqdm.auto import tqdm
from transformers import AutoTokenizer, logging

from modeling_vipg.metrics.paper_tokens import paper_tokens
from processors.datafiles.watching import file_stamp

Pair = tuple[str, str]  # An output, and its source.
Device = str | torch.device

BATCH_SIZE = 16
_SPECIAL_TOKENS = 4


def load_scorer(auto_class: Any, model: str, device: str, **settings: Any) -> tuple[Any, Any]:
    """A tokenizer that pads on the right, and its model. The last one is kept, as training scores many times."""
    return _load(auto_class, model, device, tuple(map(file_stamp, sorted(Path(model).glob("*")))), **settings)


@lru_cache(maxsize=1)
def _load(auto_class: Any, model: str, device: str, stamps: tuple[Any, ...], **settings: Any) -> tuple[Any, Any]:
    """`stamps` tells a folder from what it held before it was saved over."""
    # Layers that a metric doesn't read are never loaded, which the library would report at length.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        network = auto_class.from_pretrained(model, dtype=torch.float32, **settings)
    finally:
        logging.set_verbosity(verbosity)
    tokenizer = AutoTokenizer.from_pretrained(model, padding_side="right")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer, network.to(device)


def scored_texts(pair: Pair, tokenizer: Any, together: bool = False) -> Pair:
    """An output that is too long to read, and far longer than its source, has looped. It fails as an empty one does.

    `together` is for a model that reads both texts at once.
    """
    output, source = map(paper_tokens, pair)
    if len(output.encode()) + len(source.encode()) + _SPECIAL_TOKENS > tokenizer.model_max_length:
        ours, theirs = (len(tokenizer.tokenize(text, verbose=False)) for text in (output, source))
        if ours > 2 * theirs and ours + together * theirs + _SPECIAL_TOKENS > tokenizer.model_max_length:
            return "", source
    return output, source


def check_length(inputs: Any, tokenizer: Any, texts: Iterable[str], metric: str) -> None:
    """Cutting a text short would score it on its opening alone."""
    if inputs["input_ids"].shape[1] > tokenizer.model_max_length:
        raise ValueError(f"{metric} reads at most {tokenizer.model_max_length} tokens: {max(texts, key=len)[:60]}...")


def batches(items: Sequence[Any], size: int, progress: str | None = None) -> Iterator[Sequence[Any]]:
    """With a `progress` label, a terminal shows a bar."""
    if size < 1:
        raise ValueError(f"batch_size must be 1 or more, not {size}.")
    for start in tqdm(range(0, len(items), size), progress, leave=False, disable=None if progress else True):
        yield items[start : start + size]


def mean_score(scored: Iterable[tuple[Pair, float]], pairs: Sequence[Pair]) -> float:
    """Each distinct pair is scored once, and counts as often as it occurs."""
    scores = dict(scored)
    return sum(scores[pair] for pair in pairs) / len(pairs)
