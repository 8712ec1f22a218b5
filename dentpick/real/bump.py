"""Whether a scan still agrees with the calibration about where the table and the fixtures are."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.transforms import apply
from dentpick.perception.planes import plane_frame, supporting_plane
from dentpick.perception.robust import spread
from dentpick.perception.surroundings import calibration_of
from dentpick.real.clouds import finite_points, unusable
from dentpick.real.fixtures import SKIN, FixtureSight, fixture_sights

SAMPLES = 3000
NEAR_TABLE = 0.02
LARGEST_RISE, LARGEST_TILT = 0.0015, math.radians(0.2)
WARP_SPAN = 0.0011  # a sensor's own warp can raise one end of the table this far above the other
USUAL_SCATTER = 0.0004  # about the table's plane; the limits grow in proportion beyond it
ADVICE = "if the camera was moved, run `dentpick calibrate`"


@dataclass(frozen=True)
class TableFit:
    rise: float  # above where it should be, in the middle of what is seen
    tilt: float
    span: float  # from its lowest to its highest end
    slack: float  # how many times the usual limits a camera this noisy needs

    @property
    def is_off(self) -> bool:
        return (
            max(abs(self.rise) / LARGEST_RISE, min(self.tilt / LARGEST_TILT, self.span / WARP_SPAN))
            > self.slack
        )

    def __str__(self) -> str:
        return f"the table is {self.rise * 1e3:+.1f} mm and {math.degrees(self.tilt):.2f}° out of place"


def camera_shift(scan: Scan, cell: Cell, camera: int = 0) -> str:
    """What disagrees, in one line; empty if nothing does. The pose that the scan itself claims is ignored."""
    if problem := unusable(scan):
        return problem
    table, sights = compare(scan, cell, camera)
    if table is None and sum(sight.seen for sight in sights) < len(scan.points) / 4:
        return (
            f"no table is within {NEAR_TABLE * 1e3:.0f} mm of where it should be: clear the view, or {ADVICE}"
        )
    if table and table.is_off:
        return f"{table}: {ADVICE}"
    return next((f"{each}: correct the cell file, or {ADVICE}" for each in sights if each.is_off), "")


def compare(scan: Scan, cell: Cell, camera: int) -> tuple[TableFit | None, list[FixtureSight]]:
    config = cell.cameras[camera]
    stated = calibration_of(replace(scan, T_world_scan=None), config)
    T_world_scan = config.T_world_camera if stated is None else stated
    table = _table_fit(scan, T_world_scan, cell)
    return table, fixture_sights(scan, T_world_scan, cell, table.slack if table else 1.0)


def _table_fit(scan: Scan, T_world_scan: Array, cell: Cell) -> TableFit | None:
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
    slack = max(1.0, spread(heights[on_table]) / USUAL_SCATTER)
    return TableFit(float(center[2]), math.acos(min(axes[2, 2], 1.0)), float(np.ptp(levels)), slack)
