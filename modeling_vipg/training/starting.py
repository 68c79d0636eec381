"""The model and the processor that training on pairs starts from: BART's weights, or one of our own checkpoints."""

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


def starting_point(recipe: Recipe, texts: Sequence[str], tagger: str | Path) -> tuple[ViPGForParaphrase, ViPGProcessor]:
    """`texts` choose the tokens that are kept of BART's vocabulary."""
    start = recipe["start"]
    name = str(SHIPPED_CHECKPOINTS.get(start["model"], start["model"]))
    check_folder(name, "config.json")
    config = AutoConfig.from_pretrained(name)
    if config.model_type == "bart":
        model, processor = _from_bart(name, recipe, texts, tagger)
    elif getattr(config, "object_scope", None) == "text":
        changes = {key: value for key, value in recipe["model"].items() if "dropout" in key or key == "label_smoothing"}
        if fixed := [
            key for key, value in recipe["model"].items() if key not in changes and getattr(config, key) != value
        ]:
            raise ValueError(f"model.{fixed[0]} is fixed by the checkpoint. To train from nothing, give a --recipe.")
        model = ViPGForParaphrase.from_pretrained(name, **changes)
        processor = ViPGProcessor.from_pretrained(name, **recipe["processor"])
    else:
        raise ValueError(f"Training cannot start from {start['model']}. Give a model like the default, or a BART.")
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
