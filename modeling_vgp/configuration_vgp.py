"""The settings of a VGP model. docs/reference/checkpoints.md says what each one means."""

from typing import Any

from transformers import PreTrainedConfig

from modeling_vgp.checkpoint_format import FORMAT_VERSION
from processors.checkpoints import check_format_version

CHOICES = {
    "scorer": ("context", "cosine", "snn", "snn_image", "ensemble"),
    "phrase_features": ("words", "wea", "fv", "fv_cca"),
    "clustering": ("average_linkage", "affinity_propagation"),
    "protocol": ("paper", "chains"),
}


def check_choice(setting: str, value: str) -> None:
    if value not in CHOICES[setting]:
        raise ValueError(f"{setting} must be one of {', '.join(CHOICES[setting])}, not {value!r}.")


class VGPConfig(PreTrainedConfig):
    """`scorer` is "context", which reads the captions' words, or one of the paper's, which read phrase features."""

    model_type = "vgp"

    format_version: int = FORMAT_VERSION

    scorer: str = "context"
    feature_size: int = 300
    image_feature_size: int = 768
    use_muon: bool = False
    protocol: str = "paper"

    # The paper's scorers.
    fusion_size: int = 512
    mlp_size: int = 128
    positive_share: float = 0.15

    # The context scorer.
    hidden_size: int = 160
    pair_size: int = 64
    num_hidden_layers: int = 3
    num_attention_heads: int = 4
    triangle_size: int = 0
    tuned_words: int = 3000
    use_image: bool = True
    dropout: float = 0.1
    word_dropout: float = 0.02
    grounding_weight: float = 0.2
    overlap_weight: float = 0.0
    grounding_size: int = 0
    lone_pair_size: int = 0
    short_row_share: float = 0.0
    text_encoder: dict[str, Any] | None = None
    encoder_learning_rate: float = 1e-4

    # `VGPTrainer` tunes the last five on the validation split.
    clustering: str = "average_linkage"
    linkage_threshold: float = 0.5
    preference: float = 50.0
    pair_thresholds: dict[str, float] | None = None
    pair_calibration: list[float] | None = None
    cluster_calibration: list[float] | None = None

    def __init__(self, **kwargs: Any) -> None:
        """Written out, since only later releases of transformers make it from the settings above."""
        super().__init__(**{name: getattr(self, name) for name in VGPConfig.__annotations__} | kwargs)
        check_format_version(self.format_version, FORMAT_VERSION)
        self.check_settings()

    @property
    def needs_image(self) -> bool:
        return self.scorer in ("snn_image", "ensemble")

    @property
    def takes_image(self) -> bool:
        return self.needs_image or (self.scorer == "context" and self.use_image)

    def check_settings(self) -> None:
        for setting in ("scorer", "clustering", "protocol"):
            check_choice(setting, getattr(self, setting))
        if self.text_encoder and self.scorer != "context":
            raise ValueError(f"The {self.scorer} scorer reads no captions, so it takes no text encoder.")
        if not 0 < self.positive_share < 1:
            raise ValueError(f"positive_share must be between 0 and 1, not {self.positive_share}.")
        if not 0 <= self.preference <= 100:
            raise ValueError(f"preference is a percentile, from 0 to 100, not {self.preference}.")
        if self.hidden_size % (2 * self.num_attention_heads):
            raise ValueError(f"hidden_size must be a multiple of twice num_attention_heads, not {self.hidden_size}.")
