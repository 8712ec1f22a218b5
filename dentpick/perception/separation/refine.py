"""Robust least squares on a solid's pose and size."""

import math
from collections.abc import Iterable

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX, CONE, CYLINDER, Dims, distance, to_local
from dentpick.cell.solid import Solid
from dentpick.perception.algebra import least_squares

# The parameters are shift and turn in the solid's own frame, three half sizes, and the edge radius.
EVERYTHING = np.ones(10, bool)
SHARP = np.arange(10) < 9  # all but the edge radius
RIGID = np.arange(10) < 6
UPRIGHT = np.array([1, 1, 1, 0, 0, 1, 1, 1, 1, 0], bool)
SLIDING = np.array([1, 1, 0, 0, 0, 1, 0, 0, 0, 0], bool)
LEVER = 0.03  # a turn counts as the shift that it causes this far out
DAMPING = 0.3  # what the points do not constrain stays as it is
NUDGE = 1e-7
LARGEST_ROUNDING = 0.3  # of the smallest half size; more would let a box pass for a cylinder


def narrowing(first: float, last: float, steps: int) -> list[float]:
    """Tolerances that shrink by equal factors."""
    return [first * (last / first) ** (step / (steps - 1)) for step in range(steps)]


def refine(solid: Solid, points: Array, free: Array, tolerances: Iterable[float]) -> Solid:
    """One damped Gauss–Newton step for each tolerance; points farther off than that have no say."""
    pose, dims = solid.pose.copy(), np.array(solid.dims)
    _descend(
        solid.form, dims, pose, np.ascontiguousarray(points, float), free, np.fromiter(tolerances, float)
    )
    return Solid(solid.form, 2 * dims[:3], float(dims[3]), pose)


@kernel
def _descend(form: int, sizes: Array, pose: Array, points: Array, free: Array, tolerances: Array) -> None:
    columns = np.empty((11, len(points)))
    for tolerance in tolerances:
        count = _linearise(form, sizes, pose, points, tolerance, columns)
        for row in range(10):
            if not free[row]:
                columns[row] = 0.0
        _take_step(form, sizes, pose, least_squares(columns, count, DAMPING))


@kernel
def _linearise(form: int, sizes: Array, pose: Array, points: Array, tolerance: float, columns: Array) -> int:
    """Write a weighted column for each near point: ten derivatives, then its distance. Return the count."""
    hx, hy, hz, edge = sizes[0], sizes[1], sizes[2], sizes[3]
    dims: Dims = (hx, hy, hz, edge)
    count = 0
    for i in range(len(points)):
        x, y, z = to_local(pose, points[i, 0], points[i, 1], points[i, 2])
        d, nx, ny, nz = distance(form, dims, x, y, z)
        if abs(d) >= tolerance:
            continue
        if form == BOX:
            growth = abs(nx), abs(ny), abs(nz), 1 - abs(nx) - abs(ny) - abs(nz)
        elif form == CYLINDER:
            outward = math.sqrt(nx * nx + ny * ny)
            growth = outward, 0.0, abs(nz), 1 - outward - abs(nz)
        else:
            growth = (
                (d - distance(CONE, (hx + NUDGE, hy, hz, edge), x, y, z)[0]) / NUDGE,
                0.0,
                (d - distance(CONE, (hx, hy, hz + NUDGE, edge), x, y, z)[0]) / NUDGE,
                (d - distance(CONE, (hx, hy, hz, edge + NUDGE), x, y, z)[0]) / NUDGE,
            )
        turn = (y * nz - z * ny) / LEVER, (z * nx - x * nz) / LEVER, (x * ny - y * nx) / LEVER
        root_weight = 1 - (d / tolerance) ** 2  # of Tukey's biweight
        for row, value in enumerate((nx, ny, nz, *turn, *growth, d)):
            columns[row, count] = root_weight * value
        count += 1
    return count


@kernel
def _take_step(form: int, sizes: Array, pose: Array, step: Array) -> None:
    for row in range(3):
        for axis in range(3):
            pose[row, 3] += pose[row, axis] * step[axis]
    for axis in range(3):
        sin, cos = math.sin(step[3 + axis] / LEVER), math.cos(step[3 + axis] / LEVER)
        a, b = (axis + 1) % 3, (axis + 2) % 3
        for row in range(3):
            pose[row, a], pose[row, b] = (
                cos * pose[row, a] + sin * pose[row, b],
                cos * pose[row, b] - sin * pose[row, a],
            )
        sizes[axis] = max(sizes[axis] + step[6 + axis], 0.001)
    if form != BOX:
        sizes[1] = sizes[0]
    sizes[3] = min(max(sizes[3] + step[9], 1e-5), LARGEST_ROUNDING * min(sizes[0], sizes[1], sizes[2]))
