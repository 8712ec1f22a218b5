"""Points as the sensor saw them. Range noise does not disturb this view, and it needs no pixel grid."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z


class Buckets(NamedTuple):
    """Flat points sorted into square cells, row by row, for finding neighbours."""

    flat: Array  # sorted, in cells from the corner
    starts: Array
    columns: int
    rows: int
    size: float


def flatten(points: Array, sensor: Array, center: Array) -> Array:
    """Project along the rays onto the plane that faces the sensor at `center`, in metres."""
    gaze = center - sensor
    seen = (points - sensor) @ frame_with_z(gaze)
    return seen[:, :2] * (math.sqrt(gaze @ gaze) / seen[:, 2:])


def point_pitch(flat: Array) -> float:
    """The side of the square that one point stands for, wherever the view is filled."""
    pitch = math.sqrt(max(float(np.ptp(flat[:, 0]) * np.ptp(flat[:, 1])), 1e-12) / len(flat))
    for _ in range(6):
        size, previous = 5 * pitch, pitch
        cells = np.floor(flat / size).astype(np.int64)
        counts = np.sort(np.unique(cells[:, 0] * (1 << 31) + cells[:, 1], return_counts=True)[1])
        typical = counts[np.searchsorted(np.cumsum(counts), len(flat) * 0.6)]
        pitch = size / math.sqrt(counts[counts >= 0.8 * typical].mean())  # cells on a border are part full
        if pitch > 0.8 * previous:
            break
    return pitch


def bucket(flat: Array, size: float) -> tuple[Buckets, Array]:
    """The buckets, and the order that sorts anything given for each point to match them."""
    scaled = (flat - (flat[:, 0].min(), flat[:, 1].min())) / size
    column, row = scaled.astype(np.int64).T
    columns, rows = int(column.max()) + 1, int(row.max()) + 1
    cells = row * columns + column
    order = np.argsort(cells, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=rows * columns))])
    return Buckets(scaled[order], starts, columns, rows, size), order


def local_mean(buckets: Buckets, faces: Array, values: Array, counted: Array, cell: float, span: int) -> Array:
    """For each point, the mean of the counted values on its face, in a square of `span` cells around it."""
    column, row = (buckets.flat * (buckets.size / cell)).astype(int).T
    shape = faces.max() + 1, row.max() + 1, column.max() + 1
    cells = (faces * shape[1] + row) * shape[2] + column
    sums = np.array([np.bincount(cells, weights, math.prod(shape)) for weights in (values * counted, counted)])
    total, count = uniform_filter(sums.reshape(2, *shape), span, mode="constant", axes=(2, 3)).reshape(2, -1)
    return total[cells] / (count[cells] + 0.2)


@kernel
def neighbours(buckets: Buckets, i: int, radius: float, found: Array) -> int:
    """Write the points within `radius` of point i, itself included, into `found`; return their count."""
    flat, reach = buckets.flat, radius / buckets.size
    x, y, count = flat[i, 0], flat[i, 1], 0
    first, last = max(int(x - reach), 0), min(int(x + reach), buckets.columns - 1)
    for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, buckets.rows)):
        for j in range(
            buckets.starts[row * buckets.columns + first], buckets.starts[row * buckets.columns + last + 1]
        ):
            found[count] = j
            count += (flat[j, 0] - x) ** 2 + (flat[j, 1] - y) ** 2 <= reach * reach
    return count


@kernel
def flood(buckets: Buckets, start: Array, radius: float, passable: Array) -> Array:
    """The points within `radius` of the start, or of any passable point so reached."""
    reached, found = np.zeros(len(passable), np.bool_), np.empty(len(passable) + 1, np.int64)
    queue, end = np.empty(len(passable) + len(start), np.int64), len(start)
    for k in range(end):
        queue[k] = start[k]
    while end:
        end -= 1
        for k in range(neighbours(buckets, queue[end], radius, found)):
            if not reached[found[k]]:
                reached[found[k]] = True
                if passable[found[k]]:
                    queue[end] = found[k]
                    end += 1
    return np.flatnonzero(reached)
