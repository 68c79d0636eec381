"""The loss (Section 3.4). Each function takes log-probabilities and gives one value for each target token."""

from torch import Tensor


def cross_entropy(caption: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Eq. 6, with label smoothing. Only the caption branch gets it, or the other would learn to echo."""
    gold = caption.gather(-1, labels[..., None]).squeeze(-1)
    return -(1 - smoothing) * gold - smoothing * caption.mean(dim=-1)


def symmetric_kl(caption: Tensor, paraphrase: Tensor, terms: str) -> Tensor:
    """Eq. 7, without its minus sign, which would push the branches apart."""
    if terms == "caption_to_paraphrase":
        weights = caption.exp()
    elif terms == "paraphrase_to_caption":
        weights = -paraphrase.exp()
    else:
        weights = caption.exp() - paraphrase.exp()
    return (weights * (caption - paraphrase)).sum(dim=-1) / 2
