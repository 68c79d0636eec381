"""ViPG: visual information guided zero-shot paraphrase generation (Lin and Wan, 2022)."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache, EncoderDecoderCache, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.models.bart.modeling_bart import shift_tokens_right
from transformers.utils import GENERATION_CONFIG_NAME, ModelOutput, can_return_tuple

from modeling_vipg.configuration_vipg import ViPGConfig
from modeling_vipg.network.encoder import IMAGE, OBJECT, RELATION, ViPGEncoder, ViPGEncoderOutput, additive_mask
from modeling_vipg.network.layers import DecoderLayer, giving_attention
from modeling_vipg.network.loss import cross_entropy, symmetric_kl
from modeling_vipg.network.object_copy import ObjectCopy, copyable_positions, mask_object_words
from modeling_vipg.network.positions import make_positions
from processors.checkpoints import load_whole_model

IGNORED_LABEL = -100
MAX_NEW_TOKENS = 160
# Keeps the logarithm, and its gradient, finite where a probability underflows.
_FLOOR = 1e-12
_INNER = ("decoder_hidden_states", "decoder_attentions", "cross_attentions")


@dataclass
class ViPGOutput(ModelOutput):
    """`logits` are the log-probabilities of the branch asked for. The next three come with a loss."""

    loss: Tensor | None = None
    logits: Tensor | None = None  # (batch, target, vocabulary)
    caption_logits: Tensor | None = None
    cross_entropy: Tensor | None = None
    kl_divergence: Tensor | None = None
    cache: EncoderDecoderCache | None = None
    past_key_values: EncoderDecoderCache | None = None  # The cache, by its name in earlier releases of transformers.
    decoder_hidden_states: tuple[Tensor, ...] | None = None
    decoder_attentions: tuple[Tensor, ...] | None = None
    cross_attentions: tuple[Tensor, ...] | None = None
    encoder_hidden_states: tuple[Tensor, ...] | None = None
    encoder_attentions: tuple[Tensor, ...] | None = None


class ViPGForParaphrase(PreTrainedModel, GenerationMixin):
    """One encoder and one decoder, with two branches.

    The caption branch reads the image and the objects, and learns the caption. The paraphrase branch reads
    the objects and the relation, and learns only to agree with it, so paraphrasing needs no image.
    """

    config: ViPGConfig
    base_model_prefix = "vipg"
    accepts_loss_kwargs = True
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _no_split_modules = ("ViPGForParaphrase",)  # The decoder reads the encoder's embeddings directly.

    def __init__(self, config: ViPGConfig) -> None:
        config.check_settings()  # `from_pretrained` can change them after the config is made.
        super().__init__(config)
        self.encoder = ViPGEncoder(config)
        self.decoder_positions = make_positions(config)
        self.decoder_layers = nn.ModuleList(DecoderLayer(config, i) for i in range(config.decoder_layers))
        self.dropout = nn.Dropout(config.dropout)
        self.output_bias = nn.Parameter(torch.zeros(config.vocab_size))
        self.object_copy = None if config.copy_scope == "none" else ObjectCopy(config.d_model)
        self.generation_config.update(
            num_beams=5,
            max_length=MAX_NEW_TOKENS + 1,
            suppress_tokens=[token for token in range(config.first_word_id) if token != config.eos_token_id],
            _from_model_config=False,
        )
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.5 * self.config.d_model**-0.5)
        elif isinstance(module, ViPGForParaphrase):
            init.zeros_(module.output_bias)
        else:
            super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def set_input_embeddings(self, embeddings: nn.Embedding) -> None:
        """They are the output layer too, so its bias follows their size."""
        self.encoder.embed_tokens, bias = embeddings, self.output_bias
        resized = nn.functional.pad(bias.detach(), (0, len(embeddings.weight) - len(bias)))
        self.output_bias = nn.Parameter(resized, bias.requires_grad)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return shift_tokens_right(labels, self.config.pad_token_id, self.config.decoder_start_token_id)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """As the library's, but a damaged checkpoint is an error, never a partly random model."""
        name, subfolder = pretrained_model_name_or_path, kwargs.get("subfolder", "")
        loaded = load_whole_model(super().from_pretrained, name, *args, **kwargs)
        if (Path(name) / subfolder / GENERATION_CONFIG_NAME).is_file():
            # The library takes a damaged one for a missing one, and would decode in another way without a word.
            GenerationConfig.from_pretrained(name, subfolder=subfolder)
        return loaded

    def generate(self, *args: Any, branch: str = "paraphrase", **kwargs: Any) -> Any:
        """The library's `generate`. With `branch="caption"` it describes `image_features` and the objects."""
        self._check_sequences(args[0] if args else kwargs.get("input_ids", kwargs.get("inputs")))
        kwargs.setdefault("decoder_start_token_id", self._start_token(branch))
        return super().generate(*args, branch=branch, **kwargs)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        image_features: Tensor | None = None,
        labels: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: ViPGEncoderOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
        branch: str = "paraphrase",
        num_items_in_batch: Tensor | int | None = None,
        label_smoothing: float | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        **kwargs: Any,
    ) -> ViPGOutput:
        """With `labels`, both branches are teacher-forced on them. Otherwise `branch` reads `decoder_input_ids`."""
        self._start_token(branch)  # Refuses an unknown branch.
        config = self.config
        attends = config.output_attentions if output_attentions is None else output_attentions
        shows = config.output_hidden_states if output_hidden_states is None else output_hidden_states
        if encoder_outputs is None and input_ids is None:
            raise ValueError("Give input_ids. The ids mark the sequences, so inputs_embeds can't stand in for them.")
        encoded = encoder_outputs or self.encoder(input_ids, attention_mask, image_features, attends, shows)
        inner: dict[str, list[Any]] = {name: [] for name in _INNER[:1] * bool(shows) + _INNER[1:] * bool(attends)}
        with giving_attention(config, bool(attends)):
            if labels is not None:
                smoothing = config.label_smoothing if label_smoothing is None else label_smoothing
                outputs = self._teacher_forced(encoded, labels, branch, num_items_in_batch, smoothing, inner)
            elif decoder_input_ids is None:
                raise ValueError("Give labels or decoder_input_ids, or call generate().")
            else:
                cache = past_key_values if cache is None else cache
                if use_cache and cache is None:
                    cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
                logits = self._decode(decoder_input_ids, encoded, branch, self._copy_ids(encoded), inner, cache)
                outputs = {"logits": logits, "cache": cache, "past_key_values": cache}
        outputs |= {name: tuple(layers) for name, layers in inner.items()}
        return ViPGOutput(
            **outputs,
            encoder_hidden_states=encoded.get("hidden_states"),
            encoder_attentions=encoded.get("attentions"),
        )

    def _check_sequences(self, input_ids: Tensor | None) -> None:
        """Every sequence that the processor makes holds a marker. Plain subwords would come out as nonsense."""
        if input_ids is None:
            return
        is_marker = (input_ids < self.config.first_word_id) & (input_ids != self.config.pad_token_id)
        if not is_marker.any(dim=-1).all():
            raise ValueError("This model doesn't read a tokenizer's plain output. Encode the text with ViPGProcessor.")

    def _start_token(self, branch: str) -> int:
        starts = {"paraphrase": self.config.decoder_start_token_id, "caption": self.config.caption_start_token_id}
        if branch not in starts:
            raise ValueError(f"branch must be 'paraphrase' or 'caption', not {branch!r}.")
        return starts[branch]

    def _copy_ids(self, encoded: ViPGEncoderOutput) -> Tensor:
        if self.training:
            return mask_object_words(encoded["source_ids"], encoded["segments"], self.config)
        return encoded["source_ids"]

    def _decode(
        self,
        token_ids: Tensor,
        encoded: ViPGEncoderOutput,
        branch: str,
        copy_ids: Tensor,
        inner: dict[str, list[Any]],
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        """Eq. 4 and 5: the log-probabilities of the token after each of `token_ids`. `inner` is filled in."""
        source, segments = encoded.last_hidden_state, encoded["segments"]
        done = cache.get_seq_length() if cache is not None else 0
        if branch == "caption" and not done and not (segments == IMAGE).any():
            raise ValueError("The caption branch, and so the loss, needs image_features: give the processor images.")

        positions = torch.arange(done + token_ids.shape[1], device=token_ids.device)
        states = self.dropout(self.decoder_positions(self.encoder.embed_tokens(token_ids), positions[done:]))
        causal = additive_mask((positions[done:, None] >= positions)[None], states.dtype)
        seen = (segments == OBJECT) | (segments == (IMAGE if branch == "caption" else RELATION))
        source_mask = additive_mask(seen[:, None], states.dtype)
        inner.get("decoder_hidden_states", []).append(states)
        for layer in self.decoder_layers:
            states, *weights = layer(states, causal, source, source_mask, cache)
            for name, value in zip(_INNER, (states, *weights), strict=True):
                inner.get(name, []).append(value)

        logits = nn.functional.linear(states, self.encoder.embed_tokens.weight, self.output_bias)
        if self.object_copy is None:
            return logits.float().log_softmax(dim=-1)
        copyable = copyable_positions(encoded["source_ids"], segments, self.config)
        probabilities = self.object_copy(logits.float().softmax(dim=-1), states, source, copy_ids, copyable)
        return (probabilities + _FLOOR).log()

    def _teacher_forced(
        self,
        encoded: ViPGEncoderOutput,
        labels: Tensor,
        branch: str,
        token_count: Tensor | int | None,
        smoothing: float,
        inner: dict[str, list[Any]],
    ) -> dict[str, Any]:
        config, logits, shared_ids = self.config, {}, self._copy_ids(encoded)
        # Where the input doesn't hold the target's wording, the paraphrase branch can learn it alone, and not echo.
        is_alone = not config.needs_photos and branch == "paraphrase" and IMAGE not in encoded["segments"]
        taught = "paraphrase" if is_alone else "caption"
        for name in dict.fromkeys((taught, "paraphrase")):
            token_ids = shift_tokens_right(labels, config.pad_token_id, self._start_token(name))
            copy_ids = shared_ids if config.share_object_mask else self._copy_ids(encoded)
            logits[name] = self._decode(token_ids, encoded, name, copy_ids, inner if name == branch else {})

        counted = labels != IGNORED_LABEL
        # `Trainer` passes the count over all processes and accumulation steps.
        token_count = counted.sum() if token_count is None else token_count
        ce = cross_entropy(logits[taught], labels.clamp_min(0), smoothing)[counted].sum() / token_count
        kl = torch.zeros_like(ce)
        if not is_alone:
            kl = symmetric_kl(logits["caption"], logits["paraphrase"], config.kl_terms)[counted].sum() / token_count
        return {
            "loss": ce + config.kl_weight * kl,  # Eq. 8
            "logits": logits[branch],
            "caption_logits": logits.get("caption"),
            "cross_entropy": ce.detach(),
            "kl_divergence": kl.detach(),
        }
