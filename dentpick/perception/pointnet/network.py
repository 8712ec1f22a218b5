"""Three set abstractions and a classifier, with one step of feature propagation to place the defect."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from dentpick.perception.pointnet.grouping import RADII

PART = 0.05


class SharedLayers(nn.Module):
    """The same small network for every point."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        stages = (
            (nn.Linear(a, b, bias=False), nn.BatchNorm1d(b), nn.ReLU(True)) for a, b in pairwise(widths)
        )
        self.layers = nn.Sequential(*(layer for stage in stages for layer in stage))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.flatten(0, -2)).unflatten(0, x.shape[:-1])


class SetAbstraction(nn.Module):
    def __init__(self, radius: float, features: int, *widths: int) -> None:
        super().__init__()
        self.radius, self.layers = radius, SharedLayers(3 + features, *widths)

    def forward(self, points: Tensor, features: Tensor, groups: Tensor) -> Tensor:
        """The centres are the first of the points, one for each group."""
        offsets = (_picked(points, groups) - points[:, : groups.shape[1], None]) / self.radius
        return self.layers(torch.cat([offsets, _picked(features, groups)], -1)).max(2).values


class PointNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine, self.coarse = SetAbstraction(RADII[0], 3, 32, 32), SetAbstraction(RADII[1], 32, 64, 96)
        self.whole = SharedLayers(3 + 96, 128, 192)
        self.verdict = nn.Sequential(nn.Linear(192, 96), nn.ReLU(), nn.Dropout(0.5), nn.Linear(96, 1))
        self.place = nn.Sequential(SharedLayers(32 + 96, 64), nn.Linear(64, 1))

    def forward(self, points: Tensor, normals: Tensor, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
        """Of a stack of `Cloud`s: the logit that each is defective, and that each first-level centre is."""
        near = self.fine(points, normals, fine)
        far = self.coarse(points, near, coarse)
        whole = self.whole(torch.cat([points[:, : far.shape[1]] / PART, far], -1)).max(1).values
        distances, nearest = torch.cdist(points[:, : near.shape[1]], points[:, : far.shape[1]]).topk(
            3, largest=False
        )
        weights = nn.functional.normalize(1 / (distances.square() + 1e-8), 1, -1)
        around = (_picked(far, nearest) * weights[..., None]).sum(2)
        return self.verdict(whole)[:, 0], self.place(torch.cat([near, around], -1))[..., 0]


def _picked(values: Tensor, groups: Tensor) -> Tensor:
    rows = groups + values.shape[1] * torch.arange(len(values), device=values.device)[:, None, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, groups.shape)
