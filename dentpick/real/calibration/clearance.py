"""Where the arm may carry the sphere, with no scan to go by."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.distance import CYLINDER
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.shapes import gripper_solids, link_solids
from dentpick.cell.solid import Solid
from dentpick.perception.table import inside
from dentpick.policies.motion import swing
from dentpick.policies.obstacles import SAFETY_MARGIN, height_above_table
from dentpick.policies.workspace import PEDESTAL, fixed_obstacles

HEADROOM = 0.13  # above the table, for whatever lies on it or in a place
LARGEST_OFFSET = 0.02  # of the sphere's centre from the tool centre point
CAMERA_ROOM = 0.2  # for a camera's housing, and for how roughly its place is known


class Clearance:
    def __init__(self, cell: Cell, diameter: float, cameras: Array) -> None:
        """`cameras` are their positions."""
        self._kinematics, self._workspace, self._cameras = kinematics_of(cell), cell.workspace, cameras
        self._obstacles = fixed_obstacles(cell)
        room = diameter / 2 + LARGEST_OFFSET
        hand = [*gripper_solids(cell.gripper, diameter), Solid(CYLINDER, np.full(3, 2 * room), room)]
        links = link_solids(cell.arm)
        self._movers: list[tuple[list[Solid], int, int | None]] = [(hand, 7, None)]
        self._movers += [([links[i]], i, PEDESTAL if i < 4 else None) for i in range(2, 7)]

    def allows_move(self, start: Array, end: Array) -> bool:
        return self.allows(swing(start, end))

    def allows(self, joints: Array) -> bool:
        """Whether every row of joints is safe."""
        frames = self._kinematics.frames(joints)
        if self._workspace and not inside(self._workspace, frames[:, 7, :3, 3]).all():
            return False
        return all(
            height_above_table(solids, frames[:, frame]).min() >= HEADROOM
            and self._obstacles.clearance(solids, frames[:, frame], ignore).min() >= SAFETY_MARGIN
            and _least_distance(solids, frames[:, frame], self._cameras) >= CAMERA_ROOM
            for solids, frame, ignore in self._movers
        )

    def arm_distance(self, joints: Array, points: Array) -> float:
        """How near the arm's links come to the points."""
        frames = self._kinematics.frames(joints[None])
        return min(_least_distance(solids, frames[:, i], points) for solids, i, _ in self._movers[1:])


def _least_distance(solids: list[Solid], carriers: Array, points: Array) -> float:
    local = ((points - carriers[:, None, :3, 3]) @ carriers[:, :3, :3]).reshape(-1, 3)
    return min(float(solid.distance(local).min()) for solid in solids)
