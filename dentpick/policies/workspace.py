"""What the robot believes is in the cell, in the world frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.shapes import fixture_solids, link_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert, rigid, turn_between
from dentpick.cell.voxels import thinned
from dentpick.perception.inspection import Inspection
from dentpick.perception.parts import Part
from dentpick.perception.surroundings import calibration_of
from dentpick.policies.obstacles import SPACING, Obstacles

DEBRIS, FIXTURES, PEDESTAL, STOWED = 0, -1, -2, -3  # owners of obstacle points; a part's are owned by its id
LARGEST_TILT, LARGEST_RISE = math.radians(2), 0.015


@dataclass(frozen=True, eq=False)
class Workspace:
    """With no calibration the world frame is the table's, and the arm and fixtures are unknown."""

    cell: Cell
    inspection: Inspection
    calibrated: bool
    T_world_scan: Array
    parts: list[Part]
    surfaces: dict[int, Array]  # points, by owner, but for the cell's own structure
    obstacles: Obstacles
    stowed: Sequence[Solid] = ()  # parts that were put in places, which the camera need not see

    @classmethod
    def of(cls, inspection: Inspection, cell: Cell, stowed: Sequence[Solid] = ()) -> Workspace:
        claimed = calibration_of(inspection.scan, cell.camera)
        T_world_scan = inspection.table.T_table_scan if claimed is None else _levelled(claimed, inspection)
        parts = [part.moved(T_world_scan) for part in inspection.parts]
        points = {part.id: part.solid.surface(SPACING)[0] for part in parts}
        points[DEBRIS] = thinned(apply(T_world_scan, inspection.debris), SPACING / 2)
        if stowed:
            points[STOWED] = np.concatenate([_skin(solid) for solid in stowed])
        obstacles = Obstacles(points) if claimed is None else Obstacles(points) + fixed_obstacles(cell)
        return cls(cell, inspection, claimed is not None, T_world_scan, parts, points, obstacles, stowed)

    @property
    def sensor(self) -> Array:
        """Where the scan was taken from, in the world."""
        return apply(self.T_world_scan, self.inspection.scan.origin)

    @property
    def middle(self) -> Array:
        """Of the view, on the table."""
        return (self.T_world_scan @ invert(self.inspection.table.T_table_scan))[:3, 3]

    def without(self, *parts: Part) -> Workspace:
        """As it would be with those parts gone."""
        gone = [part.id for part in parts]
        left = [part for part in self.parts if part.id not in gone]
        return replace(self, parts=left, obstacles=self.obstacles.without(gone))

    def part_nearest(self, point: Array) -> Part | None:
        return min(self.parts, key=lambda part: part.solid.distance(point[None])[0], default=None)


def _levelled(T_world_scan: Array, inspection: Inspection) -> Array:
    """The calibration that puts the table where it must be, as if the camera had turned on its mount."""
    T_world_table = T_world_scan @ invert(inspection.table.T_table_scan)
    up, sensor = T_world_table[:3, 2], apply(T_world_scan, inspection.scan.origin)
    tilt = math.acos(min(1.0, up[2]))
    turn = turn_between(up, Z)
    correction = rigid(turn, sensor - turn @ sensor)
    rise = (correction @ T_world_table)[2, 3]
    if tilt > LARGEST_TILT or abs(rise) > LARGEST_RISE:
        raise InputError(
            f"the table is {math.degrees(tilt):.1f}° and {abs(rise) * 1e3:.0f} mm from where the camera's "
            "calibration puts it: the camera has moved, or the scan is from another cell"
        )
    return rigid(position=-rise * Z) @ correction @ T_world_scan


@lru_cache(maxsize=256)
def _skin(solid: Solid) -> Array:
    return solid.surface(SPACING)[0]


@lru_cache(maxsize=4)
def fixed_obstacles(cell: Cell) -> Obstacles:
    kinematics = kinematics_of(cell)
    links, frames = link_solids(cell.arm), kinematics.frames(kinematics.home)
    pedestal = [links[i].moved(frames[i]) for i in range(2)]
    fixtures = np.concatenate(
        [np.empty((0, 3)), *(solid.surface(1.25 * SPACING)[0] for solid in fixture_solids(cell))]
    )
    base = np.concatenate([solid.surface(4 * SPACING)[0] for solid in pedestal])
    return Obstacles({FIXTURES: fixtures, PEDESTAL: base})
