"""The simulated arm in the controller's own numbers, with frames worked out apart from the driver's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.devices import Guard
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import X, Y, Z, invert, rigid, rotation
from dentpick.emulators.rig import Rig
from dentpick.real.hikrobot.conventions import angles_of

ROUNDING = 1e-6


@dataclass(frozen=True)
class Target:
    is_linear: bool
    path_id: int
    percent: int
    tool: Sequence[float]
    numbers: Sequence[float]


def _pose(numbers: Sequence[float]) -> Array:
    roll, pitch, yaw = np.radians(numbers[3:])
    return rigid(rotation(Z, yaw) @ rotation(Y, pitch) @ rotation(X, roll), np.divide(numbers[:3], 1000))


class Mechanism:
    def __init__(
        self,
        rig: Rig,
        signs: Sequence[int],
        zeros_deg: Sequence[float],
        unit: Literal["deg", "rad"],
        flange_rpy_deg: Sequence[float],
    ) -> None:
        self._rig, self._kinematics = rig, kinematics_of(rig.cell)
        self._signs, self._zeros = np.array(signs), np.radians(zeros_deg)
        self._per_radian = np.degrees(1.0) if unit == "deg" else 1.0
        self._T_tool_flange = _pose([0, 0, -1000 * rig.cell.gripper.tool_length, *flange_rpy_deg])

    def report(self) -> list[float]:
        """Six joints, then the flange in the base frame."""
        joints, kinematics = self._rig.snapshot.joints, self._kinematics
        flange = invert(kinematics.T_world_base) @ kinematics.forward(joints) @ self._T_tool_flange
        angles = angles_of(flange)
        return [*(self._signs * joints + self._zeros) * self._per_radian, *flange[:3, 3] * 1000, *angles]

    def reach(self, target: Target, is_halted: Guard) -> bool:
        """Only on the physics thread."""
        arm, kinematics, speed = self._rig.episode.devices.arm, self._kinematics, target.percent / 100
        if target.is_linear:
            T_base_tool = _pose(target.numbers) @ invert(self._T_tool_flange @ _pose(target.tool))
            return arm.move_linear(kinematics.T_world_base @ T_base_tool, speed, is_halted)
        joints = self._signs * (np.divide(target.numbers, self._per_radian) - self._zeros)
        within = joints.clip(kinematics.lower, kinematics.upper)
        return arm.move_joints(
            within if np.allclose(joints, within, 0, ROUNDING) else joints, speed, is_halted
        )
