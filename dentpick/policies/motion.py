"""Whether the arm can make one move, with the gripper empty or holding a part."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.kinematics import LEAST_WRIST_BEND, kinematics_of
from dentpick.cell.shapes import gripper_solids, link_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, invert, rigid
from dentpick.perception.parts import Part
from dentpick.perception.table import inside
from dentpick.policies.grasps import LEAST_JAW_ROOM, Grasp, can_descend_to, opening_for
from dentpick.policies.obstacles import LEAST_CLEARANCE, SPACING, height_above_table
from dentpick.policies.workspace import PEDESTAL, Workspace

DETOURS = (0.0, 0.1, 0.2)  # extra height to try when the direct way is blocked
LEVERS = np.array([0.9, 0.9, 0.6, 0.25, 0.25, 0.07])  # roughly how far each joint swings the tool
LAST_STRETCH = np.linspace(0, 0.08, 9)  # heights above where a part is let go
BRUSH = 0.0005  # how much nearer than at first a lifted part may seem to come to its neighbours
WIDEST_SWEEP = 1.2  # of a joint on a straight move; past a quarter turn the wrist may flip on the way back


def swing(start: Array, end: Array) -> Array:
    """The joints along a joint move, close enough together for nothing to slip between them."""
    return np.linspace(start, end, math.ceil(np.linalg.norm((end - start) * LEVERS) / SPACING) + 2)


class Motion:
    """Checks moves for one grasp on one part."""

    def __init__(self, workspace: Workspace, part: Part, grasp: Grasp) -> None:
        self.workspace, self.part, self.grasp = workspace, part, grasp
        self.kinematics = kinematics_of(workspace.cell)
        gripper = workspace.cell.gripper
        self._links = link_solids(workspace.cell.arm)
        self._gripper = gripper_solids(gripper, float(opening_for(grasp.width, gripper, grasp.jaw_room)))
        self._held = part.solid.moved(invert(grasp.pose))

    def travel(
        self, start: Array, goal: Array, near: Array | None = None, gone: bool = False
    ) -> list[Array] | None:
        """Joint targets that take the empty gripper to a pose, by way of a point above it if need be."""
        poses = np.array([rigid(position=extra * Z) @ goal for extra in DETOURS])
        end, *vias = self.kinematics.inverse(poses, start if near is None else near)
        for targets in [end], *([via, end] for via in vias):
            if all(
                self.swing_is_clear(a, b, gone=gone) for a, b in zip([start, *targets], targets, strict=False)
            ):
                return targets
        return None

    def swing_is_clear(self, start: Array, end: Array, holding: bool = False, gone: bool = False) -> bool:
        if np.isnan(start).any() or np.isnan(end).any():
            return False
        return self._is_clear(swing(start, end), holding, touching=holding or gone)

    def line(self, start: Array, goal: Array, holding: bool = False) -> Array | None:
        """The joints at the end of a straight move to or from the target, if it is clear."""
        length = np.linalg.norm(goal[:3, 3] - self.kinematics.forward(start)[:3, 3])
        joints = self.kinematics.line(start, goal, np.linspace(0, 1, math.ceil(length / SPACING) + 2))
        if joints is None or np.abs(joints - start).max() > WIDEST_SWEEP:
            return None
        if (joints[:, 4] * np.sign(start[4])).min() < LEAST_WRIST_BEND:
            return None
        return joints[-1] if self._is_clear(joints, holding, touching=True) else None

    def _is_clear(self, joints: Array, holding: bool, touching: bool) -> bool:
        """`touching` lets the fingers near the target; `holding` carries it along."""
        frames, obstacles, target = self.kinematics.frames(joints), self.workspace.obstacles, self.part.id
        if (limits := self.workspace.cell.workspace) and not inside(limits, frames[:, 7, :3, 3]).all():
            return False
        palm, *fingers = self._gripper
        movers: list[tuple[list[Solid], int, int | None]] = [
            ([self._links[i]], i, PEDESTAL) for i in range(2, 7)
        ]
        movers += [([palm], 7, target if holding else None), (fingers, 7, target if touching else None)]
        for solids, frame, ignore in movers:
            clearance = obstacles.clearance(solids, frames[:, frame], ignore)
            if min(clearance.min(), height_above_table(solids, frames[:, frame]).min()) < LEAST_CLEARANCE:
                return False
        if not holding:
            return True
        lowest = height_above_table([self._held], frames[:, 7]).min()
        if lowest < -0.001 - max(self.part.solid.extreme(-Z), 0):
            return False
        clearance = obstacles.clearance([self._held], frames[:, 7], target)
        if clearance.min() >= LEAST_CLEARANCE:
            return True
        # At lift-off it may touch its neighbours, but must draw away from them and stay clear.
        best_yet = np.minimum(np.maximum.accumulate(clearance), LEAST_CLEARANCE)
        return bool((clearance > best_yet - BRUSH).all() and clearance[-1] >= LEAST_CLEARANCE)

    def straddles(self, hover: Array) -> bool:
        """Whether the open fingers pass the part itself on the way in. Our own grasps do by construction."""
        way_in = np.linspace(hover, self.grasp.pose, 40)
        return bool(self.workspace.obstacles.clearance(self._gripper, way_in).min() >= LEAST_JAW_ROOM)

    def off_the_table(self, pose: Array) -> Array:
        """Raised, if a part that has sagged would bring the fingertips too near the table."""
        lack = LEAST_CLEARANCE + 1e-4 - float(height_above_table(self._gripper, pose[None])[0])
        return rigid(position=max(lack, 0) * Z) @ pose

    def fits_at(self, pose: Array) -> bool:
        """A quick first test of where the part may be let go: there is room, and the arm can get there."""
        way_down = pose + np.multiply.outer(LAST_STRETCH, rigid(position=Z) - rigid())
        room = self.workspace.obstacles.clearance([*self._gripper, self._held], way_down, self.part.id).min()
        return bool(room >= LEAST_CLEARANCE and can_descend_to(pose[None], self.kinematics)[0])
