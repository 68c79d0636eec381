"""Writes a network that started from BART in CTranslate2's format, with int8 weights. A token is its id, as text."""

from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import Activation, TransformerSpec

from modeling_vipg.network.encoder import OBJECT

_ACTIVATIONS = {"gelu": Activation.GELU, "relu": Activation.RELU}


@torch.no_grad()
def convert(model: Any, folder: Path) -> None:
    config, encoder = model.config, model.encoder
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.encoder_attention_heads,
        pre_norm=False,
        activation=_ACTIVATIONS[config.activation_function],
        layernorm_embedding=True,
    )
    if encoder.tag_vectors.weight[OBJECT].any():
        raise ValueError("This model's tag vectors were trained, which training from pairs never does.")
    sides = (
        (spec.encoder, spec.encoder.embeddings[0], encoder.positions, encoder.layers),
        (spec.decoder, spec.decoder.embeddings, model.decoder_positions, model.decoder_layers),
    )
    for side, embeddings, positions, layers in sides:
        side.scale_embeddings = False
        embeddings.weight = _array(encoder.embed_tokens.weight)
        side.position_encodings.encodings = _array(positions.table.weight)
        _set_norm(side.layernorm_embedding, positions.norm)
        for target, layer in zip(side.layer, layers, strict=True):
            _set_layer(target, layer)
    spec.decoder.projection.weight = _array(encoder.embed_tokens.weight)
    is_word = torch.arange(config.vocab_size) >= config.first_word_id
    is_word[config.eos_token_id] = True
    spec.decoder.projection.bias = _array(model.output_bias.masked_fill(~is_word, -1e4))

    tokens = list(map(str, range(config.vocab_size)))
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    for role in ("bos", "eos", "unk", "decoder_start"):
        setattr(spec.config, f"{role}_token", str(getattr(config, f"{role}_token_id")))
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))


def _array(weights: torch.Tensor) -> Any:
    """A copy, since quantising scales an array in place."""
    return weights.detach().float().numpy().copy()


def _set_norm(target: Any, norm: Any) -> None:
    target.gamma, target.beta = _array(norm.weight), _array(norm.bias)


def _set_linear(target: Any, *parts: Any) -> None:
    target.weight, target.bias = (
        _array(torch.cat([getattr(part, name) for part in parts])) for name in ("weight", "bias")
    )


def _set_layer(target: Any, layer: Any) -> None:
    own = layer.self_attn
    _set_linear(target.self_attention.linear[0], own.q_proj, own.k_proj, own.v_proj)
    _set_linear(target.self_attention.linear[1], own.out_proj)
    _set_norm(target.self_attention.layer_norm, layer.self_attn_layer_norm)
    if cross := getattr(layer, "encoder_attn", None):
        _set_linear(target.attention.linear[0], cross.q_proj)
        _set_linear(target.attention.linear[1], cross.k_proj, cross.v_proj)
        _set_linear(target.attention.linear[2], cross.out_proj)
        _set_norm(target.attention.layer_norm, layer.encoder_attn_layer_norm)
    _set_linear(target.ffn.linear_0, layer.fc1)
    _set_linear(target.ffn.linear_1, layer.fc2)
    _set_norm(target.ffn.layer_norm, layer.final_layer_norm)
