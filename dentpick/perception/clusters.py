"""Grouping the points above the table into separate bodies."""

import itertools

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dentpick.cell.arrays import Array
from dentpick.cell.voxels import STRIDES, voxel_keys

FORWARD_NEIGHBOURS = np.array(
    [step @ STRIDES for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
)
VOXEL_PITCHES = 3
# A surface seen head on puts about 80 points in 3×3×3 voxels; flying pixels put one or two.
SOLID_COUNT = 14


def find_clusters(points: Array, pitch: float, noise: float) -> list[Array]:
    """Indices of each connected body's points, largest first. Stray points are in none."""
    size = max(VOXEL_PITCHES * pitch, 2 * noise, 0.002)
    keys, voxel_of, counts = np.unique(voxel_keys(points, size), return_inverse=True, return_counts=True)
    wanted = keys + FORWARD_NEIGHBOURS[:, None]
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    exists = keys[found] == wanted
    a, b = np.nonzero(exists)[1], found[exists]
    around = counts + np.bincount(a, counts[b], len(keys)) + np.bincount(b, counts[a], len(keys))
    solid = around >= SOLID_COUNT * (size / (VOXEL_PITCHES * pitch)) ** 2
    linked = solid[a] & solid[b]
    graph = coo_array((np.ones(linked.sum(), bool), (a[linked], b[linked])), shape=(len(keys),) * 2)
    labels = np.where(solid, connected_components(graph, directed=False)[1] + 1, 0)[voxel_of]
    sizes = np.bincount(labels)
    sizes[0] = 0
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= SOLID_COUNT)]
    return [np.flatnonzero(labels == label) for label in largest_first]
