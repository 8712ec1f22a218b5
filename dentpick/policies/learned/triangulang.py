"""TrianguLang (arXiv 2603.08096): from several views and a text to masks in each, and centroids."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dentpick.policies.learned.attention import Attend, FeedForward, GeometryAwareAttention, mlp
from dentpick.policies.learned.design import Design
from dentpick.policies.learned.encoders import LEVELS
from dentpick.policies.learned.reader import Reader, Text
from dentpick.policies.learned.trunk import FINE, PART, Seen, Trunk

OCTAVES, WORLD = 10, 0.4  # of the positional encoding, and what its coordinates count in
QUERIES = 10  # in training; a fuller table gets more
ONE_PART = 0.018  # votes nearer each other than this are for the same part


class Found(NamedTuple):
    """For each scene, text and query."""

    masks: Tensor  # for each view's `Seen.pixels` in turn, the logit that it is the query's part
    scores: Tensor  # the logit that this part is what the text names
    centroids: Tensor
    presence: Tensor  # for each scene and text alone: the logit that any part is
    seeds: Tensor  # for each scene and query alone: the token that it started from


class WorldEncoding(nn.Module):
    """A point gets the same code from every view."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(3 + 6 * OCTAVES, width), nn.LayerNorm(width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, points: Tensor) -> Tensor:
        points = points / WORLD
        phases = (points[..., None] * math.pi * 2 ** torch.arange(OCTAVES, device=points.device)).flatten(-2)
        return self.layers(torch.cat([points, phases.sin(), phases.cos()], -1))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, has_bias: bool) -> None:
        super().__init__()
        self.gasa = GeometryAwareAttention(width, heads, has_bias)
        self.to_text, self.among, self.feed = Attend(width, heads), Attend(width, heads), FeedForward(width)

    def forward(
        self, queries: Tensor, memory: Tensor, distances: Tensor, is_token: Tensor, text: Text
    ) -> Tensor:
        by_scene = self.gasa(queries.reshape(len(memory), -1, queries.shape[-1]), memory, distances, is_token)
        queries = self.to_text(by_scene.view_as(queries), text.words, text.bias)
        return self.feed(self.among(queries, None, queries.new_zeros(())))


class TrianguLang(nn.Module):
    def __init__(self, **fields: Any) -> None:
        super().__init__()
        self.design = design = Design(**fields)
        width, has_bias = design.width, "gasa" not in design.without
        self.trunk, self.reader, self.encoding = Trunk(design), Reader(design), WorldEncoding(width)
        self.memory = nn.Sequential(mlp(LEVELS * width, width, width), nn.LayerNorm(width))
        self.decoder = nn.ModuleList(
            DecoderLayer(width, design.heads, has_bias) for _ in range(design.layers)
        )
        self.sentence, self.norm = nn.Linear(width, width), nn.LayerNorm(width)
        self.mask, self.score, self.presence = (
            mlp(width, width, FINE + 2),
            mlp(width, width, 1),
            mlp(width, width, 1),
        )

    def forward(self, seen: Seen, text: Text, T_world_tables: Tensor) -> Found:
        """`T_world_tables` has a pose for each view of each scene. Each scene has equally many texts."""
        scenes, views = T_world_tables.shape[:2]

        def by_scene(values: Tensor) -> Tensor:
            return values.unflatten(0, (scenes, views)).flatten(1, 2)

        def in_world(points: Tensor) -> Tensor:
            T = T_world_tables.flatten(0, 1)
            return by_scene(points @ T[:, :3, :3].mT + T[:, None, :3, 3])

        positions, is_token = in_world(seen.tokens.positions), by_scene(seen.is_token)
        memory = self.memory(by_scene(torch.cat(seen.scales, -1))) + 0.3 * self.encoding(positions)
        votes = in_world(seen.tokens.votes.detach())
        seeds = _farthest_apart(votes, is_token, QUERIES if self.training else None)
        anchors, starts = (each.take_along_dim(seeds[..., None], 1) for each in (votes, memory))
        queries = (
            starts[:, None] + self.sentence(text.sentence).view(scenes, -1, 1, starts.shape[-1])
        ).flatten(0, 1)
        distances = torch.cdist(anchors, positions) / PART
        for layer in self.decoder:
            queries = layer(queries, memory, distances, is_token, text)
        queries = self.norm(queries).unflatten(0, (scenes, -1))

        pixel_votes, scores = in_world(seen.pixels.votes), self.score(queries)[..., 0]
        kernels, offsets, sharpness = self.mask(queries).split([FINE, 1, 1], -1)
        apart = torch.cdist(anchors, pixel_votes.detach())[:, None] / ONE_PART
        likeness = torch.einsum("stqf,spf->stqp", kernels, by_scene(seen.pixels.features)) / FINE**0.5
        masks = likeness + offsets + (6 + sharpness) * (1 - apart)
        weights = masks.sigmoid() * by_scene(seen.pixels.presence.detach().sigmoid())[:, None, None]
        centroids = weights @ pixel_votes[:, None] / weights.sum(-1, keepdim=True).clamp(min=1e-3)
        presence = self.presence((scores.softmax(-1)[..., None] * queries).sum(2))[..., 0]
        return Found(masks, scores, centroids, presence, seeds)


def _farthest_apart(votes: Tensor, is_token: Tensor, count: int | None) -> Tensor:
    """Of each scene's tokens, so many or else enough for every part to have one."""
    gaps, seeds = torch.where(is_token, torch.inf, -1.0), list[Tensor]()
    apart = torch.cdist(votes, votes, compute_mode="donot_use_mm_for_euclid_dist")
    while len(seeds) < (count or QUERIES) or (count is None and gaps.max() > ONE_PART):
        seeds.append(gaps.argmax(1))
        gaps = gaps.minimum(apart.take_along_dim(seeds[-1][:, None, None], 1)[:, 0])
    return torch.stack(seeds, 1)
