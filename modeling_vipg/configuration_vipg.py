"""The settings of a ViPG model. docs/reference/checkpoints.md says what each one means in the paper's terms."""

from typing import Any

from transformers import PreTrainedConfig

from modeling_vipg.checkpoint_format import FORMAT_VERSION
from processors.checkpoints import check_format_version
from processors.sequences import vocabulary
from processors.sequences.object_sequence import RELATION_MARKER

CHOICES = {
    "object_scope": ("nouns", "facts", "text", "none"),
    "copy_scope": ("objects", "sentence", "none"),
    "kl_terms": ("both", "caption_to_paraphrase", "paraphrase_to_caption"),
}


def check_choice(setting: str, value: str) -> None:
    if value not in CHOICES[setting]:
        raise ValueError(f"{setting} must be one of {', '.join(CHOICES[setting])}, not {value!r}.")


class ViPGConfig(PreTrainedConfig):
    """The defaults are the paper's model. Each ablation in its Table 5 changes one of the `CHOICES`."""

    model_type = "vipg"
    keys_to_ignore_at_inference = ["cache", "past_key_values", "caption_logits", "cross_entropy", "kl_divergence"]  # noqa: RUF012
    attribute_map = {  # noqa: RUF012
        "hidden_size": "d_model",
        "num_attention_heads": "encoder_attention_heads",
        "num_hidden_layers": "decoder_layers",
    }

    format_version: int = FORMAT_VERSION

    vocab_size: int = 32_000
    d_model: int = 768
    encoder_layers: int = 6
    decoder_layers: int = 6
    encoder_attention_heads: int = 8
    decoder_attention_heads: int = 8
    encoder_ffn_dim: int = 3072
    decoder_ffn_dim: int = 3072
    image_feature_size: int = 768
    activation_function: str = "relu"
    dropout: float = 0.1
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0
    init_std: float = 0.02
    # With any, positions are learnt and normalised as BART's are. With none, they are the paper's sinusoids.
    learned_positions: int = 0

    object_scope: str = "nouns"
    copy_scope: str = "objects"
    object_mask_rate: float = 0.2
    share_object_mask: bool = False
    kl_terms: str = "both"
    kl_weight: float = 1.0
    label_smoothing: float = 0.1

    pad_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.PAD)
    eos_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.EOS)
    unk_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.UNK)
    bos_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.TEXT_START)
    decoder_start_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.TEXT_START)
    caption_start_token_id: int = vocabulary.SPECIAL_TOKENS.index(vocabulary.IMAGE_START)
    relation_token_id: int = vocabulary.SPECIAL_TOKENS.index(RELATION_MARKER)
    first_word_id: int = len(vocabulary.SPECIAL_TOKENS)
    is_encoder_decoder: bool = True

    def __init__(self, **kwargs: Any) -> None:
        """Written out, since only later releases of transformers make it from the settings above."""
        super().__init__(**{name: getattr(self, name) for name in ViPGConfig.__annotations__} | kwargs)
        check_format_version(self.format_version, FORMAT_VERSION)
        self.check_settings()

    @property
    def needs_photos(self) -> bool:
        """Whether the input holds the wording of the target, so that only the caption branch can be taught it."""
        return self.object_scope in ("nouns", "none")

    def check_settings(self) -> None:
        for setting in CHOICES:
            check_choice(setting, getattr(self, setting))
        for rate in ("object_mask_rate", "label_smoothing", "dropout"):
            if not 0 <= getattr(self, rate) <= 1:
                raise ValueError(f"{rate} must be from 0 to 1, not {getattr(self, rate)}.")
