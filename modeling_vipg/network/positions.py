"""Adds each token's position to its embedding: the paper's way, or BART's."""

import torch
from torch import Tensor, nn

from modeling_vipg.configuration_vipg import ViPGConfig


def positional_encoding(positions: Tensor, width: int) -> Tensor:
    """The vanilla Transformer's sinusoids, W_PE in Eq. 2."""
    frequencies = 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[..., None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=-1)[..., :width]


class SinusoidalPositions(nn.Module):
    def forward(self, words: Tensor, positions: Tensor) -> Tensor:
        width = words.shape[-1]
        return words * width**0.5 + positional_encoding(positions, width).to(words.dtype)


class LearnedPositions(nn.Module):
    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.table, self.norm = nn.Embedding(count, width), nn.LayerNorm(width)

    def forward(self, words: Tensor, positions: Tensor) -> Tensor:
        if words.shape[1] > self.table.num_embeddings:
            raise ValueError(f"A text has {words.shape[1]} tokens, and this model reads {self.table.num_embeddings}.")
        return self.norm(words + self.table(positions.clamp(0, self.table.num_embeddings - 1)))


def make_positions(config: ViPGConfig) -> nn.Module:
    count = config.learned_positions
    return LearnedPositions(count, config.d_model) if count else SinusoidalPositions()
