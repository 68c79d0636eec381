"""BART's layers, with a `forward` that also gives their attention, and is called alike in every transformers 5."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor
from torch.nn.functional import dropout
from transformers.models.bart.modeling_bart import BartDecoderLayer, BartEncoderLayer


@contextmanager
def giving_attention(config: Any, is_wanted: bool) -> Iterator[None]:
    """The fused kernel never forms the weights."""
    usual = config._attn_implementation
    if is_wanted:
        config._attn_implementation = "eager"
    try:
        yield
    finally:
        if is_wanted:
            config._attn_implementation = usual


def _added(layer: Any, norm: Any, states: Tensor, change: Tensor) -> Tensor:
    return norm(states + dropout(change, layer.dropout, layer.training))


def _fed_forward(layer: Any, states: Tensor) -> Tensor:
    hidden = dropout(layer.activation_fn(layer.fc1(states)), layer.activation_dropout, layer.training)
    return _added(layer, layer.final_layer_norm, states, layer.fc2(hidden))


class EncoderLayer(BartEncoderLayer):
    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
        attended, weights = self.self_attn(states, None, None, mask)
        return _fed_forward(self, _added(self, self.self_attn_layer_norm, states, attended)), weights


class DecoderLayer(BartDecoderLayer):
    def forward(
        self, states: Tensor, mask: Tensor, source: Tensor, source_mask: Tensor, cache: Any
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        attended, weights = self.self_attn(states, None, cache, mask)
        states = _added(self, self.self_attn_layer_norm, states, attended)
        attended, cross_weights = self.encoder_attn(states, source, cache, source_mask)
        return _fed_forward(self, _added(self, self.encoder_attn_layer_norm, states, attended)), weights, cross_weights
