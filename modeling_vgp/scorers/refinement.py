"""One round in which an image's phrases and their pairs refine each other."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.phrase_pairs import AGREEMENT_FEATURES, PhrasePairs, agreement

# The widest step takes 3 kB a pair.
_PAIRS_AT_ONCE = 100_000


class Triangles(nn.Module):
    """Each pair hears how the phrases that go with one of its two stand to the other."""

    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.pair_size)
        self.sides = nn.Linear(config.pair_size, 2 * config.triangle_size)
        self.output = nn.Linear(2 * config.triangle_size, config.pair_size)

    def forward(self, states: Tensor, logits: Tensor, pairs: PhrasePairs) -> Tensor:
        near, far = pairs.square(self.sides(self.norm(states))).permute(0, 3, 1, 2).chunk(2, dim=1)
        links = pairs.square(logits.sigmoid()).permute(0, 3, 1, 2)
        heard = (near * links) @ far / (links.sum(-1, keepdim=True) + 0.5)
        either_order = torch.cat([heard + heard.mT, (heard - heard.mT).abs()], dim=1)
        return self.output(pairs.listed(either_order.permute(0, 2, 3, 1)))


class RefinementLayer(nn.Module):
    """Phrases attend to each other as the pairs' states advise. Then each pair is judged again."""

    def __init__(self, config: VGPConfig, first: bool) -> None:
        super().__init__()
        width, pair = config.hidden_size, config.pair_size
        self.triangles = Triangles(config) if config.triangle_size and not first else None
        self.heads = config.num_attention_heads
        self.attention_norm, self.pair_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.pair_bias = nn.Linear(pair, self.heads)
        self.order_bias = nn.Linear(5, self.heads, bias=False)
        self.attention_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.to_pair = nn.Linear(width, 3 * pair)
        self.pair_hidden = nn.Linear(3 * pair + AGREEMENT_FEATURES, pair)
        self.pair_output = nn.Linear(pair, pair)

    def forward(
        self, phrases: Tensor, states: Tensor, logits: Tensor, pairs: PhrasePairs, attentions: list[Tensor] | None
    ) -> tuple[Tensor, Tensor]:
        if self.triangles is not None:
            states = states + self.triangles(states, logits, pairs)
        itself = torch.eye(pairs.size, device=phrases.device).expand_as(pairs.previous)
        order = torch.stack([itself, pairs.earlier, pairs.earlier.mT, pairs.previous, pairs.previous.mT], dim=-1)
        bias = 4 * (
            pairs.square(self.pair_bias(states)) + self.order_bias(order.to(phrases.dtype))
        )  # Scaled, to be learnt early.
        bias = bias.permute(0, 3, 1, 2).masked_fill(~(pairs.real | itself.bool())[:, None], -torch.inf)
        projected = self.query_key_value(self.attention_norm(phrases)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = scaled_dot_product_attention(query, key, value, attn_mask=bias)
        if attentions is not None:
            attentions.append((query @ key.mT / key.shape[-1] ** 0.5 + bias).softmax(-1))
        phrases = phrases + self.attention_output(attended.transpose(1, 2).flatten(2))
        phrases = phrases + self.feed_forward(phrases)

        projected, agreeing, judged = self.to_pair(self.pair_norm(phrases)), 2 * agreement(pairs, logits), []
        for part in (slice(at, at + _PAIRS_AT_ONCE) for at in range(0, max(1, len(states)), _PAIRS_AT_ONCE)):
            # Sums, products and distances are the same in either order.
            (a1, a2, a3), (b1, b2, b3) = (end.chunk(3, -1) for end in pairs.ends(projected, part))
            evidence = torch.cat([states[part], a1 * b1, (a2 - b2).abs(), agreeing[part]], dim=-1)
            judged.append(states[part] + self.pair_output((self.pair_hidden(evidence) + a3 + b3).relu()))
        return phrases, torch.cat(judged)
