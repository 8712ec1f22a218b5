"""A part's points averaged into the cells of a square grid, as the sensor sees them."""

from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.perception.view import bucket, flatten

CELL_PITCHES = 2.0
MOST_CELLS = 400  # along the longer side
THICKEST = 6  # in cells; what lies farther behind a cell's nearest point is another sheet


class Lattice(NamedTuple):
    """Arrays are rows × columns, and `nodes` is NaN in an empty cell."""

    size: float
    nodes: Array  # the mean of each cell's points
    counts: Array
    normals: Array  # from the neighbouring nodes, towards the sensor
    order: Array  # sorts the points by cell
    starts: Array  # of each cell's points in that order
    in_front: Array  # for each sorted point, whether it is on the nearest sheet

    @classmethod
    def of(cls, points: Array, eye: Array, pitch: float) -> Lattice:
        flat = flatten(points, eye, np.zeros(3))
        buckets, order = bucket(flat, max(CELL_PITCHES * pitch, float(flat.max()) / MOST_CELLS))
        shape, starts = (buckets.rows, buckets.columns), buckets.starts
        nodes, counts, in_front = _average(points, order, starts, eye, THICKEST * buckets.size)
        nodes = nodes.reshape(*shape, 3)
        return cls(buckets.size, nodes, counts.reshape(shape), _normals(nodes, eye), order, starts, in_front)

    def for_points(self, values: Array) -> Array:
        """Each sorted point gets its cell's value."""
        return np.repeat(values.reshape(-1, *values.shape[2:]), np.diff(self.starts), axis=0)


@kernel
def _average(points: Array, order: Array, starts: Array, eye: Array, thickness: float) -> tuple[Array, ...]:
    nodes, counts = np.zeros((len(starts) - 1, 3)), np.zeros(len(starts) - 1)
    in_front, ranges = np.zeros(len(points), np.bool_), np.empty(len(points))
    for cell in range(len(counts)):
        nearest = np.inf
        for k in range(starts[cell], starts[cell + 1]):
            x, y, z = points[order[k]]
            ranges[k] = np.sqrt((x - eye[0]) ** 2 + (y - eye[1]) ** 2 + (z - eye[2]) ** 2)
            nearest = min(nearest, ranges[k])
        for k in range(starts[cell], starts[cell + 1]):
            in_front[k] = ranges[k] < nearest + thickness
            counts[cell] += in_front[k]
            for axis in range(3):
                nodes[cell, axis] += points[order[k], axis] * in_front[k]
        for axis in range(3):
            nodes[cell, axis] /= counts[cell]
    return nodes, counts, in_front


def _normals(nodes: Array, eye: Array) -> Array:
    """Across the sums of the steps between neighbours, along the rows and along the columns."""
    padded = np.pad(nodes, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    tangents = []
    for grid in (padded, padded.swapaxes(0, 1)):
        steps = np.nan_to_num(np.diff(grid, axis=0))
        steps = steps[1:] + steps[:-1]
        tangents.append(steps[:, :-2] + steps[:, 1:-1] + steps[:, 2:])
    normals = np.cross(tangents[0], tangents[1].swapaxes(0, 1))
    normals *= np.sign(((eye - nodes) * normals).sum(axis=2, keepdims=True))
    with np.errstate(invalid="ignore"):
        return np.asarray(normals / np.linalg.norm(normals, axis=2, keepdims=True))
