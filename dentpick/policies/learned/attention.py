"""Attention, and the two papers' ways of giving it geometry."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

ABSENT = -1e4  # the bias that shuts a key out


def shutting_out(is_there: Tensor) -> Tensor:
    """A bias for attention over keys, of which some are only padding."""
    return torch.where(is_there, 0.0, ABSENT)[:, None, None]


def mlp(*widths: int) -> nn.Sequential:
    layers = [each for a, b in pairwise(widths) for each in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class Attention(nn.Module):
    """(softmax(Q Kᵀ / √d + bias) ⊙ gain) V in each head."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, bias: Tensor, gain: Tensor | None = None) -> Tensor:
        q, k, v = (
            each.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for each in (self.query(queries), self.key(keys), self.value(keys))
        )
        weights = (q / math.sqrt(q.shape[-1]) @ k.mT + bias).softmax(-1)
        return self.out(((weights if gain is None else weights * gain) @ v).transpose(1, 2).flatten(2))


class Attend(nn.Module):
    """A residual step that attends to the keys or, with none, to the queries themselves."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)

    def forward(self, x: Tensor, keys: Tensor | None, bias: Tensor, gain: Tensor | None = None) -> Tensor:
        queries = self.norm(x)
        return x + self.attention(queries, queries if keys is None else keys, bias, gain)


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.layers = nn.LayerNorm(width), mlp(width, 2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(self.norm(x))


class DepthGuidedAttention(nn.Module):
    """GeoLanG's DGGM: the gain is η^G, with G = λ₁ |Δ depth| + λ₂ |Δ place|₁ and an η for each head."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attend = Attend(width, heads)
        self.decay_logits = nn.Parameter(torch.linspace(0.0, 4.0, heads))  # η from 0.5 to 0.98
        self.log_lambdas = nn.Parameter(torch.zeros(2))

    def forward(self, x: Tensor, depths: Tensor, places: Tensor, is_there: Tensor) -> Tensor:
        by_depth, by_place = self.log_lambdas.exp()
        prior = by_depth * (depths[:, :, None] - depths[:, None]).abs()
        prior = prior + by_place * (places[:, :, None] - places[:, None]).abs().sum(-1)
        gain = (nn.functional.logsigmoid(self.decay_logits)[:, None, None] * prior[:, None]).exp()
        return self.attend(x, None, shutting_out(is_there), gain)


class GeometryAwareAttention(nn.Module):
    """TrianguLang's GASA: the bias is β clamp(φ(distance), -10, 0), where φ is a small network."""

    def __init__(self, width: int, heads: int, has_bias: bool = True) -> None:
        super().__init__()
        self.attend, self.has_bias = Attend(width, heads), has_bias
        self.kernel, self.beta = mlp(1, 32, 1), nn.Parameter(torch.ones(()))
        nn.init.constant_(self.kernel.get_parameter("2.bias"), -1.0)

    def forward(self, x: Tensor, keys: Tensor, distances: Tensor, is_there: Tensor) -> Tensor:
        """`x` may hold the queries that `distances` has rows for several times over, once for each text."""
        bias = shutting_out(is_there)
        if self.has_bias:
            nearness = self.beta * self.kernel(distances[..., None])[..., 0].clamp(-10, 0)
            bias = bias + nearness.repeat(1, x.shape[1] // distances.shape[1], 1)[:, None]
        return self.attend(x, keys, bias)
