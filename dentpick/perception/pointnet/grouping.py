"""A part's points, sampled and grouped for the network."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.robust import some

POINTS, NEIGHBOURS, FOR_A_NORMAL = 1024, 16, 9
CENTERS, RADII = (256, 64), (0.005, 0.012)  # of the two sampled levels


class Cloud(NamedTuple):
    """Each level's centres are the first of the points. z points at the sensor."""

    points: Array
    normals: Array
    fine: Array  # for each centre of the first level, its neighbours among the points
    coarse: Array  # for each of the second, its neighbours among those centres


def cloud_of(points: Array, sensor: Array) -> tuple[Cloud, Array]:
    """And which of the points it holds. A part with too few has some of them twice."""
    middle = points.mean(axis=0)
    local = (points - middle) @ frame_with_z(sensor - middle)
    chosen = np.resize(some(np.arange(len(points)), POINTS), POINTS)
    chosen = chosen[_farthest_first(local[chosen], CENTERS[0])]
    own = local[chosen]
    patches = local[KDTree(local).query(own, FOR_A_NORMAL)[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(patches.mT @ patches)[1][..., 0]
    normals *= np.copysign(1, normals[:, 2:])
    fine, coarse = map(_balls, (own, own[: CENTERS[0]]), CENTERS, RADII, strict=True)
    return Cloud(own.astype(np.float32), normals.astype(np.float32), fine, coarse), chosen


def _balls(points: Array, count: int, radius: float) -> Array:
    """A ball with too few points repeats its centre."""
    distances, nearest = KDTree(points).query(points[:count], NEIGHBOURS, distance_upper_bound=radius)
    return np.where(np.isfinite(distances), nearest, np.arange(count)[:, None]).astype(np.int16)


@kernel
def _farthest_first(points: Array, count: int) -> Array:
    """An order in which each of the first so many is the farthest from those before it."""
    order, gaps = np.arange(len(points)), np.full(len(points), np.inf)
    for done in range(count - 1):
        last, farthest = order[done], done + 1
        for place in range(done + 1, len(points)):
            i, square = order[place], 0.0
            for axis in range(3):
                square += (points[i, axis] - points[last, axis]) ** 2
            gaps[i] = min(gaps[i], square)
            if gaps[i] > gaps[order[farthest]]:
                farthest = place
        order[done + 1], order[farthest] = order[farthest], order[done + 1]
    return order
