"""The numbers that describe the robot, and those that describe the parts."""

from itertools import accumulate

import numpy as np
from gymnasium import spaces

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.envs.rollout import Rollout
from dentpick.envs.task_code import kinds_in
from dentpick.objects.workpiece import Workpiece

BOUND = 10.0


def _columns(**widths: int) -> dict[str, slice]:
    ends = accumulate(widths.values())
    return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}


TOOL = _columns(position=3, closing=2, velocity=4, width=1, contact=1, force=1, joints=6)
PART = _columns(
    **{"position": 3, "offset": 3, "x_axis": 3, "z_axis": 3, "defect_at": 3, "velocity": 3, "held": 1},
    **{"present": 1, "size": 3, "color": 3, "dented": 1, "scratched": 1, "defect_depth": 1},
)
FIRST_KIND = PART["defect_depth"].stop  # a column for each shape and named part follows


def tool_space() -> spaces.Box:
    return spaces.Box(-BOUND, BOUND, (TOOL["joints"].stop,), np.float32)


def tool_state(rollout: Rollout) -> Array:
    """Only what the arm and the gripper can tell of themselves."""
    servo, tool, world = rollout.servo, rollout.tool, rollout.world
    velocity = servo.steering.velocity
    grip = world.gripper_width(), servo.is_pinching, min(servo.force / world.cell.gripper.force, BOUND)
    return np.concatenate([tool[:3, 3], tool[:2, 0], velocity, grip, rollout.joints], dtype=np.float32)


def parts_space(cell: Cell, slots: int) -> spaces.Box:
    return spaces.Box(-BOUND, BOUND, (slots, FIRST_KIND + len(kinds_in(cell))), np.float32)


class PartTable:
    """Ground truth: a row for each part, in the order drawn, which says nothing of which is named."""

    def __init__(self, rollout: Rollout, space: spaces.Box) -> None:
        self._rollout, workpieces = rollout, rollout.world.workpieces
        self._fixed = np.zeros(space.shape, np.float32)
        for row, workpiece in zip(self._fixed, workpieces, strict=False):
            row[PART["present"].start :] = _description(workpiece, rollout.world.cell)
        defects = [each.defects[0].center if each.defects else np.zeros(3) for each in workpieces]
        self._defects = np.array(defects)[..., None]

    def now(self) -> Array:
        rollout, table = self._rollout, self._fixed.copy()
        poses = np.array([solid.pose for solid in rollout.solids])
        centers, turns = poses[:, :3, 3], poses[:, :3, :3]
        moving = (
            centers,
            centers - rollout.tool[:3, 3],
            turns[..., 0],
            turns[..., 2],
            (turns @ self._defects)[..., 0],
        )
        velocities = [rollout.velocity(index) for index in range(len(poses))]
        np.concatenate([*moving, velocities], axis=1, out=table[: len(poses), : PART["held"].start])
        if rollout.servo.held is not None:
            table[rollout.servo.held, PART["held"]] = 1
        return np.minimum(np.maximum(table, -BOUND), BOUND)


def _description(workpiece: Workpiece, cell: Cell) -> list[float]:
    kinds = [defect.kind for defect in workpiece.defects]
    return [
        1,
        *workpiece.solid.size,
        *np.divide(workpiece.color, 255),
        "dent" in kinds,
        "scratch" in kinds,
        max((defect.depth for defect in workpiece.defects), default=0),
        *(kind == workpiece.shape for kind in kinds_in(cell)),
    ]
