"""How close moving solids come to what stands in the cell."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np

from dentpick.cell.arrays import Array, counting_sort, extremes, kernel
from dentpick.cell.distance import distance, reach_along, to_local
from dentpick.cell.solid import Solid
from dentpick.cell.voxels import distinct, voxel_keys

SPACING = 0.004  # of the points that stand for a surface
LEAST_CLEARANCE = 0.003  # covers what can fall between them
SAFETY_MARGIN = 0.015  # the paper's delta; clearance beyond it is not measured
CLUMP = 0.025
MOST_OWNERS = 4096


class Obstacles:
    """Points in small clumps, so that most can be ruled out at once. Each clump has one owner."""

    def __init__(self, points_by_owner: dict[int, Array]) -> None:
        points = np.concatenate([np.empty((0, 3)), *points_by_owner.values()])
        owners = np.repeat(list(points_by_owner), [len(each) for each in points_by_owner.values()]).astype(
            int
        )
        keys, clump_of = distinct(voxel_keys(points, CLUMP) * MOST_OWNERS + owners)
        self._starts, order = counting_sort(clump_of, len(keys))
        self._points, first = points.take(order, axis=0), order[self._starts[:-1]]
        self._owners = owners[first]
        self._centers = (np.floor(points[first] / CLUMP) + 0.5) * CLUMP
        self._present = np.ones(len(first), bool)

    def __add__(self, other: Obstacles) -> Obstacles:
        both = copy(self)
        both._starts = np.append(self._starts[:-1], other._starts + len(self._points))
        for name in "_points", "_owners", "_centers", "_present":
            setattr(both, name, np.concatenate([getattr(self, name), getattr(other, name)]))
        return both

    def without(self, owners: list[int]) -> Obstacles:
        rest = copy(self)
        rest._present = self._present & ~np.isin(self._owners, owners)
        return rest

    def clearance(self, solids: Sequence[Solid], carriers: Array, ignore: int | None = None) -> Array:
        """For each pose of the frame that carries the solids, their least distance to any point."""
        clumps = np.flatnonzero(self._present if ignore is None else self._present & (self._owners != ignore))
        least = np.full(len(carriers), SAFETY_MARGIN)
        for solid in solids:
            poses = _carried(carriers, solid)
            _approach(solid.form, solid.dims, poses, self._points, self._starts, self._centers, clumps, least)
        return least


def height_above_table(solids: Sequence[Solid], carriers: Array) -> Array:
    """For each pose of the frame that carries the solids, the height of their lowest point."""
    return np.min([_lowest(solid.form, solid.dims, _carried(carriers, solid)) for solid in solids], axis=0)


def _carried(carriers: Array, solid: Solid) -> Array:
    """As one product, which is quicker than a stack of small ones."""
    return (carriers.reshape(-1, 4) @ solid.pose).reshape(-1, 4, 4)


@kernel
def _lowest(form: int, dims: tuple[float, float, float, float], poses: Array) -> Array:
    heights = np.empty(len(poses))
    for i in range(len(poses)):
        heights[i] = poses[i, 2, 3] - reach_along(
            form, dims, -poses[i, 2, 0], -poses[i, 2, 1], -poses[i, 2, 2]
        )
    return heights


@kernel
def _approach(
    form: int,
    dims: tuple[float, float, float, float],
    poses: Array,
    points: Array,
    starts: Array,
    centers: Array,
    clumps: Array,
    least: Array,
) -> None:
    clump_radius = CLUMP * math.sqrt(3) / 2
    reach = math.sqrt(dims[0] ** 2 + dims[1] ** 2 + dims[2] ** 2) + clump_radius + SAFETY_MARGIN
    box, nearby, count = extremes(poses[:, :3, 3]), np.empty_like(clumps), 0
    for clump in clumps:
        is_near = True
        for axis in range(3):
            is_near &= box[0, axis] - reach < centers[clump, axis] < box[1, axis] + reach
        nearby[count], count = clump, count + is_near
    for i in range(len(poses)):
        T = poses[i]
        for clump in nearby[:count]:
            x, y, z = to_local(T, centers[clump, 0], centers[clump, 1], centers[clump, 2])
            if distance(form, dims, x, y, z)[0] - clump_radius < least[i]:
                for j in range(starts[clump], starts[clump + 1]):
                    x, y, z = to_local(T, points[j, 0], points[j, 1], points[j, 2])
                    least[i] = min(least[i], distance(form, dims, x, y, z)[0])
