"""Whether a scan still agrees with the calibration about where the table and the fixtures are."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply
from dentpick.perception.planes import plane_frame, supporting_plane
from dentpick.perception.robust import spread
from dentpick.perception.surroundings import calibration_of
from dentpick.real.clouds import finite_points, unusable

SAMPLES = 3000
NEAR_TABLE = 0.02
LARGEST_RISE, LARGEST_TILT = 0.0015, math.radians(0.2)
WARP_SPAN = 0.0011  # a sensor's own warp can raise one end of the table this far above the other
SKIN = 0.0015  # how far inside a fixture a ray must pass to contradict it
FEWEST_RAYS, LEAST_SHARE = 15, 0.003
ADVICE = "if the camera was moved, run `dentpick calibrate`"


@dataclass(frozen=True)
class TableFit:
    rise: float  # above where it should be, in the middle of what is seen
    tilt: float
    span: float  # from its lowest to its highest end

    @property
    def is_off(self) -> bool:
        return abs(self.rise) > LARGEST_RISE or (self.tilt > LARGEST_TILT and self.span > WARP_SPAN)

    def __str__(self) -> str:
        return f"the table is {self.rise * 1e3:+.1f} mm and {math.degrees(self.tilt):.2f}° from where it should be"


@dataclass(frozen=True)
class FixtureSight:
    solid: Solid
    seen: int  # points on it
    pierced: int  # rays that went on through where it should stand

    @property
    def is_off(self) -> bool:
        return self.pierced > max(FEWEST_RAYS, LEAST_SHARE * self.seen)

    def __str__(self) -> str:
        x, y, _ = self.solid.center
        return f"the camera sees through the fixture or wall that should be at ({x:.3f}, {y:.3f}) m"


def camera_shift(scan: Scan, cell: Cell, camera: int = 0) -> str:
    """What disagrees, in one line; empty if nothing does. The pose that the scan itself claims is ignored."""
    if problem := unusable(scan):
        return problem
    table, sights = table_fit(scan, cell, camera), fixture_sights(scan, cell, camera)
    if table is None and sum(sight.seen for sight in sights) < len(scan.points) / 4:
        return (
            f"no table is within {NEAR_TABLE * 1e3:.0f} mm of where it should be: clear the view, or {ADVICE}"
        )
    if table and table.is_off:
        return f"{table}: {ADVICE}"
    return next((f"{each}: correct the cell file, or {ADVICE}" for each in sights if each.is_off), "")


def table_fit(scan: Scan, cell: Cell, camera: int) -> TableFit | None:
    T_world_scan = _pose(scan, cell, camera)
    points, sensor = apply(T_world_scan, finite_points(scan, SAMPLES)), apply(T_world_scan, scan.origin)
    points = points[np.abs(points[:, 2]) < NEAR_TABLE]
    for solid in fixture_solids(cell):
        points = points[solid.distance(points) > 2 * SKIN]
    on_table = supporting_plane(points, sensor)
    if on_table is None:
        return None
    for _ in range(3):
        center, axes = plane_frame(points[on_table], sensor)
        heights = (points - center) @ axes[:, 2]
        on_table = np.abs(heights) <= 3 * spread(heights[on_table]) + 1e-6
    levels = (points - heights[:, None] * axes[:, 2])[on_table, 2]
    return TableFit(float(center[2]), math.acos(min(axes[2, 2], 1.0)), float(np.ptp(levels)))


def fixture_sights(scan: Scan, cell: Cell, camera: int) -> list[FixtureSight]:
    """The arm and parts can only cut a ray short. So one that ends in or beyond a fixture is evidence."""
    T_world_scan, solids = _pose(scan, cell, camera), fixture_solids(cell)
    if not solids:
        return []
    centers, halves = np.array([(solid.center, solid.size / 2) for solid in solids]).transpose(1, 0, 2)
    cores = np.maximum(halves - SKIN, 0)
    counts = _count_rays(scan.points, T_world_scan, apply(T_world_scan, scan.origin), centers.copy(), cores)
    return [FixtureSight(solid, *row) for solid, row in zip(solids, counts.tolist(), strict=True)]


def _pose(scan: Scan, cell: Cell, camera: int) -> Array:
    config = cell.cameras[camera]
    stated = calibration_of(replace(scan, T_world_scan=None), config)
    return config.T_world_camera if stated is None else stated


@kernel
def _count_rays(points: Array, T: Array, sensor: Array, centers: Array, cores: Array) -> Array:
    """For each box, the points on it, and the rays through its core that end in it or on the table.

    A ray that ends in mid-air behind it is not counted: flying pixels do that.
    """
    counts, end, slowness = np.zeros((len(centers), 2), np.int64), np.empty(3), np.empty(3)
    for i in range(len(points)):
        if not np.isfinite(points[i, 2]):
            continue
        for a in range(3):
            end[a] = T[a, 0] * points[i, 0] + T[a, 1] * points[i, 1] + T[a, 2] * points[i, 2] + T[a, 3]
            slowness[a] = 1 / (end[a] - sensor[a])
        for box in range(len(centers)):
            enters, leaves, outside = 0.0, np.inf, 0.0
            for a in range(3):
                middle, half = (centers[box, a] - sensor[a]) * slowness[a], abs(cores[box, a] * slowness[a])
                enters, leaves = max(enters, middle - half), min(leaves, middle + half)
                outside = max(outside, abs(end[a] - centers[box, a]) - cores[box, a])
            if enters < min(leaves, 1.0) and (leaves > 1 or end[2] < 2 * SKIN):
                counts[box, 1] += 1
            elif outside < 2 * SKIN and end[2] > 2 * SKIN:
                counts[box, 0] += 1
    return counts
