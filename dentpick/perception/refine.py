"""Robust least squares on a solid's pose and size."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX, CYLINDER, Dims, distance, to_local
from dentpick.cell.solid import Solid

# The parameters are shift and turn in the solid's own frame, three half sizes, and the edge radius.
EVERYTHING = np.ones(10, bool)
UPRIGHT = np.array([1, 1, 1, 0, 0, 1, 1, 1, 1, 0], bool)
SLIDING = np.array([1, 1, 0, 0, 0, 1, 0, 0, 0, 0], bool)
LEVER = 0.03  # a turn counts as the shift that it causes this far out
NUDGE = 1e-7
LARGEST_ROUNDING = 0.3  # of the smallest half size; more would let a box pass for a cylinder


def refine(solid: Solid, points: Array, free: Array, tolerances: Array) -> Solid:
    """One damped Gauss–Newton step for each tolerance; points farther off than that have no say."""
    pose, dims = solid.pose.copy(), np.array(solid.dims)
    for tolerance in tolerances.tolist():
        matrix, gradient = _normal_equations(solid.form, dims, pose, points, tolerance, free)
        _take_step(solid.form, dims, pose, np.linalg.solve(matrix, gradient))
    return Solid(solid.form, 2 * dims[:3], float(dims[3]), pose)


@kernel
def _normal_equations(
    form: int, sizes: Array, pose: Array, points: Array, tolerance: float, free: Array
) -> tuple[Array, Array]:
    hx, hy, hz, edge = sizes[0], sizes[1], sizes[2], sizes[3]
    dims: Dims = (hx, hy, hz, edge)
    matrix, gradient, row = np.zeros((10, 10)), np.zeros(10), np.zeros(10)
    for i in range(len(points)):
        x, y, z = to_local(pose, points[i, 0], points[i, 1], points[i, 2])
        d, nx, ny, nz = distance(form, dims, x, y, z)
        if abs(d) >= tolerance:
            continue
        row[0], row[1], row[2] = nx, ny, nz
        row[3], row[4], row[5] = (
            (y * nz - z * ny) / LEVER,
            (z * nx - x * nz) / LEVER,
            (x * ny - y * nx) / LEVER,
        )
        if form == BOX:
            row[6], row[7], row[8], row[9] = abs(nx), abs(ny), abs(nz), 1 - abs(nx) - abs(ny) - abs(nz)
        elif form == CYLINDER:
            outward = math.sqrt(nx * nx + ny * ny)
            row[6], row[8], row[9] = outward, abs(nz), 1 - outward - abs(nz)
        else:
            row[6] = (d - distance(form, (hx + NUDGE, hy, hz, edge), x, y, z)[0]) / NUDGE
            row[8] = (d - distance(form, (hx, hy, hz + NUDGE, edge), x, y, z)[0]) / NUDGE
            row[9] = (d - distance(form, (hx, hy, hz, edge + NUDGE), x, y, z)[0]) / NUDGE
        weight = (1 - (d / tolerance) ** 2) ** 2  # Tukey's biweight
        for a in range(10):
            if free[a] and row[a] != 0:
                gradient[a] += weight * row[a] * d
                for b in range(10):
                    matrix[a, b] += weight * row[a] * row[b]
    for a in range(10):
        for b in range(10):
            matrix[a, b] *= free[b]
        matrix[a, a] += 0.3  # what the points do not constrain stays as it is
    return matrix, gradient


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
