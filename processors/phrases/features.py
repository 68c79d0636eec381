"""The VGP paper's three phrase features (its Section 4): WEA, Fisher vectors, and Fisher vectors with CCA."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor
from torch.nn.functional import normalize


def phrase_words(phrase_spans: Tensor, word_keys: Tensor) -> tuple[Tensor, Tensor]:
    """Which words lie in each phrase, and which of those are left after clean-up: both (batch, phrases, words)."""
    places = torch.arange(word_keys.shape[1], device=word_keys.device)
    inside = (phrase_spans[..., :1] <= places) & (places < phrase_spans[..., 1:])
    content = inside & (word_keys > 0)[:, None]
    return inside, torch.where(content.any(-1, keepdim=True), content, inside)


def word_embedding_average(vectors: Tensor, members: Tensor) -> Tensor:
    """(batch, words, width) and (batch, phrases, words) to (batch, phrases, width)."""
    return normalize(members.to(vectors.dtype), p=1, dim=-1) @ vectors


def fit_mixture(vectors: Tensor, components: int, seed: int) -> dict[str, Tensor]:
    from sklearn.mixture import GaussianMixture

    # The floor keeps a component from collapsing onto one frequent word.
    mixture = GaussianMixture(components, covariance_type="diag", reg_covar=1e-2, random_state=seed)
    mixture.fit(vectors.double().numpy())
    fitted = {"weights": mixture.weights_, "means": mixture.means_, "variances": mixture.covariances_}
    return {name: torch.tensor(values, dtype=torch.float32) for name, values in fitted.items()}


def fisher_vectors(vectors: Tensor, members: Tensor, mixture: Mapping[str, Tensor]) -> Tensor:
    """The gradients of a phrase's log-likelihood by the means and the deviations, power- and L2-normalised."""
    weights, means, variances = mixture["weights"], mixture["means"], mixture["variances"]
    distances = vectors**2 @ (1 / variances).T - 2 * vectors @ (means / variances).T + (means**2 / variances).sum(1)
    posteriors = (weights.log() - (distances + variances.log().sum(1)) / 2).softmax(-1)  # (batch, words, components)
    posteriors = posteriors * vectors.any(-1, keepdim=True)  # An unknown word has no vector, and adds nothing.
    shares = normalize(members.float(), p=1, dim=-1)[:, :, None] * posteriors.transpose(1, 2)[:, None]
    mass = shares.sum(-1, keepdim=True)
    first, second = (torch.einsum("bpkw,bwd->bpkd", shares, moment) for moment in (vectors, vectors**2))
    by_mean = (first - mass * means) / (variances * weights[:, None]).sqrt()
    by_deviation = ((second - 2 * first * means + mass * means**2) / variances - mass) / (2 * weights[:, None]).sqrt()
    gradients = torch.cat([by_mean, by_deviation], dim=-1).flatten(2)
    return normalize(gradients.sign() * gradients.abs().sqrt(), dim=-1)


def box_coverage(boxes: Tensor, patches: int) -> Tensor:
    """The share of each box, (..., 4) in fractions of the photo's sides, that lies in each patch of a square grid."""
    edges = torch.linspace(0, 1, round(patches**0.5) + 1, device=boxes.device)
    across, down = (
        (
            torch.minimum(boxes[..., axis + 2, None], edges[1:]) - torch.maximum(boxes[..., axis, None], edges[:-1])
        ).relu()
        for axis in (0, 1)
    )
    return normalize((down[..., :, None] * across[..., None, :]).flatten(-2), p=1, dim=-1)


def fit_cca(batches: Iterable[tuple[Tensor, Tensor]], ridge: float) -> dict[str, Tensor]:
    """Regularised CCA in closed form, from batches of phrase features and of their regions' features.

    Gives the phrases' `centre`, and their `projection` in falling order of `correlations`. `ridge` is relative to
    each side's mean variance.
    """
    sides = list(zip(*batches, strict=True))
    phrases, regions = (torch.cat(side) for side in sides)
    if len(phrases) < 2:
        raise ValueError("CCA learns from the boxes of phrases, and the data has too few.")
    centre = phrases.mean(0)
    phrases, regions = phrases - centre, regions - regions.mean(0)

    def cholesky(side: Tensor) -> Tensor:
        covariance = (side.T @ side).double() / len(side)
        return torch.linalg.cholesky(covariance + (ridge * covariance.diag().mean() + 1e-12) * torch.eye(side.shape[1]))

    left, right = cholesky(phrases), cholesky(regions)
    whitened = torch.linalg.solve_triangular(left, (phrases.T @ regions).double() / len(phrases), upper=False)
    whitened = torch.linalg.solve_triangular(right, whitened.T, upper=False).T
    directions, correlations, _ = torch.linalg.svd(whitened, full_matrices=False)
    projection = torch.linalg.solve_triangular(left.T, directions, upper=True)
    return {"centre": centre, "projection": projection.float().contiguous(), "correlations": correlations.float()}
