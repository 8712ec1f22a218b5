"""What both networks make of a view before they hear any text.

Parts fill a tenth of a picture, so all that follows the convolutions is computed for their blocks alone. Each
block votes for where its part's centre lies, which is what tells neighbouring parts apart.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, grid_sample, interpolate, max_pool2d, pad

from dentpick.policies.learned.attention import mlp
from dentpick.policies.learned.design import Design
from dentpick.policies.learned.sight import COLOR, FULL, POSITION, SHARES, pixels_of

CHANNELS = 16, 32, 48, 64, 96  # at the planes' resolution, and at each halving of it
FINE = 32  # features of a block
CELL = 8  # blocks a side that have one token
TRAINING_BLOCKS, TRAINING_TOKENS = 768, 40
PART, SLOPE = 0.05, 0.005  # what lengths count in: of parts, and from one block to the next


class Spots(NamedTuple):
    """Some blocks of each view."""

    blocks: Tensor  # their numbers, row by row
    features: Tensor
    positions: Tensor
    votes: Tensor
    presence: Tensor  # the logit that a part fills the block


class Seen(NamedTuple):
    presence: Tensor  # for every block
    pixels: Spots  # the blocks on and around the parts
    tokens: Spots  # one from each cell that a part reaches into
    is_token: Tensor  # and not padding
    scales: list[Tensor]  # the tokens' features, from fine to coarse
    kinds: Tensor  # the tokens' logits, for training alone


def _convolution(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)
    )


class Trunk(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.entry = _convolution(13, CHANNELS[0])
        self.stages = nn.ModuleList(
            nn.Sequential(_convolution(before, after, 2), *[_convolution(after, after)] * (after > FINE))
            for before, after in pairwise(CHANNELS)
        )
        self.laterals = nn.ModuleList(nn.Conv2d(each, FINE, 1) for each in CHANNELS[1:])
        self.smooth = _convolution(FINE, FINE)
        self.near_presence, self.far_presence = nn.Conv2d(CHANNELS[0], 1, 3, 1, 1), nn.Conv2d(FINE, 1, 1)
        self.block, self.vote = mlp(CHANNELS[0] + FINE, 2 * FINE, FINE), mlp(FINE, FINE, 3)
        self.pretrained = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(each), nn.Dropout(0.2), nn.Linear(each, FINE))
            for each in design.image_channels
        )
        self.scales = nn.ModuleList(nn.Linear(each + 2 * FINE + 3, design.width) for each in CHANNELS[1:])
        self.kinds = mlp(design.width, design.width, len(design.kinds) or 1)

    def forward(self, planes: Tensor, levels: list[Tensor]) -> Seen:
        """`levels` are the image encoder's."""
        planes = planes.float()
        maps = [self.entry(_inputs(planes))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        context = self.laterals[-1](maps[-1])
        for lateral, finer in zip(self.laterals[-2::-1], maps[-2:0:-1], strict=True):
            context = lateral(finer) + interpolate(context, finer.shape[2:], mode="bilinear")
        context = self.smooth(context)
        presence = self.near_presence(maps[0]) + interpolate(
            self.far_presence(context), planes.shape[2:], mode="bilinear"
        )

        def spots(blocks: Tensor) -> Spots:
            features = self.block(torch.cat([_at(maps[0], blocks), _around(context, blocks)], -1))
            positions = _at(planes[:, POSITION], blocks)
            votes = positions + PART * self.vote(features)
            return Spots(blocks, features, positions, votes, _at(presence, blocks)[..., 0])

        blocks, is_token = self._token_blocks(presence.detach().sigmoid())
        tokens, colors = spots(blocks), 4 * _at(planes[:, COLOR], blocks) - 2
        scales = [
            scale(
                torch.cat(
                    [_around(own, blocks), project(_nearest(level, blocks)), tokens.features, colors], -1
                )
            )
            for scale, own, project, level in zip(self.scales, maps[1:], self.pretrained, levels, strict=True)
        ]
        pixels = spots(self._pixel_blocks(presence.detach()))
        return Seen(presence[:, 0], pixels, tokens, is_token, scales, self.kinds(torch.stack(scales).mean(0)))

    def _token_blocks(self, chances: Tensor) -> tuple[Tensor, Tensor]:
        """In each cell, the block that is deepest inside a part."""
        inwardness = avg_pool2d(chances, 3, 1, 1) * (avg_pool2d(chances, 7, 1, 3) + 9) / 10
        if self.training:
            inwardness += 0.05 * torch.rand_like(inwardness)
        scores, blocks = (each.flatten(1) for each in max_pool2d(inwardness, CELL, return_indices=True))
        count = TRAINING_TOKENS if self.training else max(1, int((scores > 0.7).sum(1).max()))
        scores, order = scores.topk(count)
        return blocks.gather(1, order), (scores > 0.7) | (scores == scores[:, :1])

    def _pixel_blocks(self, presence: Tensor) -> Tensor:
        nearby = presence.flatten(1) > -3
        if self.training:
            return (nearby + torch.rand_like(presence).flatten(1)).topk(TRAINING_BLOCKS, sorted=False).indices
        return presence.flatten(1).topk(max(1, int(nearby.sum(1).max())), sorted=False).indices


def _inputs(planes: Tensor) -> Tensor:
    """Heights and slopes, but not where on the table: a part looks the same anywhere."""
    positions = planes[:, POSITION]
    slopes = torch.cat([pad(positions.diff(dim=2), (0, 0, 0, 1)), pad(positions.diff(dim=3), (0, 1))], 1)
    heights = (positions[:, 2:] / PART).clamp(-1, 4)
    inputs = torch.cat(
        [2 * planes[:, COLOR] - 1, heights, (slopes / SLOPE).clamp(-2, 2), planes[:, SHARES]], 1
    )
    return inputs.contiguous(memory_format=torch.channels_last)


def _at(maps: Tensor, blocks: Tensor) -> Tensor:
    return maps.flatten(2).mT.gather(1, blocks[..., None].expand(-1, -1, maps.shape[1]))


def _shares_across(blocks: Tensor) -> Tensor:
    return (pixels_of(blocks) + 0.5) / blocks.new_tensor(FULL[::-1])


def _around(maps: Tensor, blocks: Tensor) -> Tensor:
    """Interpolated from a coarser map."""
    grid = 2 * _shares_across(blocks)[:, None] - 1
    return grid_sample(maps, grid, padding_mode="border", align_corners=False)[:, :, 0].mT


def _nearest(level: Tensor, blocks: Tensor) -> Tensor:
    columns, rows = (_shares_across(blocks) * blocks.new_tensor(level.shape[2:0:-1])).long().unbind(-1)
    return level[torch.arange(len(level), device=level.device)[:, None], rows, columns].float()
