"""Adds a pretrained text encoder to a new model, or to one that has been trained without it."""

from collections.abc import Mapping
from typing import Any

from tokenizers import Tokenizer
from torch import nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from modeling_vgp.checkpoint_format import FORMAT_VERSION
from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.modeling_vgp import VGPSimilarityModel
from modeling_vgp.processing_vgp import VGPProcessor


def add_text_encoder(start: Mapping[str, Any], config: VGPConfig, processor: VGPProcessor) -> PreTrainedModel | None:
    """Load the encoder that a recipe's `start` names, if any, and make the config and the processor fit it."""
    if not (name := start.get("text_encoder")):
        return None
    if config.text_encoder:
        raise ValueError("The checkpoint has a text encoder already. Leave out start.text_encoder.")
    depth = {"num_hidden_layers": start["encoder_layers"]} if start.get("encoder_layers") else {}
    encoder = AutoModel.from_pretrained(name, dtype="float32", **depth)
    settings = encoder.config.to_diff_dict()  # Its type of number is the whole model's.
    config.text_encoder = {key: value for key, value in settings.items() if key[0] != "_" and "dtype" not in key}
    config.format_version = processor.format_version = FORMAT_VERSION
    config.check_settings()
    processor.pieces = Tokenizer.from_str(AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str())
    processor.pieces.no_padding()
    processor.pieces.no_truncation()
    return encoder


def with_text_encoder(config: VGPConfig, base: VGPSimilarityModel | None, encoder: PreTrainedModel) -> Any:
    """With a `base`, the new model starts by giving the same scores. The encoder's embeddings stay as they are."""
    model = VGPSimilarityModel(config)
    assert model.context is not None and model.context.text_encoder is not None
    added = model.context.text_encoder
    added.network.load_state_dict(encoder.state_dict(), strict=False)  # Less its pooler.
    added.network.get_input_embeddings().requires_grad_(False)
    if base:
        for weights in added.projection.parameters():
            nn.init.zeros_(weights)
        model.load_state_dict(model.state_dict() | base.state_dict())
    return model
