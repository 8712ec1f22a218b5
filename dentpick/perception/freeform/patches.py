"""A smooth surface as a blend of overlapping polynomial patches, each over its own tangent plane."""

import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel

QUADRIC, QUARTIC = 6, 15  # terms
SPACING = 0.4  # between patches, in reaches
NODES_ACROSS = 12  # half a patch's; a wider one skips nodes
DAMPING = 1e-6


class Targets(NamedTuple):
    """Points sorted by cell, and the blend's weighted sums for each: weight, depth and normal."""

    points: Array
    starts: Array
    sums: Array

    @classmethod
    def of(cls, points: Array, starts: Array) -> Targets:
        return cls(points, starts, np.zeros((len(points), 5), np.float32))

    @property
    def depths(self) -> Array:
        """Below the surface; NaN where no patch reaches."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.sums[:, 1] / self.sums[:, 0], float)


@kernel
def blend(
    nodes: Array,
    normals: Array,
    weights: Array,
    owned: Array,
    cells: Array,
    size: float,
    reaches: Array,
    targets: Targets,
    target_cells: Array,
) -> None:
    """Fit the weighted nodes of one face, and add to the sums of the targets in the cells that it owns.

    `owned` marks those cells, and `cells` lists their rows and columns. `reaches` gives the radius, in cells,
    of the patches wanted at each; one that spans the face twice over is only a quadric.
    """
    covered, terms = np.zeros(owned.shape, np.bool_), np.empty(QUARTIC)
    span = math.sqrt(len(cells))
    for row, column in cells:
        if covered[row, column] or weights[row, column] == 0:
            continue
        reach = reaches[row, column]
        radius = reach * size
        top, bottom = max(row - reach, 0), min(row + reach + 1, owned.shape[0])
        left, right = max(column - reach, 0), min(column + reach + 1, owned.shape[1])
        window = (top, bottom, left, right, 1 + int(min(reach, span / 2)) // NODES_ACROSS)
        middle = nodes[row, column]
        frame = _tangent_frame(nodes, normals, weights, owned, window, middle, radius)
        c = _fit(
            nodes, weights, owned, window, middle, frame, QUADRIC if reach > 2 * span else QUARTIC, terms
        )
        for i in range(top, bottom):
            for j in range(left, right):
                if not owned[i, j] or reaches[i, j] < reach:
                    continue
                u, v, w = _chart(frame, middle, nodes[i, j])
                off = u * u + v * v + (w * w if weights[i, j] else 0.0)
                covered[i, j] |= off < SPACING**2
                # Only a gap in the face needs patches from far off.
                if off < (2.5 * SPACING**2 if weights[i, j] else 0.9):
                    cell = target_cells[i, j]
                    for k in range(targets.starts[cell], targets.starts[cell + 1]):
                        _add(targets, k, frame, middle, c, radius, (1 - off) ** 8)


@inlined
def _chart(frame: Array, middle: Array, point: Array) -> tuple[float, float, float]:
    x, y, z = point[0] - middle[0], point[1] - middle[1], point[2] - middle[2]
    return (
        frame[0, 0] * x + frame[0, 1] * y + frame[0, 2] * z,
        frame[1, 0] * x + frame[1, 1] * y + frame[1, 2] * z,
        frame[2, 0] * x + frame[2, 1] * y + frame[2, 2] * z,
    )


@kernel
def _tangent_frame(
    nodes: Array,
    normals: Array,
    weights: Array,
    owned: Array,
    window: tuple[int, ...],
    middle: Array,
    radius: float,
) -> Array:
    """Rows of length 1 / radius, the last along the mean normal."""
    top, bottom, left, right, stride = window
    x = y = z = 1e-9
    for i in range(top, bottom, stride):
        for j in range(left, right, stride):
            if owned[i, j] and weights[i, j]:
                off = 0.0
                for axis in range(3):
                    off += (nodes[i, j, axis] - middle[axis]) ** 2
                if off < radius**2:
                    x, y, z = x + normals[i, j, 0], y + normals[i, j, 1], z + normals[i, j, 2]
    length = math.sqrt(x * x + y * y + z * z)
    x, y, z = x / length, y / length, z / length
    sign = math.copysign(1.0, z)
    a = -1 / (sign + z)
    rows = (1 + sign * x * x * a, sign * x * y * a, -sign * x), (x * y * a, sign + y * y * a, -y), (x, y, z)
    return np.array(rows) / radius


@kernel
def _fit(
    nodes: Array,
    weights: Array,
    owned: Array,
    window: tuple[int, ...],
    middle: Array,
    frame: Array,
    count: int,
    terms: Array,
) -> Array:
    """The coefficients of 1, u, v, u², uv, v², u³ and so on."""
    top, bottom, left, right, stride = window
    gram, moments = np.zeros((QUARTIC, QUARTIC)), np.zeros(QUARTIC)
    for i in range(top, bottom, stride):
        for j in range(left, right, stride):
            if not (owned[i, j] and weights[i, j]):
                continue
            u, v, w = _chart(frame, middle, nodes[i, j])
            weight = weights[i, j] * (1 - u * u - v * v - w * w)
            if weight <= 0:
                continue
            terms[0], k = 1.0, 1
            for degree in range(1, 5):
                for _ in range(degree):
                    terms[k], k = terms[k - degree] * u, k + 1
                terms[k], k = terms[k - degree - 1] * v, k + 1
            for a in range(count):
                moments[a] += weight * terms[a] * w
                for b in range(count):
                    gram[a, b] += weight * terms[a] * terms[b]
    damping = DAMPING * gram[0, 0] + 1e-9
    for a in range(QUARTIC):
        gram[a, a] += damping * (1.0 if a >= QUADRIC else 0.001)
    return np.linalg.solve(gram, moments)


@inlined
def _add(
    targets: Targets, k: int, frame: Array, middle: Array, c: Array, radius: float, weight: float
) -> None:
    u, v, w = _chart(frame, middle, targets.points[k])
    # A polynomial in u, with these polynomials in v for coefficients.
    c0 = c[0] + v * (c[2] + v * (c[5] + v * (c[9] + v * c[14])))
    c1 = c[1] + v * (c[4] + v * (c[8] + v * c[13]))
    c2, c3 = c[3] + v * (c[7] + v * c[12]), c[6] + v * c[11]
    height = c0 + u * (c1 + u * (c2 + u * (c3 + u * c[10])))
    du = c1 + u * (2 * c2 + u * (3 * c3 + u * 4 * c[10]))
    dv = c[2] + v * (2 * c[5] + v * (3 * c[9] + v * 4 * c[14]))
    dv += u * (c[4] + v * (2 * c[8] + v * 3 * c[13]) + u * (c[7] + v * 2 * c[12] + u * c[11]))
    scale = weight * radius / math.sqrt(1 + du * du + dv * dv)
    targets.sums[k, 0] += weight
    targets.sums[k, 1] += scale * (height - w)
    for axis in range(3):
        targets.sums[k, 2 + axis] += scale * (frame[2, axis] - du * frame[0, axis] - dv * frame[1, axis])
