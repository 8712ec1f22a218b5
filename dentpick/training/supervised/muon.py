"""Muon for a network's hidden matrices, and AdamW for the rest."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
MOMENTUM, DECAY, NARROWEST = 0.9, 0.05, 16


class Muon(torch.optim.Optimizer):
    """PyTorch's own works in bfloat16, which most processors only emulate, and takes no convolutions."""

    def __init__(self, parameters: Iterable[Tensor], rate: float) -> None:
        super().__init__(parameters, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
        for weight in group["params"]:
            if weight.grad is not None:
                mean = (
                    self.state[weight]
                    .setdefault("mean", torch.zeros_like(weight))
                    .lerp_(weight.grad, 1 - MOMENTUM)
                )
                by_shape.setdefault(weight.shape, []).append(
                    (weight, weight.grad.lerp(mean, MOMENTUM).flatten(1))
                )
        for pairs in by_shape.values():
            weights, gradients = zip(*pairs, strict=True)
            for weight, update in zip(weights, orthogonalised(torch.stack(gradients)), strict=True):
                size = 0.2 * max(update.shape) ** 0.5  # as large as AdamW's, so that one rate serves both
                weight.mul_(1 - group["lr"] * DECAY).sub_(
                    update.reshape(weight.shape), alpha=group["lr"] * size
                )


def orthogonalised(matrices: Tensor) -> Tensor:
    """With their singular values all near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def optimisers_for(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    hidden, others = list[Tensor](), list[Tensor]()
    for weight in network.parameters():
        (hidden if weight.ndim > 1 and min(weight.flatten(1).shape) >= NARROWEST else others).append(weight)
    return [Muon(hidden, rate), torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=0.0, fused=True)]
