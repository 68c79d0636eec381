"""The paper's supervised scorers (its Section 3). Each phrase and each image is encoded once, however many pairs."""

import torch
from torch import Tensor, nn

from modeling_vgp.configuration_vgp import VGPConfig
from modeling_vgp.scorers.phrase_pairs import unit_length


def _unit_variance(vectors: Tensor) -> Tensor:
    """L2 normalisation, times a constant that the next layer absorbs. Without it, that layer learns far slower."""
    return unit_length(vectors) * vectors.shape[-1] ** 0.5


class FusionNet(nn.Module):
    """Joins a phrase with the part of the image that it attends to."""

    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        self.image_projection = nn.Linear(config.image_feature_size, config.fusion_size)
        self.phrase_projection = nn.Linear(config.feature_size, config.fusion_size)
        self.attention = nn.Linear(config.fusion_size, 1, bias=False)
        self.fusion = nn.Linear(config.image_feature_size + config.fusion_size, config.fusion_size)

    def forward(self, phrases: Tensor, image_features: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, phrases, features) and (batch, patches, width) to fused vectors, and attention over the patches."""
        x = _unit_variance(self.image_projection(image_features))  # Eq. 3
        v = _unit_variance(self.phrase_projection(phrases))  # Eq. 4
        h = (x[:, None] + v[:, :, None]).relu_()  # Eq. 5
        a = self.attention(h).squeeze(-1).softmax(-1)  # Eq. 6 and 7
        c = a @ image_features  # Eq. 8
        return self.fusion(torch.cat([_unit_variance(c), v], dim=-1)).relu(), a  # Eq. 9


class SupervisedNN(nn.Module):
    """SNN, or with a fusion net SNN+image: a two-layer MLP over the two phrases' vectors."""

    def __init__(self, config: VGPConfig, with_image: bool) -> None:
        super().__init__()
        self.fusion_net = FusionNet(config) if with_image else None
        # The first layer of an MLP over [y_i, y_j] is a sum of two parts, and each needs only its own phrase.
        self.hidden = nn.Linear(config.fusion_size if with_image else config.feature_size, 2 * config.mlp_size)
        self.output = nn.Linear(config.mlp_size, 1)

    def forward(self, phrase_features: Tensor, image_features: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Logits, (batch, phrases, phrases), as the mean over a pair's two orders, and any attention."""
        phrases, attention = _unit_variance(phrase_features), None
        if self.fusion_net is not None:
            phrases, attention = self.fusion_net(phrases, image_features)
        first, second = self.hidden(phrases).chunk(2, dim=-1)
        logits = self.output((first[:, :, None] + second[:, None]).relu_()).squeeze(-1)
        return (logits + logits.transpose(1, 2)) / 2, attention
