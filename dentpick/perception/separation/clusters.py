"""Grouping the points above the table into separate bodies."""

import itertools

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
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
    least = SOLID_COUNT * (size / (VOXEL_PITCHES * pitch)) ** 2
    labels = _label_solid_voxels(keys, counts, least, FORWARD_NEIGHBOURS)[voxel_of]
    return [cluster for cluster in groups(labels) if len(cluster) >= SOLID_COUNT]


def groups(labels: Array) -> list[Array]:
    """The indices that have each label but 0, the commonest first."""
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    ends = sizes.cumsum()
    present = np.flatnonzero(sizes[1:]) + 1
    return [order[ends[k] - sizes[k] : ends[k]] for k in present[np.argsort(-sizes[present], kind="stable")]]


@kernel
def components(count: int, first: Array, second: Array) -> Array:
    """A label for each node, from 1 up in order of appearance. Each first is linked to its second."""
    parents, labels, used = np.arange(count), np.zeros(count, np.int32), 0
    for k in range(len(first)):
        a, b = _root(parents, first[k]), _root(parents, second[k])
        parents[max(a, b)] = min(a, b)
    for node in range(count):
        root = _root(parents, node)
        used += root == node
        labels[node] = used if root == node else labels[root]
    return labels


@kernel
def _label_solid_voxels(keys: Array, counts: Array, least: float, steps: Array) -> Array:
    """One label for each connected set of voxels with enough points around them; 0 for the others."""
    pairs, paired, around = np.empty((2, len(steps) * len(keys)), np.int64), 0, counts.copy()
    for step in steps:
        b = 0
        for a in range(len(keys)):  # the keys are sorted, so their neighbours come in order too
            while b < len(keys) - 1 and keys[b] < keys[a] + step:
                b += 1
            if keys[b] == keys[a] + step:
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
