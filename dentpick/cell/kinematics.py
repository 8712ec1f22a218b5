"""Forward and inverse kinematics of the arm, from the world frame to the tool centre point."""

import math
from functools import lru_cache

import numpy as np
from py_opw_kinematics import KinematicModel, Robot
from scipy.spatial.transform import RigidTransform, Rotation

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.config import Cell
from dentpick.cell.errors import MotionError
from dentpick.cell.hardware import ArmConfig
from dentpick.cell.transforms import X, Y, Z, invert, rigid, rotation, unit

JOINT_AXES = np.array([Z, -Y, -Y, X, -Y, X])
# OPW angles are sign × joint + offset: at zero the upper arm is vertical and the forearm level.
OPW_SIGNS = np.array([1, -1, -1, 1, -1, 1])
OPW_OFFSETS = np.array([0, 0, math.pi / 2, 0, 0, 0])
LEAST_WRIST_BEND = math.radians(3)  # a straight wrist is singular
LARGEST_JOINT_STEP = 0.35  # between samples of a straight line; more means a singularity is near


class Kinematics:
    def __init__(self, arm: ArmConfig, tool_length: float) -> None:
        self.lower, self.upper, self.home = np.radians([arm.lower_deg, arm.upper_deg, arm.home_deg])
        self.T_world_base = rigid(rotation(Z, math.radians(arm.base_yaw_deg)), arm.base)
        self.joint_origins = np.array(
            [(0, 0, 0), (arm.a1, 0, arm.c1), (0, 0, arm.c2), (arm.c3, 0, -arm.a2), (0, 0, 0), (arm.c4, 0, 0)]
        )
        self.T_link6_tool = rigid(rotation(Y, math.pi / 2), (tool_length, 0, 0))
        model = KinematicModel(a1=arm.a1, a2=arm.a2, c1=arm.c1, c2=arm.c2, c3=arm.c3, c4=arm.c4 + tool_length)
        self._solver = Robot(model, degrees=False)

    def frames(self, joints: Array) -> Array:
        """World poses of the base, links 1 to 6 and the tool: (..., 8, 4, 4) for joints (..., 6)."""
        flat = np.ascontiguousarray(joints, float).reshape(-1, 6)
        frames = _chain(self.T_world_base, self.joint_origins, JOINT_AXES, flat)
        frames[:, 7] = frames[:, 6] @ self.T_link6_tool
        return frames.reshape(*joints.shape[:-1], 8, 4, 4)

    def forward(self, joints: Array) -> Array:
        return self.frames(joints)[..., 7, :, :]

    def require_within_limits(self, joints: Array) -> None:
        if not ((self.lower <= joints) & (joints <= self.upper)).all():
            raise MotionError(f"joints {np.degrees(joints).round(1).tolist()} are beyond the arm's limits")

    def required_line(self, start: Array, T_world_goal: Array, shares: Array) -> Array:
        if (joints := self.line(start, T_world_goal, shares)) is None:
            raise MotionError("the tool cannot follow a straight line to that pose")
        return joints

    def inverse(self, T_world_tool: Array, near: Array) -> Array:
        """For each of N poses the joints within limits that are closest to `near`; NaN if none."""
        poses = RigidTransform(invert(self.T_world_base) @ T_world_tool, normalize=False, copy=False)
        # Empty limits make the solver skip a singular-value decomposition that we have no use for.
        branches = (self._solver.reach(poses, [(9.0, 9.0)] * 6).joints - OPW_OFFSETS) * OPW_SIGNS
        return _nearest(branches, np.ascontiguousarray(near, float), self.lower, self.upper)

    def line(self, start: Array, T_world_goal: Array, shares: Array) -> Array | None:
        """Joints at each share of the tool's straight way to a goal; None if it cannot be followed."""
        T_world_start = self.forward(start)
        poses = np.tile(T_world_start, (len(shares), 1, 1))
        poses[:, :3, 3] += shares[:, None] * (T_world_goal - T_world_start)[:3, 3]
        turn = T_world_start[:3, :3].T @ T_world_goal[:3, :3]
        if np.trace(turn) < 3 - 1e-10:
            vector = Rotation.from_matrix(turn).as_rotvec()
            poses[:, :3, :3] = T_world_start[:3, :3] @ rotation(unit(vector), shares * np.linalg.norm(vector))
        joints = self.inverse(poses, start)
        return (
            joints
            if np.abs(np.diff(joints, axis=0, prepend=start[None])).max() < LARGEST_JOINT_STEP
            else None
        )


@kernel
def _nearest(branches: Array, near: Array, lower: Array, upper: Array) -> Array:
    """Of each pose's branches, in whichever turn of each joint."""
    best, joints = np.full((len(branches), 6), np.nan), np.empty(6)
    for pose in range(len(branches)):
        least = math.inf
        for branch in range(branches.shape[1]):
            travel = 0.0
            for k in range(6):
                angle = branches[pose, branch, k]
                angle -= np.rint((angle - near[k]) / math.tau) * math.tau
                joints[k] = angle = angle + math.tau * (int(angle < lower[k]) - int(angle > upper[k]))
                travel += abs(angle - near[k]) if lower[k] <= angle <= upper[k] else math.inf
            if travel < least:
                least = travel
                for k in range(6):
                    best[pose, k] = joints[k]
    return best


@kernel
def _chain(T_world_base: Array, origins: Array, axes: Array, joints: Array) -> Array:
    """Walk the chain, each of whose axes is plus or minus x, y or z."""
    frames = np.zeros((len(joints), 8, 4, 4))
    for sample in range(len(joints)):
        T = T_world_base.copy()
        for link in range(7):
            for row in range(4):
                for column in range(4):
                    frames[sample, link, row, column] = T[row, column]
            if link == 6:
                break
            axis = 0 if axes[link, 0] else 1 if axes[link, 1] else 2
            a, b = (axis + 1) % 3, (axis + 2) % 3
            sin, cos = math.sin(joints[sample, link] * axes[link, axis]), math.cos(joints[sample, link])
            for row in range(3):
                for column in range(3):
                    T[row, 3] += T[row, column] * origins[link, column]
                T[row, a], T[row, b] = cos * T[row, a] + sin * T[row, b], cos * T[row, b] - sin * T[row, a]
    return frames


_cached = lru_cache(maxsize=8)(Kinematics)


def kinematics_of(cell: Cell) -> Kinematics:
    return _cached(cell.arm, cell.gripper.tool_length)
