"""Between the controller's numbers and ours: metres, radians and the world frame."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.drivers.hikrobot import HikrobotConfig
from dentpick.cell.kinematics import Kinematics
from dentpick.cell.transforms import Y, Z, angle_between, invert, rigid, rotation

RADIANS_PER = {"deg": math.pi / 180, "rad": 1.0}
T_LINK6_FLANGE = rigid(rotation(Y, math.pi / 2))  # z points out of the flange, as the tool's does


def pose_from(numbers: ArrayLike) -> Array:
    """From millimetres, and roll, pitch and yaw in degrees: Rz(yaw) Ry(pitch) Rx(roll)."""
    position, angles = np.array(numbers, float).reshape(2, 3)
    return rigid(Rotation.from_euler("xyz", angles, degrees=True).as_matrix(), position / 1000)


def angles_of(T: Array) -> Array:
    """Roll, pitch and yaw in degrees. SciPy would warn at a pitch of ±90°, where any yaw will do."""
    yaw = math.atan2(T[1, 0], T[0, 0])
    rest = rotation(Z, -yaw) @ T[:3, :3]
    return np.degrees([math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw])


def gap(a: Array, b: Array) -> tuple[float, float]:
    """Between two poses, in metres and radians."""
    return float(np.linalg.norm((a - b)[:3, 3])), angle_between(a, b)


class Conventions:
    def __init__(self, kinematics: Kinematics, config: HikrobotConfig) -> None:
        self.kinematics, self.config = kinematics, config
        self._unit, self._zeros = RADIANS_PER[config.joint_unit], np.radians(config.joint_zeros_deg)
        self._signs = np.array(config.joint_signs)
        self._T_base_world = invert(kinematics.T_world_base)
        self._T_link6_flange = T_LINK6_FLANGE @ pose_from([0, 0, 0, *config.flange_rpy_deg])

    def joints(self, reading: ArrayLike) -> Array:
        return np.asarray(self._signs * (np.array(reading) * self._unit - self._zeros))

    def reading(self, joints: Array) -> Array:
        return np.asarray((self._signs * joints + self._zeros) / self._unit)

    def flange(self, joints: Array) -> Array:
        """T_base_flange, as the controller should report it."""
        return np.asarray(
            self._T_base_world @ self.kinematics.frames(joints)[..., 6, :, :] @ self._T_link6_flange
        )

    def agree(self, a: Array, b: Array) -> bool:
        distance, angle = gap(a, b)
        return distance <= self.config.agreement and angle <= math.radians(self.config.agreement_deg)
