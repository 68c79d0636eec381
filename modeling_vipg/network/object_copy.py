"""The masked object copy mechanism (Section 3.3)."""

import torch
from torch import Tensor, nn

from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.network.encoder import OBJECT, RELATION


def mask_object_words(source_ids: Tensor, segments: Tensor, config: ViPGConfig) -> Tensor:
    """Turn a random share of the object words into <UNK>. All the subwords of a word go together."""
    is_word = source_ids >= config.first_word_id
    # A placeholder stands before each object word, so counting them numbers the words.
    word_numbers = (~is_word).cumsum(dim=1) - 1
    drawn = torch.rand(source_ids.shape, device=source_ids.device) < config.object_mask_rate
    masked = drawn.gather(1, word_numbers.clamp_min(0)) & is_word & (segments == OBJECT)
    return source_ids.masked_fill(masked, config.unk_token_id)


def copyable_positions(source_ids: Tensor, segments: Tensor, config: ViPGConfig) -> Tensor:
    """The words within `copy_scope`. Markers and placeholders are never worth copying."""
    in_scope = segments == OBJECT
    if config.copy_scope == "sentence":
        in_scope = in_scope | (segments == RELATION)
    return in_scope & (source_ids >= config.first_word_id)


class ObjectCopy(nn.Module):
    """Mixes the vocabulary's distribution with Eq. 5's by a gate on the decoder's state (See et al., 2017)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, 1)

    def forward(self, generated: Tensor, states: Tensor, source: Tensor, copy_ids: Tensor, copyable: Tensor) -> Tensor:
        # Scaled as in attention: between layer-normalised states, the bare product saturates the softmax.
        scores = (states @ source.transpose(1, 2)).float() * states.shape[-1] ** -0.5
        copied = scores.masked_fill(~copyable[:, None], torch.finfo(scores.dtype).min).softmax(dim=-1)
        share = self.gate(states).float().sigmoid() * copyable.any(dim=1)[:, None, None]  # (batch, target, 1)
        return (generated * (1 - share)).scatter_add_(2, copy_ids[:, None].expand_as(copied), copied * share)
