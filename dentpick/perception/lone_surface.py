"""A scan that shows one surface and no table."""

from dataclasses import replace

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.config import Region
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.perception.parts import Part
from dentpick.perception.robust import median, some, spread
from dentpick.perception.table import Table

SAMPLES, NEIGHBOURS = 3000, 12
FEWEST_POINTS = 200
THICKEST = 0.3  # of a neighbourhood's width; a cloud that fills space has more
ROUGHEST_TABLE, DEEPEST_SAG = 0.0008, 0.02  # of its span
HIGHEST_BUMP, SWELL = 0.006, 20  # in metres, and in the height of the table's waves
PLAINLY_CURVED = 5.0
STAND_OFF = 20  # of a sensor that the scan says nothing of, in spans


def curvedness(table: Table) -> float:
    """From 1 up, the supposed table may be a slice of a curved surface: it sags, or has waves."""
    *sides, sag = table.bounds[1] - table.bounds[0]
    span = float(np.hypot(*sides))
    sagging, waving = sag / (DEEPEST_SAG * span), table.noise / (ROUGHEST_TABLE * span)
    return float(waving if waving > max(sagging, 1) and _is_wavy(table) else sagging)


def carries_something(table: Table, parts: list[Part], debris: Array) -> bool:
    """A part, a wall or a bin: more than a bump or a swell in its own surface."""
    if any(part.shape not in ("other", "cone") for part in parts):
        return True
    lumps = [part.points for part in parts] + [debris] * (len(debris) > FEWEST_POINTS)
    return any(_stands_out(lump, table) for lump in lumps)


def _stands_out(lump: Array, table: Table) -> bool:
    points = apply(table.T_table_scan, some(lump, 200))
    height = np.percentile(points[:, 2], 90) - table.height_at(*points[:, :2].mean(axis=0))
    span = np.linalg.norm(table.bounds[1] - table.bounds[0])
    swell = SWELL * table.noise if table.noise > ROUGHEST_TABLE * span and _is_wavy(table) else 0.0
    return bool(height > max(HIGHEST_BUMP, swell))


def _is_wavy(table: Table) -> bool:
    """Unlike noise, waves lift neighbouring points alike."""
    points = apply(table.T_table_scan, _sample(table.scan.points))
    heights = points[:, 2] - [table.height_at(x, y) for x, y, _ in points]
    near = np.abs(heights) < 4 * table.noise
    points, heights = points[near], heights[near]
    nearest = scipy.spatial.KDTree(points[:, :2]).query(points[:, :2], 2)[1][:, 1]
    return spread(heights - heights[nearest]) < 0.5 * spread(heights)


def backdrop_of(scan: Scan, indices: Array, region: Region | None) -> Table | None:
    """The plane just behind a surface, to stand in for the table. None if the points form no surface."""
    points = _sample(scan.points[some(indices, SAMPLES)])
    if len(points) < FEWEST_POINTS:
        return None
    patches = points[scipy.spatial.KDTree(points).query(some(points, 500), NEIGHBOURS)[1]]
    offsets = patches - patches.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)
    thickness, width, length = np.sqrt(np.abs(variances)).T
    if median(thickness - THICKEST * width) >= 0 or median(width - 0.01 * length) <= 0:
        return None
    center = points.mean(axis=0)
    sensor = _sensor(points, patches[:, 0], axes[:, :, 0], scan.origin)
    up = unit(np.sign(((sensor - patches[:, 0]) * axes[:, :, 0]).sum(axis=1)) @ axes[:, :, 0])
    center += up * ((points - center) @ up).min()
    T_table_scan = invert(rigid(frame_with_z(up), center))
    local = apply(T_table_scan, points) * (1, 1, 0)
    bounds = np.array([local.min(axis=0), local.max(axis=0)])
    seen = replace(scan, origin=sensor)
    return Table(T_table_scan, np.zeros(10), bounds, 0.0, apply(T_table_scan, sensor), region, seen)


def _sensor(points: Array, spots: Array, normals: Array, origin: Array) -> Array:
    """The scan's origin if the surface can have been seen from there, or else a place straight above it."""
    center, span = points.mean(axis=0), float(np.linalg.norm(np.ptp(points, axis=0)))
    facing = np.abs((unit(origin - spots + 1e-12) * normals).sum(axis=1))
    offsets = points - center
    up = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    stands_off = np.linalg.norm(origin - center) > 0.5 * span
    if stands_off and (facing > 0.25).mean() > (np.abs(normals @ up) > 0.25).mean() - 0.1:
        return origin
    side = float(up @ unit(origin - center)) if stands_off else 0.0
    return center + STAND_OFF * span * up * np.sign(side if abs(side) > 0.2 else up[np.abs(up).argmax()])


def _sample(points: Array) -> Array:
    sample = some(points, SAMPLES)
    return np.unique(sample[np.isfinite(sample.sum(axis=1))].astype(float), axis=0)
