"""Scores the pairs of an image together: each phrase is read in its caption, beside the others and the photo."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.alone import LoneScorer
from modeling_vgp.scorers.grounding import PLACE_FEATURES, Locator, Places, shared_places
from modeling_vgp.scorers.loss import OVERLAP_MEASURES
from modeling_vgp.scorers.phrase_pairs import (
    WORDING_FEATURES,
    PhrasePairs,
    cosines,
    unit_length,
    wording,
)
from modeling_vgp.scorers.refinement import RefinementLayer
from modeling_vgp.scorers.text_encoder import TextEncoder
from processors.phrases.features import phrase_words
from processors.phrases.finder import read_captions
from processors.phrases.word_vectors import UNKNOWN

_PHOTO_FEATURES = 3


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

    def embed(self, ids: Tensor, vectors: Tensor, real: Tensor) -> Tensor:
        """The `real` words of all the rows, end to end."""
        ids, vectors = ids[real], layer_norm(vectors[real], vectors.shape[-1:])
        if self.training:
            dropped = torch.rand(len(ids), device=ids.device) < self.word_dropout
            ids, vectors = ids.masked_fill(dropped, UNKNOWN), vectors * ~dropped[:, None]
        return self.projection(vectors) + self.corrections(ids * (ids < self.corrections.num_embeddings))

    def forward(self, words: Tensor, caption_ids: Tensor, spans: Tensor, content: Tensor) -> Tensor:
        real = caption_ids >= 0
        captions = caption_ids + torch.arange(len(real), device=real.device)[:, None] * (caption_ids.max() + 1)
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
    """Without `grounding_size`: each phrase attends to the patches once, and gets no box."""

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


@dataclass
class Reading:
    """What `ContextScorer` found. All but the first are there only if the settings and the inputs allow."""

    logits: Tensor = field(init=False)  # (layers + 1, batch, phrases, phrases): before and after each layer
    attention: Tensor | None = None  # (photos, phrases, patches)
    places: list[Places] = field(default_factory=list)  # From each search of the photos, the best last
    overlap: Tensor | None = None  # How the phrases' boxes overlap, as logits
    alone: Tensor | None = None  # (2, batch, phrases, phrases): with no captions, before and after any photo
    strangers: Tensor | None = None


class ContextScorer(nn.Module):
    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        grounds, width, pair = config.use_image and config.grounding_size > 0, config.hidden_size, config.pair_size
        self.image_width = config.image_feature_size
        self.phrase_reader = PhraseReader(config)
        self.photo_reader = PhotoReader(config) if config.use_image and not grounds else None
        evidence = WORDING_FEATURES + _PHOTO_FEATURES * bool(self.photo_reader) + 2 * bool(config.lone_pair_size)
        self.first_look = nn.Linear(evidence, pair)
        self.layers = nn.ModuleList(RefinementLayer(config, at == 0) for at in range(config.num_hidden_layers))
        self.verdicts = nn.ModuleList(nn.Linear(pair, 1) for _ in range(config.num_hidden_layers + 1))
        self.overlap = nn.Linear(pair, OVERLAP_MEASURES) if config.overlap_weight else None
        self.alone = LoneScorer(config) if config.lone_pair_size else None
        self.text_encoder = TextEncoder(config) if config.text_encoder else None
        self.locator = Locator(config) if grounds else None
        # The photo is searched before the first layer, and again once the phrases have heard of each other.
        searches = [str(at) for at in range(len(self.layers)) if grounds and at in (0, (len(self.layers) + 1) // 2)]
        self.sights = nn.ModuleDict({at: nn.Linear(config.grounding_size, width) for at in searches})
        self.meetings = nn.ModuleDict({at: nn.Linear(PLACE_FEATURES, pair, bias=False) for at in searches})

    def forward(
        self,
        input_ids: Tensor,
        word_vectors: Tensor,
        word_keys: Tensor,
        caption_ids: Tensor,
        phrase_spans: Tensor,
        phrase_mask: Tensor,
        *,
        pieces: tuple[Tensor | None, Tensor | None],
        image_features: Tensor | None,
        image_mask: Tensor | None,
        strangers: Tensor | None,
        with_overlap: bool,
        attentions: list[Tensor] | None,
    ) -> Reading:
        """`attentions` is filled with each layer's."""
        if image_features is None or image_mask is None:
            # Run on no photos, so that every process has a gradient for every weight.
            image_features = word_vectors.new_zeros(0, 1, self.image_width)
            image_mask = phrase_mask.new_zeros(len(phrase_mask))
        found, real, starts = Reading(), caption_ids >= 0, phrase_spans[..., 0]
        _, content = phrase_words(phrase_spans, word_keys)
        pairs = PhrasePairs(phrase_mask, caption_ids.gather(1, starts), starts)
        patches = self.locator.read(image_features) if self.locator else None

        def by_pair(of_photos: Tensor) -> Tensor:
            rows = of_photos.new_zeros(*pairs.real.shape, of_photos.shape[-1])
            return pairs.listed(rows.index_put((image_mask,), of_photos)).to(word_vectors.dtype)

        def search(phrases: Tensor) -> Tensor:
            assert self.locator is not None
            found.places.append(self.locator(phrases[image_mask], patches))
            found.attention = found.places[-1].attention
            return by_pair(shared_places(found.places[-1]))

        def with_sight(phrases: Tensor, seen: Tensor) -> Tensor:
            return phrases.index_put((image_mask,), seen.to(phrases.dtype), accumulate=True)

        words = plain = self.phrase_reader.embed(input_ids, word_vectors, real)
        if self.text_encoder is not None:
            words = words + self.text_encoder(*pieces, real.shape[1])[real]
        phrases = self.phrase_reader(words, caption_ids, phrase_spans, content)
        evidence = [wording(pairs, word_vectors, word_keys, content, phrase_spans[..., 1] - 1)]
        if self.photo_reader is not None:
            seen, shared, found.attention = self.photo_reader(phrases[image_mask], image_features)
            phrases = with_sight(phrases, seen)
            evidence.append(by_pair(shared))
        if self.alone is not None:
            by_row = plain.new_zeros(*real.shape, plain.shape[1]).index_put((real,), plain)
            lone = self.alone.read(by_row, input_ids, word_vectors, word_keys, phrase_spans)
            by_text = by_both = self.alone(lone, pairs.first, pairs.second)
            if self.locator is not None:
                shared = search(lone.states.view_as(phrases))
                by_both = by_text.detach() + self.alone.with_photo(by_text.detach(), shared)
            found.alone = pairs.square(torch.cat([by_text, by_both.to(by_text.dtype)], dim=-1)).permute(3, 0, 1, 2)
            found.strangers = None if strangers is None else self.alone(lone, *strangers.T)
            evidence += [by_text.detach().sigmoid(), by_text.detach() / 8]

        states = self.first_look(2 * torch.cat([each.to(word_vectors.dtype) for each in evidence], dim=-1))
        logits = [self.verdicts[0](states)]
        for at, (layer, verdict) in enumerate(zip(self.layers, self.verdicts[1:], strict=True)):
            if str(at) in self.sights:
                states = states + self.meetings[str(at)](2 * search(phrases))
                phrases = with_sight(phrases, self.sights[str(at)](unit_length(found.places[-1].seen)))
            phrases, states = layer(phrases, states, logits[-1].detach(), pairs, attentions)
            logits.append(verdict(states))
        found.overlap = pairs.square(self.overlap(states)) if with_overlap and self.overlap is not None else None
        found.logits = pairs.square(torch.cat(logits, dim=-1)).permute(3, 0, 1, 2)
        return found
