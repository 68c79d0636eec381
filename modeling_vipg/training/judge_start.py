"""The model that a judge starts from: a DeBERTa NLI model, made smaller, or an earlier judge."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedTokenizerFast

from processors.checkpoints import load_whole_model
from processors.corpora.pairs import LABELS

# The NLI label that each of ours starts from.
_NLI_LABELS = ("entailment", "contradiction", "neutral")


def starting_judge(start: Mapping[str, Any], texts: Sequence[str]) -> tuple[Any, Any]:
    name, no_dropout = start["model"], {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = load_whole_model(
        AutoModelForSequenceClassification.from_pretrained, name, dtype=torch.float32, **no_dropout
    )
    tokenizer, labels = AutoTokenizer.from_pretrained(name), set(model.config.label2id)
    if model.config.model_type != "deberta-v2" or labels not in (set(LABELS), set(_NLI_LABELS)):
        raise ValueError(f"A judge cannot start from {name}. Give a judge, or a DeBERTa-v3 NLI model.")
    if labels != set(LABELS):
        tokenizer, token_ids = _trimmed(tokenizer, texts, start["vocab_size"])
        model = _smaller(model, token_ids, start["position_buckets"])
    for part in (model.base_model.embeddings, *model.base_model.encoder.layer[: start["frozen_layers"]]):
        part.requires_grad_(False)
    # Every layer reads these, so training them would take the gradient through the frozen layers too.
    model.base_model.encoder.rel_embeddings.requires_grad_(False)
    model.base_model.encoder.LayerNorm.requires_grad_(False)
    return model, tokenizer


def _trimmed(full: Any, texts: Sequence[str], size: int) -> tuple[PreTrainedTokenizerFast, list[int]]:
    """The special tokens and single characters, then the pieces that `texts` repeat, then the commonest others."""
    state = json.loads(full.backend_tokenizer.to_str())
    pieces = state["model"]["vocab"]
    counts = Counter(token for ids in full([text.lower() for text in texts])["input_ids"] for token in ids)
    specials = [full.pad_token_id, full.cls_token_id, full.sep_token_id, full.unk_token_id]
    is_letter = [len(piece.lstrip("▁")) <= 1 and piece.lstrip("▁").isascii() for piece, _ in pieces]
    usable = (at for at, (piece, _) in enumerate(pieces) if piece == piece.lower() and not piece.startswith("<0x"))
    best = sorted(usable, key=lambda at: (not is_letter[at], -counts[at] * (counts[at] > 1), -pieces[at][1]))
    # The special tokens come first in DeBERTa's vocabulary, so they keep their ids.
    kept = sorted({*specials, *best[: size - len(specials)]})
    state["model"]["vocab"] = [pieces[at] for at in kept]
    state["added_tokens"] = [token for token in state["added_tokens"] if token["id"] in specials]
    roles = {f"{role}_token": getattr(full, f"{role}_token") for role in ("pad", "cls", "sep", "unk")}
    backend, names = Tokenizer.from_str(json.dumps(state)), ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=names, **roles), kept


def _smaller(model: Any, token_ids: list[int], buckets: int) -> Any:
    config, weights = model.config, model.state_dict()
    middle, order = config.position_buckets, [config.label2id[label] for label in _NLI_LABELS]
    rows: dict[str, Any] = {
        "deberta.embeddings.word_embeddings.weight": token_ids,
        "deberta.encoder.rel_embeddings.weight": slice(middle - buckets, middle + buckets),
        "classifier.weight": order,
        "classifier.bias": order,
    }
    config.vocab_size, config.position_buckets = len(token_ids), buckets
    config.id2label, config.label2id = dict(enumerate(LABELS)), {label: at for at, label in enumerate(LABELS)}
    smaller = type(model)(config)
    smaller.load_state_dict(weights | {name: weights[name][kept] for name, kept in rows.items()})
    return smaller
