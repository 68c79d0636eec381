"""Starts a ViPG network from BART's weights. Its layers are BART's already, so only their names differ."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import BartModel

_SIZES = ("d_model", "encoder_layers", "activation_function")
_SIZES_OF_EACH_SIDE = ("attention_heads", "ffn_dim")


def bart_settings(bart: BartModel) -> dict[str, Any]:
    """The settings of a `ViPGConfig` whose weights have the shapes of this model's."""
    names = [*_SIZES, *(f"{side}_{size}" for side in ("encoder", "decoder") for size in _SIZES_OF_EACH_SIDE)]
    return {name: getattr(bart.config, name) for name in names}


def bart_weights(
    bart: BartModel, token_ids: Sequence[int], decoder_layers: Sequence[int], positions: int
) -> dict[str, Tensor]:
    """A ViPG state dict, with the embeddings of `token_ids`, and only the given layers of the decoder."""
    weights = {"encoder.embed_tokens.weight": bart.shared.weight[list(token_ids)]}
    weights["output_bias"] = torch.zeros(len(token_ids))
    weights["encoder.tag_vectors.weight"] = torch.zeros(3, bart.config.d_model)
    parts = {f"encoder.layers.{at}": layer for at, layer in enumerate(bart.encoder.layers)}
    parts |= {f"decoder_layers.{at}": bart.decoder.layers[layer] for at, layer in enumerate(decoder_layers)}
    # BART's decoder reads two tokens before the first word, and ours reads one.
    for name, side, skipped in (("encoder.positions", bart.encoder, 0), ("decoder_positions", bart.decoder, 1)):
        weights[f"{name}.table.weight"] = side.embed_positions.weight[side.embed_positions.offset + skipped :][
            :positions
        ]
        parts[f"{name}.norm"] = side.layernorm_embedding
    return weights | {
        f"{name}.{key}": value for name, part in parts.items() for key, value in part.state_dict().items()
    }
