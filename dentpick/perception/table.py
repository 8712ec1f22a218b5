"""Finding the table, and what stands on it."""

from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
from dentpick.cell.config import Region
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.perception.robust import some, spread

SAMPLES, VOTERS, GUESSES = 2000, 300, 48
PLANE_TOLERANCE = 0.003
SMALLEST_SHARE = 0.15  # of the scan that the table must fill
LOWEST_RISE = 0.0015


@dataclass(frozen=True, eq=False)
class Table:
    """In the table frame z is up, x is the picture's right, and the origin is the middle of the view."""

    T_table_scan: Array
    warp: Array  # coefficients of the cubic in x and y that the measured surface follows
    lowest: float  # that the cubic goes where the table was seen
    noise: float

    def height_at(self, x: float, y: float) -> float:
        return _cubic(self.warp, x, y)

    def raised(self, points: Array) -> tuple[Array, Array]:
        """The indices of the points that stand clear of the table, and those points in its frame."""
        indices = _above(
            points, self.T_table_scan, self.warp, max(LOWEST_RISE, 4.5 * self.noise), self.lowest
        )
        return indices, apply(self.T_table_scan, points.take(indices, axis=0))


def find_table(scan: Scan, region: Region | None = None) -> Table:
    points = some(scan.points, SAMPLES).astype(float)
    points = points[np.isfinite(points.sum(axis=1))]
    on_table = _largest_plane(points)
    if on_table.sum() < max(100, SMALLEST_SHARE * len(points)):
        raise InputError("no table found: the parts must stand on a flat surface that the scan shows")
    gaze = unit(points - scan.origin).mean(axis=0)
    for _ in range(2):
        T_table_scan = _table_frame(points[on_table], gaze, scan.origin)
        x, y, z = apply(T_table_scan, points).T
        terms = np.column_stack([x**0, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y])
        fitted = terms[on_table]
        warp = np.linalg.solve(fitted.T @ fitted + 1e-10 * np.eye(10), fitted.T @ z[on_table])
        residuals = z - terms @ warp
        noise = spread(residuals[on_table])
        on_table = np.abs(residuals) < max(3.5 * noise, 0.0003)
    if abs(apply(T_table_scan, scan.origin)[2]) < 0.05:
        raise InputError("the scan's origin lies on the table: give the points in the camera's frame")
    return Table(T_table_scan, warp, float((terms @ warp)[on_table].min()), noise)


def _largest_plane(points: Array) -> Array:
    """RANSAC with a fixed seed: one scan always gets one answer."""
    if len(points) < 3:
        return np.zeros(len(points), bool)
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, GUESSES))]
    with np.errstate(invalid="ignore"):
        normals = unit(np.cross(b - a, c - a))
    offsets = (normals * a).sum(axis=1)
    best = (np.abs(some(points, VOTERS) @ normals.T - offsets) < PLANE_TOLERANCE).sum(axis=0).argmax()
    return np.abs(points @ normals[best] - offsets[best]) < PLANE_TOLERANCE


def _table_frame(on_table: Array, gaze: Array, sensor: Array) -> Array:
    center = on_table.mean(axis=0)
    offsets = on_table - center
    up = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    up *= np.copysign(1, up @ (sensor - center))
    if gaze @ up < -0.1:
        center = sensor + gaze * ((center - sensor) @ up) / (gaze @ up)
    return invert(rigid(frame_with_z(up), center))


@inlined
def _cubic(c: Array, x: float, y: float) -> float:
    return (
        c[0]
        + x * (c[1] + x * (c[3] + x * c[6] + y * c[7]) + y * c[4])
        + y * (c[2] + y * (c[5] + x * c[8] + y * c[9]))
    )


@kernel
def _above(points: Array, T: Array, warp: Array, rise: float, lowest: float) -> Array:
    indices, count = np.empty(len(points), np.int32), 0
    for i in range(len(points)):
        a, b, c = points[i, 0], points[i, 1], points[i, 2]
        z = T[2, 0] * a + T[2, 1] * b + T[2, 2] * c + T[2, 3]
        if not z > lowest + rise:
            continue
        x = T[0, 0] * a + T[0, 1] * b + T[0, 2] * c + T[0, 3]
        y = T[1, 0] * a + T[1, 1] * b + T[1, 2] * c + T[1, 3]
        if z > _cubic(warp, x, y) + rise:
            indices[count] = i
            count += 1
    return indices[:count].copy()
