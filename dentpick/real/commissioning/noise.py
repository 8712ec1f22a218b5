"""A camera's noise, measured on scans of the table, in the terms of the simulator's presets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander2d
from scipy.ndimage import binary_erosion

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.measured import REFERENCE_RANGE, SensorNoise
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply
from dentpick.perception.robust import spread
from dentpick.perception.table import find_table
from dentpick.real.clouds import finite_points

SAMPLES, WARP_DEGREE = 20_000, 5
ON_TABLE = 0.004  # or several times the noise, if that is more
FEWEST_PER_LEVEL = 20  # points that share each depth, if depth is quantised


class _Figures(NamedTuple):
    noise: float
    warp: float
    step: float
    dropout: float


def measure_sensor(scans: Sequence[Scan]) -> SensorNoise:
    """The scans are in the camera's frame. Parts may lie on the table, which is taken to be flat."""
    if not scans:
        raise InputError("measuring a sensor needs at least one scan of the table")
    medians = _Figures(*np.median([_measure(scan) for scan in scans], axis=0).tolist())
    return SensorNoise(**{name: each for name, each in medians._asdict().items() if not math.isnan(each)})


def _measure(scan: Scan) -> _Figures:
    table = find_table(scan)
    band, points = max(ON_TABLE, 5 * table.noise), finite_points(scan, SAMPLES)
    heights = apply(table.T_table_scan, points)[:, 2]
    rays, heights = (points - scan.origin)[np.abs(heights) < band], heights[np.abs(heights) < band]
    depths, ranges, drop = rays[:, 2], np.linalg.norm(rays, axis=1), table.sensor[2] - heights
    errors = -heights * depths / drop
    growth = (ranges / REFERENCE_RANGE) ** 2 / np.sqrt(drop / ranges)
    slopes = rays[:, :2] / depths[:, None]
    x, y = (2 * (slopes - slopes.min(axis=0)) / np.ptp(slopes, axis=0) - 1).T
    terms, kept = legvander2d(x, y, [WARP_DEGREE] * 2), np.ones(len(rays), bool)
    for _ in range(3):
        warp = terms @ np.linalg.lstsq(terms[kept] / growth[kept, None], (errors / growth)[kept])[0]
        residuals = (errors - warp) / growth
        noise = spread(residuals)
        kept = np.abs(residuals) <= 4 * noise
    step = _step(depths)
    rounding = np.mean((step * (depths / REFERENCE_RANGE) ** 2 / growth) ** 2) / 12
    if rounding > 4 * noise**2:  # the levels were the rows of an exact image
        step, rounding = 0.0, 0.0
    low, high = np.percentile(warp[kept], [0.5, 99.5])
    is_table = np.abs(apply(table.T_table_scan, scan.points)[:, 2]) < band
    return _Figures(math.sqrt(max(noise**2 - rounding, 0)), (high - low) / 2, step, _dropout(scan, is_table))


def _step(depths: Array) -> float:
    """A quantising sensor gives only a few disparities, evenly spaced."""
    levels = np.unique((1 / depths).astype(np.float32))
    if not 2 < len(levels) < len(depths) / FEWEST_PER_LEVEL:
        return 0.0
    return float(np.median(np.diff(levels))) * REFERENCE_RANGE**2


def _dropout(scan: Scan, is_table: Array) -> float:
    """The share missing of the pixels that the table surrounds. An unordered cloud does not show it."""
    if scan.grid is None:
        return math.nan
    amid_table = binary_erosion(is_table.reshape(scan.grid), [[0, 1, 0], [1, 0, 1], [0, 1, 0]]).ravel()
    return float(np.isnan(scan.points[amid_table, 2]).mean()) if amid_table.any() else math.nan
