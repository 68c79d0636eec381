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
from processors.sequences.bart_vocabulary import SPECIAL_TOKENS, paper_vocabulary, trim_vocabulary
from processors.training.recipes import Recipe

_FREE_SETTINGS = ("label_smoothing", "object_mask_rate", "kl_weight")


def starting_name(recipe: Recipe) -> str:
    return str(SHIPPED_CHECKPOINTS.get(recipe["start"]["model"], recipe["start"]["model"]))


def _config(name: str) -> Any:
    check_folder(name, "config.json")
    if (config := AutoConfig.from_pretrained(name)).model_type not in ("bart", ViPGConfig.model_type):
        raise ValueError(f"Training cannot start from {name}. Give a paraphrase checkpoint, or a BART.")
    return config


def starts_from_bart(recipe: Recipe) -> bool:
    return bool(recipe["start"].get("model")) and _config(starting_name(recipe)).model_type == "bart"


def learns_from_pairs(recipe: Recipe) -> bool:
    """`faithful`, the paper's model and their like learn from captions."""
    if starts_from_bart(recipe):
        return recipe["model"].get("object_scope", "text") == "text"
    return bool(recipe["start"].get("model")) and _config(starting_name(recipe)).object_scope == "text"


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
    model, processor = from_bart(recipe, texts, tagger) if starts_from_bart(recipe) else from_checkpoint(recipe)
    encoder = model.encoder
    frozen_layers = encoder.layers[: recipe["start"].get("frozen_encoder_layers", 0)]
    for part in (encoder.embed_tokens, encoder.tag_vectors, encoder.positions, *frozen_layers):
        part.requires_grad_(False)
    return model, processor


def from_bart(recipe: Recipe, texts: Sequence[str], tagger: str | Path) -> tuple[ViPGForParaphrase, ViPGProcessor]:
    """What BART has no weights for, the copy gate and the image's projection, starts at random."""
    name, settings = starting_name(recipe), recipe["model"]
    if (scope := settings.get("object_scope", "text")) == "facts":
        raise ValueError("A model that reads facts cannot start from BART. Leave out --model.")
    bart = BartModel.from_pretrained(name, dtype=torch.float32)
    layers = recipe["start"].get("decoder_layers") or range(bart.config.decoder_layers)
    if not all(layer in range(bart.config.decoder_layers) for layer in layers):
        raise ValueError(f"start.decoder_layers is {layers}, but {name} has {bart.config.decoder_layers} of them.")
    size = recipe["start"].get("vocab_size", bart.config.vocab_size)
    trim = trim_vocabulary if scope == "text" else paper_vocabulary
    tokenizer, token_ids = trim(AutoTokenizer.from_pretrained(name), texts, size)
    fixed = bart_settings(bart) | {"object_scope": scope, "vocab_size": len(tokenizer), "decoder_layers": len(layers)}
    parts: dict[str, Any] = dict(recipe["processor"])
    if scope == "text":
        fixed |= _whole_text_settings(tokenizer) | {"image_feature_size": bart.config.d_model}
        parts.setdefault("lexicon", Path(DEFAULT_CHECKPOINT) / LEXICON_FILE)
    config = ViPGConfig(**{"learned_positions": bart.config.max_position_embeddings - 1} | settings | fixed)
    model = ViPGForParaphrase(config)
    model.load_state_dict(model.state_dict() | bart_weights(bart, token_ids, layers, config.learned_positions))
    return model, ViPGProcessor(tokenizer, tagger, object_scope=scope, **parts)


def _whole_text_settings(tokenizer: Any) -> dict[str, Any]:
    return {
        "copy_scope": "none",
        "object_mask_rate": 0.0,
        "first_word_id": len(SPECIAL_TOKENS),
        **{f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "eos", "unk", "bos")},
        "decoder_start_token_id": tokenizer.bos_token_id,
        # The whole text is the object sequence: there is no relation, and no caption branch.
        "caption_start_token_id": tokenizer.unk_token_id,
        "relation_token_id": tokenizer.unk_token_id,
    }
