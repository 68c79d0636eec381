"""The embeddings (Section 3.1) and the multi-modal joint encoder (Section 3.2)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.network.layers import EncoderLayer, giving_attention
from modeling_vipg.network.positions import make_positions

IMAGE, OBJECT, RELATION, PADDING = range(4)


@dataclass
class ViPGEncoderOutput(ModelOutput):
    """Over the image's tokens, then the text's. What decoding reads is in tensors, which beam search expands."""

    last_hidden_state: Tensor  # (batch, source, width)
    segments: Tensor | None = None  # (batch, source): IMAGE, OBJECT, RELATION or PADDING
    source_ids: Tensor | None = None  # (batch, source), with padding in the image's places
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


def partial_attention_mask(segments: Tensor) -> Tensor:
    """Who may attend to whom (Eq. 3): the image and the relation see the objects, but never each other."""
    queries, keys = segments[:, :, None], segments[:, None, :]
    return (keys == queries) | (keys == OBJECT)


def additive_mask(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """(batch, queries, keys) booleans as the (batch, 1, queries, keys) scores that attention adds."""
    return torch.zeros_like(allowed, dtype=dtype).masked_fill(~allowed, torch.finfo(dtype).min)[:, None]


class ViPGEncoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: ViPGConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.d_model)
        self.positions = make_positions(config)
        self.tag_vectors = nn.Embedding(3, config.d_model)  # v_I, v_O and v_R
        self.image_projection: nn.Module = nn.Identity()
        if config.image_feature_size != config.d_model:
            self.image_projection = nn.Sequential(
                nn.LayerNorm(config.image_feature_size), nn.Linear(config.image_feature_size, config.d_model)
            )
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config, index) for index in range(config.encoder_layers))

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        image_features: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> ViPGEncoderOutput:
        present = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        in_relation = (input_ids == self.config.relation_token_id).cumsum(dim=1) > 0
        segments = torch.where(in_relation, RELATION, OBJECT)
        states = self.positions(self.embed_tokens(input_ids), present.cumsum(dim=1) - 1)
        states = states + self._tag_vectors(segments)  # Eq. 2
        segments = segments.masked_fill(~present, PADDING)

        if image_features is not None:
            patches = input_ids.new_full(image_features.shape[:2], IMAGE)
            image = self.image_projection(image_features.to(states.dtype)) + self._tag_vectors(patches)  # Eq. 1
            states = torch.cat([image, states], dim=1)
            segments = torch.cat([patches, segments], dim=1)
            input_ids = torch.cat([torch.full_like(patches, self.config.pad_token_id), input_ids], dim=1)

        states = self.dropout(states)
        mask = additive_mask(partial_attention_mask(segments), states.dtype)
        every, attentions = [states], []
        with giving_attention(self.config, bool(output_attentions)):
            for layer in self.layers:
                states, weights = layer(states, mask)
                every += [states] if output_hidden_states else []
                attentions.append(weights)
        return ViPGEncoderOutput(
            last_hidden_state=states,
            segments=segments,
            source_ids=input_ids,
            hidden_states=tuple(every) if output_hidden_states else None,
            attentions=tuple(attentions) if output_attentions else None,
        )

    def _tag_vectors(self, segments: Tensor) -> Tensor:
        return self.tag_vectors(segments) * self.config.d_model**0.5
