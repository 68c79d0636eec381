"""Scores the pairs of an image together: each phrase is read in its caption, beside the others and the photo."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, scaled_dot_product_attention

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.loss import OVERLAP_MEASURES
from modeling_vgp.scorers.phrase_pairs import (
    AGREEMENT_FEATURES,
    WORDING_FEATURES,
    PhrasePairs,
    agreement,
    cosines,
    unit_length,
    wording,
)
from processors.phrases.features import phrase_words
from processors.phrases.finder import read_captions
from processors.phrases.word_vectors import UNKNOWN

_PHOTO_FEATURES = 3
# The widest step takes 3 kB a pair, and an image can have two million.
_PAIRS_AT_ONCE = 100_000


class PhraseReader(nn.Module):
    """A vector for each phrase, from a bidirectional GRU over its caption."""

    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.word_dropout = config.word_dropout
        self.projection = nn.Linear(config.feature_size, width)
        # Pretrained vectors put "red" beside "blue" and "boy" beside "girl", so common words learn a correction.
        self.corrections = nn.Embedding(config.tuned_words, width)
        self.gru = nn.GRU(width, width // 2, bidirectional=True)
        self.pooling = nn.Linear(4 * width, width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, ids: Tensor, vectors: Tensor, caption_ids: Tensor, spans: Tensor, content: Tensor) -> Tensor:
        real = caption_ids >= 0
        ids, vectors = ids[real], layer_norm(vectors[real], vectors.shape[-1:])
        if self.training:
            dropped = torch.rand(len(ids), device=ids.device) < self.word_dropout
            ids, vectors = ids.masked_fill(dropped, UNKNOWN), vectors * ~dropped[:, None]
        words = self.projection(vectors) + self.corrections(ids * (ids < self.corrections.num_embeddings))
        captions = caption_ids + torch.arange(len(real), device=ids.device)[:, None] * (caption_ids.max() + 1)
        lengths = captions[real].unique_consecutive(return_counts=True)[1].tolist()
        both = torch.cat([words, read_captions(self.gru, self.dropout(words), lengths)], dim=-1)

        places = real.flatten().cumsum(0).view_as(real) - 1  # Each word's row in `both`.
        first, last = (places.gather(1, at).flatten() for at in (spans[..., 0], spans[..., 1] - 1))
        owners, members = content.flatten(0, 1).nonzero().T
        plain, read = both.chunk(2, dim=-1)
        sums = plain.new_zeros(len(first), plain.shape[1])
        sums = sums.index_add(0, owners, plain.index_select(0, places[owners // spans.shape[1], members]))
        means = sums / content.sum(-1).view(-1, 1).clamp(min=1).sqrt().to(sums.dtype)
        pooled = self.pooling(torch.cat([means, both.index_select(0, last), read.index_select(0, first)], dim=-1))
        return self.dropout(pooled).view(*spans.shape[:2], -1)


class PhotoReader(nn.Module):
    """Each phrase attends to the patches. What it sees joins its vector, and where it looks is compared by pair."""

    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        self.patches = nn.Linear(config.image_feature_size, config.pair_size)
        self.query = nn.Linear(config.hidden_size, config.pair_size)
        self.output = nn.Linear(config.pair_size, config.hidden_size)

    def forward(self, phrases: Tensor, image_features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        patches = self.patches(layer_norm(image_features, image_features.shape[-1:]))
        query = self.query(layer_norm(phrases, phrases.shape[-1:]))
        attention = (query @ patches.mT / patches.shape[-1] ** 0.5).softmax(-1)
        seen = attention @ patches
        overlap = cosines(attention)
        evidence = torch.stack([torch.ones_like(overlap), overlap, cosines(seen)], dim=-1)
        return self.output(unit_length(seen)), evidence, attention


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


class ContextScorer(nn.Module):
    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        self.phrase_reader = PhraseReader(config)
        self.photo_reader = PhotoReader(config) if config.use_image else None
        self.first_look = nn.Linear(WORDING_FEATURES + _PHOTO_FEATURES * config.use_image, config.pair_size)
        self.layers = nn.ModuleList(RefinementLayer(config, at == 0) for at in range(config.num_hidden_layers))
        self.verdicts = nn.ModuleList(nn.Linear(config.pair_size, 1) for _ in range(config.num_hidden_layers + 1))
        self.overlap = nn.Linear(config.pair_size, OVERLAP_MEASURES) if config.overlap_weight else None

    def forward(
        self,
        input_ids: Tensor,
        word_vectors: Tensor,
        word_keys: Tensor,
        caption_ids: Tensor,
        phrase_spans: Tensor,
        phrase_mask: Tensor,
        image_features: Tensor | None,
        image_mask: Tensor | None,
        with_overlap: bool,
        attentions: list[Tensor] | None,
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The logits before and after each layer, (layers + 1, batch, phrases, phrases), any attention, and, if
        asked for, any logits of how the phrases' boxes overlap. `attentions` is filled with each layer's."""
        _, content = phrase_words(phrase_spans, word_keys)
        starts = phrase_spans[..., 0]
        pairs = PhrasePairs(phrase_mask, caption_ids.gather(1, starts), starts)
        phrases = self.phrase_reader(input_ids, word_vectors, caption_ids, phrase_spans, content)
        evidence, attention = wording(pairs, word_vectors, word_keys, content, phrase_spans[..., 1] - 1), None
        if self.photo_reader is not None:
            if image_features is None or image_mask is None:
                # Run on no photos, so that every process has a gradient for every weight.
                image_features = phrases.new_zeros(0, 1, self.photo_reader.patches.in_features)
                image_mask = phrase_mask.new_zeros(len(phrases))
            seen, places, attention = self.photo_reader(phrases[image_mask], image_features)
            phrases = phrases.index_put((image_mask,), seen.to(phrases.dtype), accumulate=True)
            places = places.new_zeros(*pairs.real.shape, _PHOTO_FEATURES).index_put((image_mask,), places)
            evidence = torch.cat([evidence, pairs.listed(places)], dim=-1)

        states = self.first_look(2 * evidence.to(word_vectors.dtype))
        logits = [self.verdicts[0](states)]
        for layer, verdict in zip(self.layers, self.verdicts[1:], strict=True):
            phrases, states = layer(phrases, states, logits[-1].detach(), pairs, attentions)
            logits.append(verdict(states))
        overlap = pairs.square(self.overlap(states)) if with_overlap and self.overlap is not None else None
        return pairs.square(torch.cat(logits, dim=-1)).permute(3, 0, 1, 2), attention, overlap
