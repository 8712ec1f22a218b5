"""Points sorted into cubes."""

import numpy as np

from dentpick.cell.arrays import Array

STRIDES = np.array([1 << 42, 1 << 21, 1])


def voxel_keys(points: Array, size: float) -> Array:
    """One integer for each point's cube. Neighbouring cubes' keys differ by sums of `STRIDES`."""
    cells = np.floor(points / size).astype(np.int64)
    return cells[:, 0] * STRIDES[0] + cells[:, 1] * STRIDES[1] + cells[:, 2]


def centroids(points: Array, size: float) -> tuple[Array, Array]:
    """The mean of each occupied cube's points, and which cube each point is in."""
    _, cube_of, counts = np.unique(voxel_keys(points, size), return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(cube_of, axis) / counts for axis in points.T]), cube_of


def thinned(points: Array, size: float) -> Array:
    """One of the points from each occupied cube."""
    return points[np.unique(voxel_keys(points, size), return_index=True)[1]]
