"""Scores two phrases with no caption around them, as the paper's model does."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.grounding import PLACE_FEATURES
from modeling_vgp.scorers.phrase_pairs import unit_length
from processors.phrases.word_vectors import UNKNOWN

# Of a longer phrase, only the end is read.
_WORDS, _WORDING_FEATURES = 8, 6


class LonePhrases(NamedTuple):
    """Each is (batch x phrases, ...), so that a pair may span two images."""

    states: Tensor
    sides: Tensor
    names: Tensor  # (..., `_WORDS`): equal for equal content words, 0 for others, and the last word first.
    directions: Tensor  # (..., 2, features): the last word's, and that of all the content words.


class LoneScorer(nn.Module):
    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        width, pair = config.hidden_size, config.lone_pair_size
        self.reader = nn.Sequential(nn.Linear(4 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.to_pair = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * pair))
        self.hidden = nn.Linear(2 * pair + _WORDING_FEATURES, pair)
        self.verdict = nn.Linear(pair, 1)
        self.photo_verdict = None
        if config.use_image and config.grounding_size:
            self.photo_verdict = nn.Sequential(nn.Linear(PLACE_FEATURES + 1, 16), nn.ReLU(), nn.Linear(16, 1))

    def read(self, words: Tensor, input_ids: Tensor, vectors: Tensor, word_keys: Tensor, spans: Tensor) -> LonePhrases:
        """`words` is (batch, words, width), and knows nothing of the captions."""
        back = spans[..., 1:] - 1 - torch.arange(_WORDS, device=spans.device)
        inside = (back >= spans[..., :1]).flatten(0, 1)
        rows = torch.arange(len(spans), device=spans.device)[:, None, None] * input_ids.shape[1]
        places = (rows + back.clamp(min=0)).flatten()
        words, ids, vectors, keys = (
            each.flatten(0, 1).index_select(0, places).unflatten(0, (-1, _WORDS))
            for each in (words, input_ids, vectors, word_keys)
        )
        content = inside & (keys > 0)
        counted = content[..., None].to(words.dtype)
        parts = [
            words[:, 0],
            words[:, 1] * inside[:, 1:2],
            (words * counted).sum(1) / counted.sum(1).clamp(min=1).sqrt(),
            (words * (inside & ~content)[..., None]).sum(1),
        ]
        states = self.reader(torch.cat(parts, dim=-1)) + words[:, 0]
        directions = unit_length(torch.stack([vectors[:, 0], (vectors * content[..., None]).sum(1)], dim=1))
        return LonePhrases(states, self.to_pair(states), ids.where(ids != UNKNOWN, -keys) * content, directions)

    def forward(self, phrases: LonePhrases, first: Tensor, second: Tensor) -> Tensor:
        """(pairs, 1): the logit for each of the listed pairs, the same in either order."""
        (a, a_names, a_directions), (b, b_names, b_directions) = (
            [each.index_select(0, end) for each in phrases[1:]] for end in (first, second)
        )
        same = (a_names[:, :, None] == b_names[:, None]) & (a_names != 0)[..., None]
        shares = torch.stack(
            [same.any(side).sum(1) / (of != 0).sum(1).clamp(min=1) for side, of in ((2, a_names), (1, b_names))], 1
        )
        heads = torch.stack([same[:, 0, 0], same[:, 0].any(1) | same[:, :, 0].any(1)], dim=1)
        wording = torch.cat([shares.sort(1).values, heads, (a_directions * b_directions).sum(-1)], dim=1)
        (a1, a2, a3), (b1, b2, b3) = a.chunk(3, -1), b.chunk(3, -1)
        evidence = torch.cat([a1 * b1, (a2 - b2).abs(), 2 * wording.to(a.dtype)], dim=-1)
        return self.verdict((self.hidden(evidence) + a3 + b3).relu())

    def with_photo(self, logits: Tensor, shared: Tensor) -> Tensor:
        """What the photo adds to the logits. `shared` is all zeros for a pair with no photo."""
        assert self.photo_verdict is not None
        return self.photo_verdict(torch.cat([logits.sigmoid(), 2 * shared.to(logits.dtype)], dim=-1)) * shared[:, :1]
