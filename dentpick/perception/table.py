"""The table, and what stands on it."""

from dataclasses import dataclass, field

import numpy as np

from dentpick.cell.arrays import Array, extremes, inlined, kernel
from dentpick.cell.config import Region
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.perception.algebra import least_squares
from dentpick.perception.planes import plane_frame, supporting_plane
from dentpick.perception.robust import middle, some, spread
from dentpick.perception.viewpoint.axes import picture_right

SAMPLES = 2000
ONES = np.ones(3)
LOWEST_RISE = 0.0015
OVERHANG = 0.15  # what is farther than this beyond the table's edge is not looked at


@dataclass(frozen=True, eq=False)
class Table:
    """In the table frame z is up, x is the picture's right, and the origin is the middle of the view."""

    T_table_scan: Array
    warp: Array  # coefficients of the cubic in x and y that the measured surface follows
    bounds: Array  # the least and the greatest x, y and z at which it was seen
    noise: float  # at the middle of the view
    sensor: Array
    region: Region | None
    scan: Scan = field(repr=False)

    def height_at(self, x: float, y: float) -> float:
        return _cubic(self.warp, self.bounds, x, y)

    def noise_at(self, x: float, y: float) -> float:
        return self.noise * _coarsening(self.sensor, x, y)

    def least_rise_at(self, x: float, y: float) -> float:
        """How high a point must be to stand clear of the table."""
        return _least_rise(self.noise, self.sensor, x, y)

    def raised(self, points: Array) -> tuple[Array, Array]:
        """The indices of the points that stand clear of the table, and those points in its frame."""
        up, lowest = self.T_table_scan[2].astype(points.dtype), self.bounds[0, 2] + LOWEST_RISE
        indices = np.flatnonzero(_higher(points.reshape(-1), up, points.dtype.type(lowest)))
        local = apply(self.T_table_scan, points.take(indices, axis=0))
        kept = _stand_clear(local, self.warp, self.bounds, self.noise, self.sensor)
        if self.region:
            kept &= inside(self.region, points[indices])
        return indices[kept], local.compress(kept, axis=0)


def find_table(scan: Scan, region: Region | None = None) -> Table:
    points = some(scan.points[inside(region, scan.points)] if region else scan.points, SAMPLES)
    points = points.compress(np.isfinite(points @ ONES), axis=0).astype(float)
    if region and not len(points):
        raise InputError("no point of the scan lies in inspection.region, which is in metres in its frame")
    on_table = supporting_plane(points, scan.origin)
    if on_table is None:
        raise InputError(
            f"no table found among {len(scan.points):,} points: the scan must show what the parts stand on"
        )
    T_table_scan = _table_frame(points, on_table, scan.origin)
    x, y, z = apply(T_table_scan, points).T.copy()
    sensor = apply(T_table_scan, scan.origin)
    if abs(sensor[2]) < 0.05:
        raise InputError("the sensor cannot have been on the table: give its position with --sensor-at")
    xx, yy = x * x, y * y
    rows = np.array([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y, z])
    terms, coarsening = rows[:-1], _coarsenings(sensor, x, y)
    for _ in range(3):
        warp = least_squares(rows * on_table, len(z), 1e-10)
        residuals = (z - warp @ terms) / coarsening
        noise = spread(residuals[on_table])
        on_table = np.abs(residuals) < max(3.5 * noise, 0.0003)
    bounds = extremes(np.column_stack([x, y, warp @ terms]).compress(on_table, axis=0))
    return Table(T_table_scan, warp, bounds, noise, sensor, region, scan)


def inside(region: Region, points: Array) -> Array:
    return np.asarray(((points >= region.low) & (points <= region.high)).all(axis=1))


def _table_frame(points: Array, on_table: Array, sensor: Array) -> Array:
    center, axes = plane_frame(points.compress(on_table, axis=0), sensor)
    gaze, up = middle(unit(points - sensor)), axes[:, 2]
    if gaze @ up < -0.1:
        center = sensor + gaze * ((center - sensor) @ up) / (gaze @ up)
    return invert(rigid(frame_with_z(up, picture_right(sensor, gaze, up)), center))


@inlined
def _cubic(c: Array, bounds: Array, x: float, y: float) -> float:
    x, y = min(max(x, bounds[0, 0]), bounds[1, 0]), min(max(y, bounds[0, 1]), bounds[1, 1])
    return (
        c[0]
        + x * (c[1] + x * (c[3] + x * c[6] + y * c[7]) + y * c[4])
        + y * (c[2] + y * (c[5] + x * c[8] + y * c[9]))
    )


@inlined
def _coarsening(sensor: Array, x: float, y: float) -> float:
    """Noise grows with the square of the range; the table's slant takes back part of that."""
    beyond = (x * (x - 2 * sensor[0]) + y * (y - 2 * sensor[1])) / (
        sensor[0] ** 2 + sensor[1] ** 2 + sensor[2] ** 2
    )
    return 1 + 0.6 * max(beyond, 0.0)


@kernel
def _coarsenings(sensor: Array, x: Array, y: Array) -> Array:
    factors = np.empty(len(x))
    for i in range(len(x)):
        factors[i] = _coarsening(sensor, x[i], y[i])
    return factors


@inlined
def _least_rise(noise: float, sensor: Array, x: float, y: float) -> float:
    return max(LOWEST_RISE, 4.5 * noise * _coarsening(sensor, x, y))


@kernel
def _higher(coordinates: Array, up: Array, height: float) -> Array:
    """The one pass over the whole scan. It is in the scan's own precision, and flat, to be vectorised."""
    higher, (a, b, c, d) = np.empty(len(coordinates) // 3, np.bool_), up
    for i in range(len(higher)):
        higher[i] = (
            a * coordinates[3 * i] + b * coordinates[3 * i + 1] + c * coordinates[3 * i + 2] + d > height
        )
    return higher


@kernel
def _stand_clear(points: Array, warp: Array, bounds: Array, noise: float, sensor: Array) -> Array:
    clear = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        beyond = max(bounds[0, 0] - x, x - bounds[1, 0], bounds[0, 1] - y, y - bounds[1, 1])
        clear[i] = beyond < OVERHANG and z > _cubic(warp, bounds, x, y) + _least_rise(noise, sensor, x, y)
    return clear
