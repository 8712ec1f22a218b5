"""From a wished-for velocity of the tool to the next joint targets, within the arm's limits."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.config import Cell
from dentpick.cell.kinematics import JOINT_AXES, kinematics_of
from dentpick.sim.arm import TURN_RADIUS

PERIOD = 1 / 25
TABLE_GAP = 0.001  # under the fingertips, at their lowest
NEWTON_STEPS, LAST_CORRECTION = 5, 0.025  # radians; the error that is left is about its square
DAMPING = 1e-9


class Steering:
    """The tool has four axes: the world's x, y and z, and a turn about z from its pose at home."""

    def __init__(self, cell: Cell) -> None:
        self._kinematics = kinematics = kinematics_of(cell)
        self.joints, self._home = kinematics.home, kinematics.forward(kinematics.home)
        self.pose, self._place = self._home, np.append(self._home[:3, 3], 0.0)
        self.velocity, self._stride = np.zeros(4), np.zeros(6)
        self.top_speed, self._acceleration = axis_limits(cell.arm.tool_speed, cell.arm.tool_acceleration)
        self._joint_limits = kinematics.lower, kinematics.upper, np.radians(cell.arm.speed_deg) * PERIOD
        low, high = (cell.workspace.low, cell.workspace.high) if cell.workspace else ([-9] * 3, [9] * 3)
        self._bounds = np.array([[*low, -math.pi], [*high, math.pi]])
        self._bounds[0, 2] = max(low[2], cell.gripper.pad_length / 2 + TABLE_GAP)

    def advance(self, wish: Array) -> None:
        """By one period. At the edge of the arm's reach, or near a singularity, the tool stops dead."""
        velocity = _limited(
            wish, self.velocity, self._place, self._bounds, self.top_speed, self._acceleration
        )
        place = self._place + velocity * PERIOD
        pose, joints = _turned(self._home, place), self.joints + self._stride
        # From so good a guess, Newton's method is far quicker than sorting the closed form's branches.
        is_solved = any(
            _correct(joints, self._kinematics.frames(joints), JOINT_AXES, pose) < LAST_CORRECTION
            for _ in range(NEWTON_STEPS)
        )
        if is_solved and _is_allowed(joints, self.joints, *self._joint_limits):
            self.velocity, self._stride = velocity, joints - self.joints
            self.joints, self.pose, self._place = joints, pose, place
        else:
            self.velocity, self._stride = np.zeros(4), np.zeros(6)


def axis_limits(*tool_limits: float) -> Array:
    """For each of the tool's limits along a line, the limits of the four axes."""
    return np.outer(tool_limits, [1, 1, 1, 1 / TURN_RADIUS])


@kernel
def _limited(
    wish: Array, velocity: Array, place: Array, bounds: Array, top_speed: Array, acceleration: Array
) -> Array:
    """It brakes in time for the bounds."""
    gain, change = acceleration * PERIOD, _capped(wish, top_speed)
    for axis in range(4):
        for side in range(2):
            sign = 2 * side - 1
            room = max(sign * (bounds[side, axis] - place[axis]), 0.0)
            stoppable = math.sqrt(gain[axis] ** 2 + 2 * acceleration[axis] * room) - gain[axis]
            change[axis] = sign * min(sign * change[axis], stoppable)
    limited = velocity + _capped(change - velocity, gain)
    for axis in range(4):
        back, on = min(bounds[0, axis] - place[axis], 0.0), max(bounds[1, axis] - place[axis], 0.0)
        limited[axis] = min(max(limited[axis], back / PERIOD), on / PERIOD)
    return limited


@kernel
def _capped(motion: Array, limits: Array) -> Array:
    """The limit holds for the length of the linear part, not for each of its axes."""
    length = math.sqrt(motion[0] ** 2 + motion[1] ** 2 + motion[2] ** 2)
    capped = motion * (limits[0] / max(length, limits[0]))
    capped[3] = min(max(motion[3], -limits[3]), limits[3])
    return capped


@kernel
def _turned(home: Array, place: Array) -> Array:
    pose, sin, cos = home.copy(), math.sin(place[3]), math.cos(place[3])
    for axis in range(3):
        pose[0, axis] = cos * home[0, axis] - sin * home[1, axis]
        pose[1, axis] = sin * home[0, axis] + cos * home[1, axis]
        pose[axis, 3] = place[axis]
    return pose


@kernel
def _correct(joints: Array, frames: Array, axes: Array, goal: Array) -> float:
    """One Newton step on `joints`, whose frames these are. Returns its length."""
    jacobian, error, tool = np.zeros((6, 6)), np.zeros(6), frames[7]
    for joint in range(6):
        frame = frames[joint + 1]
        for row in range(3):
            for column in range(3):
                jacobian[3 + row, joint] += frame[row, column] * axes[joint, column]
        for row in range(3):
            a, b = (row + 1) % 3, (row + 2) % 3
            jacobian[row, joint] = jacobian[3 + a, joint] * (tool[b, 3] - frame[b, 3])
            jacobian[row, joint] -= jacobian[3 + b, joint] * (tool[a, 3] - frame[a, 3])
    for row in range(3):
        a, b = (row + 1) % 3, (row + 2) % 3
        error[row] = goal[row, 3] - tool[row, 3]
        for column in range(3):
            error[3 + row] += (tool[a, column] * goal[b, column] - tool[b, column] * goal[a, column]) / 2
    correction = np.linalg.solve(jacobian.T @ jacobian + DAMPING * np.eye(6), jacobian.T @ error)
    joints += correction
    return math.sqrt(correction @ correction)


@kernel
def _is_allowed(joints: Array, before: Array, lower: Array, upper: Array, longest_step: Array) -> bool:
    return bool(((lower <= joints) & (joints <= upper) & (np.abs(joints - before) <= longest_step)).all())
