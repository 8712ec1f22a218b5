"""Reflections off shiny metal put a point or two far before or behind the surface."""

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.perception.view import Buckets, neighbours

LEAST_OFFSET = 1.6  # along the ray, in template units
REACH, DEEP = 1.8, 3.0  # in pitches
SUSPECT, SUPPORTING = 10.0, 3.0  # in standard deviations
LONGEST_RUN = 2
OPEN_FACE = 0.55


def false_returns(
    buckets: Buckets, pitch: float, unit: float, depths: Array, noise: Array, facing: Array
) -> Array:
    """The points that are far off the surface while those around them are on it: no hollow is so narrow."""
    sigmas = depths / noise
    suspects = np.flatnonzero((np.abs(sigmas) > SUSPECT) & (np.abs(depths) > LEAST_OFFSET * unit * facing))
    if not len(suspects):
        return suspects
    runs = np.where(np.abs(depths[suspects]) > DEEP * pitch, 2, 1)  # two may fall side by side
    lone = suspects[_supporters(buckets, REACH * pitch, sigmas, suspects) <= runs * LONGEST_RUN]
    # On a steep face a true defect gets a few lone points too. If no open face has any, those are true.
    return lone if (facing[lone] > OPEN_FACE).any() else lone[:0]


@kernel
def _supporters(buckets: Buckets, radius: float, sigmas: Array, suspects: Array) -> Array:
    counts, found = np.zeros(len(suspects), np.int64), np.empty(len(sigmas) + 1, np.int64)
    for n, i in enumerate(suspects):
        for k in range(neighbours(buckets, i, radius, found)):
            counts[n] += sigmas[found[k]] * np.sign(sigmas[i]) > SUPPORTING
    return counts
