"""Visually grounded paraphrase extraction (Chu, Otani and Nakashima, 2018): the similarity s(i, j) of two phrases."""

import os
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.context import ContextScorer, Reading
from modeling_vgp.scorers.grounding import placing_loss
from modeling_vgp.scorers.loss import all_pairs_loss, grounding_loss, overlap_loss, sampled_pair_loss, stranger_loss
from modeling_vgp.scorers.paper import SupervisedNN
from modeling_vgp.scorers.phrase_pairs import cosines
from processors.checkpoints import load_whole_model

_MEMBERS = {"snn": ("snn",), "snn_image": ("snn_image",), "ensemble": ("snn", "snn_image")}
_LONE_WEIGHT = 0.15


@dataclass
class VGPOutput(ModelOutput):
    loss: Tensor | None = None
    similarity: Tensor | None = None  # (batch, phrases, phrases): symmetric, and 1 on the diagonal
    image_attention: Tensor | None = None  # (photos, phrases, patches)
    attentions: tuple[Tensor, ...] | None = None  # For each layer, (batch, heads, phrases, phrases)
    scores: Tensor | None = None  # (pairs,), for the processor's `text` and `text_pair`
    boxes: Tensor | None = None  # (photos, phrases, 4): x0, y0, x1, y1, in fractions of the photo's sides
    alone: Tensor | None = None  # As `similarity`, with each pair read without its captions


