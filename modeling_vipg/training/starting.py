"""The model and the processor that training starts from: BART's weights, or one of our own checkpoints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, BartModel

from modeling_vipg.checkpoint_format import DEFAULT_CHECKPOINT, SHIPPED_CHECKPOINTS
from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.modeling_vipg import ViPGForParaphrase
from modeling_vipg.network.bart import bart_settings, bart_weights
from modeling_vipg.processing_vipg import LEXICON_FILE, ViPGProcessor
from processors.checkpoints import check_folder
from processors.sequences.bart_vocabulary import SPECIAL_TOKENS, trim_vocabulary
from processors.training.recipes import Recipe

_FREE_SETTINGS = ("label_smoothing", "object_mask_rate", "kl_weight")


def starting_name(recipe: Recipe) -> str:
    return str(SHIPPED_CHECKPOINTS.get(recipe["start"]["model"], recipe["start"]["model"]))


def _config(name: str) -> Any:
    check_folder(name, "config.json")
    if (config := AutoConfig.from_pretrained(name)).model_type not in ("bart", ViPGConfig.model_type):
        raise ValueError(f"Training cannot start from {name}. Give a paraphrase checkpoint, or a BART.")
    return config


def learns_from_pairs(recipe: Recipe) -> bool:
    """`faithful`, the paper's model and their like learn from captions."""
    return (
        bool(recipe["start"].get("model")) and getattr(_config(starting_name(recipe)), "object_scope", "text") == "text"
    )


def from_checkpoint(recipe: Recipe) -> tuple[ViPGForParaphrase, ViPGProcessor]:
    name, settings = starting_name(recipe), recipe["model"]
    changes = {key: value for key, value in settings.items() if "dropout" in key or key in _FREE_SETTINGS}
    config = _config(name)
    if fixed := [
        key for key in settings.keys() - changes.keys() - {"vocab_size"} if getattr(config, key) != settings[key]
    ]:
        raise ValueError(f"model.{min(fixed)} is fixed by the checkpoint. To train from nothing, give a --recipe.")
    return ViPGForParaphrase.from_pretrained(name, **changes), ViPGProcessor.from_pretrained(
        name, **recipe["processor"]
    )


def starting_point(recipe: Recipe, texts: Sequence[str], tagger: str | Path) -> tuple[ViPGForParaphrase, ViPGProcessor]:
    """`texts` choose the tokens that are kept of BART's vocabulary."""
    start, name = recipe["start"], starting_name(recipe)
    if _config(name).model_type == "bart":
        model, processor = _from_bart(name, recipe, texts, tagger)
    else:
        model, processor = from_checkpoint(recipe)
    encoder = model.encoder
    frozen_layers = encoder.layers[: start.get("frozen_encoder_layers", 0)]
    for part in (encoder.embed_tokens, encoder.tag_vectors, encoder.positions, *frozen_layers):
        part.requires_grad_(False)
    return model, processor


def _from_bart(
    name: str, recipe: Recipe, texts: Sequence[str], tagger: str | Path
) -> tuple[ViPGForParaphrase, ViPGProcessor]:
    bart, settings = BartModel.from_pretrained(name, dtype=torch.float32), recipe["model"]
    layers = recipe["start"].get("decoder_layers") or range(bart.config.decoder_layers)
    if not all(layer in range(bart.config.decoder_layers) for layer in layers):
        raise ValueError(f"start.decoder_layers is {layers}, but {name} has {bart.config.decoder_layers} of them.")
    size = recipe["start"].get("vocab_size", bart.config.vocab_size)
    tokenizer, token_ids = trim_vocabulary(AutoTokenizer.from_pretrained(name), texts, size)
    fixed = bart_settings(bart) | {
        "object_scope": "text",
        "copy_scope": "none",
        "object_mask_rate": 0.0,
        "vocab_size": len(tokenizer),
        "decoder_layers": len(layers),
        "image_feature_size": bart.config.d_model,
        "first_word_id": len(SPECIAL_TOKENS),
        **{f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "eos", "unk", "bos")},
        "decoder_start_token_id": tokenizer.bos_token_id,
        # The whole text is the object sequence: there is no relation, and no caption branch.
        "caption_start_token_id": tokenizer.unk_token_id,
        "relation_token_id": tokenizer.unk_token_id,
    }
    config = ViPGConfig(**{"learned_positions": bart.config.max_position_embeddings - 1} | settings | fixed)
    model = ViPGForParaphrase(config)
    model.load_state_dict(bart_weights(bart, token_ids, layers, config.learned_positions))
    parts: dict[str, Any] = {"lexicon": Path(DEFAULT_CHECKPOINT) / LEXICON_FILE} | recipe["processor"]
    return model, ViPGProcessor(tokenizer, tagger, object_scope="text", **parts)
