"""Points sorted into cubes."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel

STRIDES = np.array([1 << 42, 1 << 21, 1])
SCRAMBLE = 0x61C8864680B583EB  # 2⁶⁴ over the golden ratio squared


def voxel_keys(points: Array, size: float) -> Array:
    """One integer for each point's cube. Neighbouring cubes' keys differ by sums of `STRIDES`."""
    return _keys(np.ascontiguousarray(points, float), size)


@kernel
def _keys(points: Array, size: float) -> Array:
    keys = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        for axis in range(3):
            keys[i] += int(np.floor(points[i, axis] / size)) * STRIDES[axis]
    return keys


def distinct(keys: Array) -> tuple[Array, Array]:
    """The keys that occur, in order, and each given one's place among them. `np.unique` sorts them all."""
    found, places = _numbered(keys)
    order, ranks = found.argsort(), np.empty(len(found), np.int64)
    ranks[order] = np.arange(len(found))
    return found[order], ranks[places]


@kernel
def _numbered(keys: Array) -> tuple[Array, Array]:
    """Through a hash table with linear probing."""
    bits = int(math.log2(len(keys) + 1)) + 2
    table, count = np.full(1 << bits, -1, np.int32), 0
    found, places = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    for i, key in enumerate(keys):
        slot = (key * SCRAMBLE >> (64 - bits)) & (len(table) - 1)
        while table[slot] >= 0 and found[table[slot]] != key:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], found[count], count = count, key, count + 1
        places[i] = table[slot]
    return found[:count], places


def centroids(points: Array, size: float) -> tuple[Array, Array]:
    """The mean of each occupied cube's points, and which cube each point is in."""
    counts = np.bincount(cube_of := distinct(voxel_keys(points, size))[1])
    return np.column_stack([np.bincount(cube_of, axis) / counts for axis in points.T]), cube_of


def thinned(points: Array, size: float) -> Array:
    """One of the points from each occupied cube."""
    return points[np.unique(voxel_keys(points, size), return_index=True)[1]]
