"""Grouping the points above the table into separate bodies."""

import numpy as np

from dentpick.cell.arrays import Array, counting_sort, inlined, kernel
from dentpick.cell.voxels import STRIDES, distinct, voxel_keys

# The columns of three voxels that come after a voxel in the order of keys, its own included.
COLUMNS = np.array([(0, 0, 0), (0, 1, 0), (1, -1, 0), (1, 0, 0), (1, 1, 0)]) @ STRIDES
VOXEL_PITCHES = 3
# A surface seen head on puts about 80 points in 3×3×3 voxels; flying pixels put one or two.
SOLID_COUNT = 14


def find_clusters(points: Array, pitch: float, noise: float) -> list[Array]:
    """Indices of each connected body's points, largest first. Stray points are in none."""
    size = max(VOXEL_PITCHES * pitch, 2 * noise, 0.002)
    keys, voxel_of = distinct(voxel_keys(points, size))
    least = SOLID_COUNT * (size / (VOXEL_PITCHES * pitch)) ** 2
    labels = _label_solid_voxels(keys, np.bincount(voxel_of), least, COLUMNS)[voxel_of]
    return [cluster for cluster in groups(labels) if len(cluster) >= SOLID_COUNT]


def groups(labels: Array) -> list[Array]:
    """The indices that have each label but 0, the commonest first."""
    starts, order = counting_sort(labels.astype(np.int64, copy=False), labels.max(initial=0) + 1)
    sizes = np.diff(starts)
    present = np.flatnonzero(sizes[1:]) + 1
    return [order[starts[k] : starts[k + 1]] for k in present[np.argsort(-sizes[present], kind="stable")]]


@kernel
def components(count: int, first: Array, second: Array) -> Array:
    """A label for each node, from 1 up in order of appearance. Each first is linked to its second."""
    parents, labels, used = np.arange(count), np.zeros(count, np.int64), 0
    for k in range(len(first)):
        if parents[first[k]] != parents[second[k]]:
            a, b = _root(parents, first[k]), _root(parents, second[k])
            parents[max(a, b)] = parents[first[k]] = parents[second[k]] = min(a, b)
    for node in range(count):
        root = _root(parents, node)
        used += root == node
        labels[node] = used if root == node else labels[root]
    return labels


@kernel
def _label_solid_voxels(keys: Array, counts: Array, least: float, columns: Array) -> Array:
    """One label for each connected set of voxels with enough points around them; 0 for the others."""
    pairs, paired, around = np.empty((2, 13 * len(keys)), np.int64), 0, counts.copy()
    for step in columns:
        start = 0
        for a in range(len(keys)):  # the keys are sorted, so their neighbours come in order too
            while start < len(keys) and keys[start] < keys[a] + max(step - 1, 1):
                start += 1
            for b in range(start, min(start + 3, len(keys))):
                if keys[b] <= keys[a] + step + 1:
                    pairs[0, paired], pairs[1, paired], paired = a, b, paired + 1
                    around[a] += counts[b]
                    around[b] += counts[a]
    linked = 0
    for k in range(paired):
        pairs[0, linked], pairs[1, linked] = pairs[0, k], pairs[1, k]
        linked += min(around[pairs[0, k]], around[pairs[1, k]]) >= least
    return components(len(keys), pairs[0, :linked], pairs[1, :linked]) * (around >= least)


@inlined
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