class VGPSimilarityModel(PreTrainedModel):
    """Scores every pair of an image's phrases, with the scorer that `config.scorer` names."""

    config: VGPConfig
    base_model_prefix = "vgp"
    main_input_name = "phrase_mask"
    accepts_loss_kwargs = False
    _no_split_modules = ("VGPSimilarityModel",)

    def __init__(self, config: VGPConfig) -> None:
        config.check_settings()  # `from_pretrained` can change them after the config is made.
        super().__init__(config)
        self.context = ContextScorer(config) if config.scorer == "context" else None
        members = _MEMBERS.get(config.scorer, ())
        self.members = nn.ModuleDict({name: SupervisedNN(config, name == "snn_image") for name in members})
        if config.scorer == "cosine":  # The library finds a model's device and type from its weights.
            self.anchor = nn.Parameter(torch.zeros(1), requires_grad=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.zeros_(module.weight)
        elif isinstance(module, nn.Linear | nn.Conv2d | nn.GRU | nn.LayerNorm):
            module.reset_parameters()

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> Any:
        raise ValueError(
            "resize_token_embeddings has no meaning for this model, which reads the processor's word vectors. "
            "For other words, train with `vgp train --vectors`."
        )

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """As the library's, but a damaged checkpoint is an error, never a partly random model."""
        return load_whole_model(super().from_pretrained, pretrained_model_name_or_path, *args, **kwargs)

    @can_return_tuple
    def forward(
        self,
        phrase_mask: Tensor,
        phrase_features: Tensor | None = None,
        input_ids: Tensor | None = None,
        word_vectors: Tensor | None = None,
        word_keys: Tensor | None = None,
        caption_ids: Tensor | None = None,
        phrase_spans: Tensor | None = None,
        image_features: Tensor | None = None,
        image_mask: Tensor | None = None,
        labels: Tensor | None = None,
        boxes: Tensor | None = None,
        label_smoothing: float = 0.0,
        output_attentions: bool | None = None,
        piece_ids: Tensor | None = None,
        piece_words: Tensor | None = None,
        is_pair: Tensor | None = None,
        strangers: Tensor | None = None,
    ) -> VGPOutput:
        """Takes a batch from `VGPProcessor`, a row for each image.

        Args:
            phrase_mask: (batch, phrases), true for the real ones.
            phrase_features: (batch, phrases, features), for the paper's scorers.
            input_ids: (batch, words), an image's captions end to end. This and the next four are for "context".
            word_vectors: (batch, words, features).
            word_keys: (batch, words), equal for equal content words, and 0 for function words.
            caption_ids: (batch, words), each word's caption, and -1 for padding.
            phrase_spans: (batch, phrases, 2), the `[start, end)` of each phrase among the words.
            image_features: (photos, patches, width), for the rows that have a photo.
            image_mask: (batch,), true for those rows.
            labels: (batch, phrases, phrases): 1 for a paraphrase, 0 for none, and -100 to leave a pair out.
            boxes: (batch, phrases, 4), in fractions of the photo's sides, or zeros. Only the loss reads them.
            piece_ids: (batch, pieces), for a text encoder, and `piece_words` has each one's place among the words.
            is_pair: (batch,). If it is given, each row is two bare phrases, and the output has `scores`.
            strangers: (pairs, 2), places among all the batch's phrases, of pairs to learn as no paraphrases.
        """
        text_input = piece_ids if self.config.text_encoder else word_vectors if self.context else phrase_features
        if text_input is None:
            raise ValueError(f"These inputs aren't for the {self.config.scorer} scorer. Use the model's own processor.")
        if self.config.needs_image and (image_features is None or len(image_features) != len(phrase_mask)):
            raise ValueError(f"The {self.config.scorer} scorer needs a photo for every row.")
        if output_attentions and not self.context:
            raise ValueError(f"The {self.config.scorer} scorer has no layers of attention for output_attentions.")
        phrase_features, word_vectors, image_features = (
            each if each is None else each.to(self.dtype) for each in (phrase_features, word_vectors, image_features)
        )
        loss = attention = alone = found_boxes = None
        wanted = self.config.output_attentions if output_attentions is None else output_attentions
        layers = list[Tensor]() if wanted else None
        if self.context:
            text = (input_ids, word_vectors, word_keys, caption_ids, phrase_spans, phrase_mask)
            found = self.context(
                *text,
                pieces=(piece_ids, piece_words),
                image_features=image_features,
                image_mask=image_mask,
                strangers=strangers,
                with_overlap=boxes is not None,
                attentions=layers,
            )
            similarity, attention = found.logits[-1].sigmoid(), found.attention
            found_boxes = found.places[-1].boxes.clamp(0, 1) if found.places else None
            if found.alone is not None:
                slope, shift = self.config.pair_calibration or (1.0, 0.0)
                alone = _finished((slope * found.alone[-1] + shift).sigmoid(), phrase_mask)
            if labels is not None:
                loss = self._context_loss(found, labels, phrase_mask, image_mask, boxes, label_smoothing)
        elif self.members:
            by_member, attentions = zip(
                *(m(phrase_features, image_features) for m in self.members.values()), strict=True
            )
            logits, attention = torch.stack(by_member), attentions[-1]
            similarity = logits.sigmoid().mean(0)
            if labels is not None:
                loss = sampled_pair_loss(logits.float(), labels, self.config.positive_share, label_smoothing)
        else:
            assert phrase_features is not None
            similarity = cosines(phrase_features)
            similarity = (similarity + similarity.mT) / 2  # A matrix product can differ in the last bit.
        similarity = _finished(similarity, phrase_mask)
        has_photos = attention is not None and len(attention) > 0
        return VGPOutput(
            loss=loss,
            similarity=similarity,
            image_attention=attention if has_photos else None,
            attentions=tuple(layers) if layers else None,
            scores=None if is_pair is None else (similarity if alone is None else alone)[:, 0, 1],
            boxes=found_boxes if has_photos else None,
            alone=alone,
        )

    def _context_loss(
        self,
        found: Reading,
        labels: Tensor,
        phrase_mask: Tensor,
        image_mask: Tensor | None,
        boxes: Tensor | None,
        smoothing: float,
    ) -> Tensor:
        config, loss = self.config, all_pairs_loss(found.logits.float(), labels, phrase_mask, smoothing)
        if found.alone is not None:
            loss = loss + _LONE_WEIGHT * 2 * all_pairs_loss(found.alone.float(), labels, phrase_mask, smoothing)
        if found.strangers is not None:
            loss = loss + _LONE_WEIGHT * stranger_loss(found.strangers.float(), phrase_mask)
        if boxes is None:
            return loss + 0 * sum(places.boxes.sum() for places in found.places)
        if found.overlap is not None:
            loss = loss + config.overlap_weight * overlap_loss(found.overlap.float(), boxes.float(), phrase_mask)
        # With no photo, these are empty, and still give every weight a gradient.
        in_photos = (boxes[:0] if image_mask is None else boxes[image_mask]).float()
        if found.places:
            placing = torch.stack([placing_loss(places, in_photos) for places in found.places]).mean()
            loss = loss + config.grounding_weight * placing / len(boxes)
        elif found.attention is not None and len(in_photos):
            loss = loss + config.grounding_weight * grounding_loss(found.attention.float(), in_photos) / len(boxes)
        return loss


def _finished(similarity: Tensor, phrase_mask: Tensor) -> Tensor:
    itself = torch.eye(similarity.shape[1], dtype=torch.bool, device=similarity.device)
    return similarity.masked_fill(itself, 1) * (phrase_mask[:, :, None] & phrase_mask[:, None])
