"""A model's distance field on a grid, for settling many rough poses quickly."""

import math

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
from dentpick.cell.model import Model
from dentpick.cell.triangles import nearest

CELLS, BORDER = 36, 5  # along the model's longest side, and beyond it


class Field:
    """Each cell holds the tangent plane at the nearest point of the surface."""

    def __init__(self, model: Model) -> None:
        self.cell = model.span / CELLS
        self._low = model.mesh.bounds[0] - BORDER * self.cell
        shape = np.ceil(model.mesh.extents / self.cell).astype(int) + 2 * BORDER
        centers = self._low + (np.indices(shape).reshape(3, -1).T + 0.5) * self.cell
        signed, gradients, _ = nearest(model.tree, np.ascontiguousarray(centers))
        offsets = signed - (gradients * centers).sum(axis=1)
        self._planes = np.column_stack([gradients, offsets]).reshape(*shape, 4)
        self._pivot = model.centroid

    def settle(self, poses: Array, points: Array, tolerances: list[float]) -> tuple[Array, Array]:
        """Refine transforms into the model's frame. Also give the share of the points that each explains."""
        poses = poses.copy()
        shares = _settle(self._planes, self._low, self.cell, self._pivot, poses, points, np.array(tolerances))
        return poses, shares


@inlined
def _moved(T: Array, points: Array, i: int, axis: int) -> float:
    return T[axis, 0] * points[i, 0] + T[axis, 1] * points[i, 1] + T[axis, 2] * points[i, 2] + T[axis, 3]


@kernel
def _settle(
    planes: Array, low: Array, cell: float, pivot: Array, poses: Array, points: Array, tolerances: Array
) -> Array:
    """A Gauss–Newton step for each tolerance but the last, which only scores."""
    shares, row, products = np.zeros(len(poses)), np.empty(7), np.empty((6, 7))
    lever = CELLS * cell / 2
    for k, T in enumerate(poses):
        for stage, tolerance in enumerate(tolerances):
            products[:], shares[k] = 0.0, 0.0
            for i in range(len(points)):
                x, y, z = _moved(T, points, i, 0), _moved(T, points, i, 1), _moved(T, points, i, 2)
                a, b, c = (x - low[0]) / cell, (y - low[1]) / cell, (z - low[2]) / cell
                if not (0 <= a < planes.shape[0] and 0 <= b < planes.shape[1] and 0 <= c < planes.shape[2]):
                    continue
                nx, ny, nz, offset = planes[int(a), int(b), int(c)]
                gap = nx * x + ny * y + nz * z + offset
                if abs(gap) < tolerance:
                    x, y, z = (x - pivot[0]) / lever, (y - pivot[1]) / lever, (z - pivot[2]) / lever
                    row[0], row[1], row[2], row[6] = nx, ny, nz, -gap
                    row[3], row[4], row[5] = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
                    weight = (1 - (gap / tolerance) ** 2) ** 2
                    shares[k] += weight / len(points)
                    for m in range(6):
                        for n in range(7):
                            products[m, n] += weight * row[m] * row[n]
            if stage < len(tolerances) - 1:
                _take_step(T, _solved(products), pivot, lever)
    return shares


@kernel
def _solved(products: Array) -> Array:
    """Damped Gauss–Jordan elimination: LAPACK's overhead would exceed the whole step."""
    for m in range(6):
        products[m, m] += 0.3
    for m in range(6):
        for other in range(6):
            factor = products[other, m] / products[m, m] if other != m else 0.0
            for n in range(7):
                products[other, n] -= factor * products[m, n]
    for m in range(6):
        products[m, 6] /= products[m, m]
    return products[:, 6]


@kernel
def _take_step(T: Array, step: Array, pivot: Array, lever: float) -> None:
    for axis in range(3):
        T[axis, 3] -= pivot[axis]
    for axis in range(3):
        sin, cos = math.sin(step[3 + axis] / lever), math.cos(step[3 + axis] / lever)
        a, b = (axis + 1) % 3, (axis + 2) % 3
        for column in range(4):
            T[a, column], T[b, column] = (
                cos * T[a, column] - sin * T[b, column],
                cos * T[b, column] + sin * T[a, column],
            )
    for axis in range(3):
        T[axis, 3] += pivot[axis] + step[axis]
