"""Muon (Jordan and others, 2024) for a model's hidden matrices, and AdamW for the rest, as one optimizer.

`torch.optim.Muon` works in bfloat16, whose matrix products take about 18 times as long on a CPU with only AVX2.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import TrainingArguments

_MOMENTUM, _ITERATIONS, _QUINTIC = 0.95, 5, (3.4445, -4.775, 2.0315)
# The typical size of an entry in AdamW's update. Muon's is scaled to it, so that they can share a learning rate.
_ADAM_STEP = 0.2
# A narrower matrix reads a few features or gives a few scores.
_NARROWEST = 32


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with the singular values brought near 1 by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class MuonWithAdamW(torch.optim.AdamW):
    """Only matrices and embeddings decay. A `pretrained` part of the model gets AdamW, at a rate of its own."""

    def __init__(
        self,
        model: nn.Module,
        args: TrainingArguments,
        use_muon: bool = True,
        pretrained: nn.Module | None = None,
        pretrained_rate: float = 0.0,
    ) -> None:
        slow = dict.fromkeys(each for each in (pretrained.parameters() if pretrained else ()) if each.requires_grad)
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        hidden: list[Tensor] = []
        other: list[Tensor] = []
        vectors: list[Tensor] = []
        for weights in filter(lambda each: each.requires_grad and each not in slow, model.parameters()):
            if weights.ndim != 2:
                vectors.append(weights)
            elif not use_muon or weights in tables or min(weights.shape) < _NARROWEST:
                other.append(weights)
            else:
                hidden.append(weights)
        groups: list[dict[str, Any]] = [{"params": hidden}, {"params": other}, {"params": vectors, "weight_decay": 0}]
        groups += [{"params": list(slow), "lr": pretrained_rate}] if slow else []
        betas = (args.adam_beta1, args.adam_beta2)
        super().__init__(groups, args.learning_rate, betas, args.adam_epsilon, args.weight_decay)

    def step(self, closure: Any = None) -> Any:
        if closure is not None:
            raise ValueError("This optimizer takes no closure.")
        group = self.param_groups[0]
        with torch.no_grad():
            for weights in filter(lambda each: each.grad is not None, group["params"]):
                state = self.state[weights]
                if not state:  # AdamW looks for a step count in any state that it loads.
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
                state["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
                update = orthogonalised(weights.grad.lerp(state["momentum"], _MOMENTUM))
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(update, alpha=group["lr"] * _ADAM_STEP * max(weights.shape) ** 0.5)
                weights.grad = None  # So AdamW passes over it.
        return super().step()
