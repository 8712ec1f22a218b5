"""A move, cut along its own path into pieces that are short enough to run on unwatched."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.errors import MotionError
from dentpick.cell.transforms import invert
from dentpick.real.hikrobot.conventions import Conventions, angles_of, gap, pose_from
from dentpick.real.hikrobot.link import Status

LINE_SAMPLE, JOINT_SAMPLE = 0.002, math.radians(0.5)
MARGIN = 1.01  # samples measure a curve a little short
LARGEST_STRAY = 0.0003  # of the tool from its line
MOST_HALVINGS = 8
STEEPEST_PITCH = math.radians(85)  # roll, pitch and yaw are untested near ±90°
JOINT_TOLERANCE, POSITION_TOLERANCE, ANGLE_TOLERANCE = math.radians(0.2), 0.001, math.radians(1)


@dataclass(frozen=True, eq=False)
class Piece:
    joints: Array  # at its end
    T_base_target: Array | None = None  # of the controller's tool, if it is sent as a linear move

    def numbers(self, conventions: Conventions) -> Array:
        if self.T_base_target is None:
            return conventions.reading(self.joints)
        return np.append(self.T_base_target[:3, 3] * 1000, angles_of(self.T_base_target))

    def remaining(self, status: Status, conventions: Conventions) -> float:
        """How far the arm is from the end, where 1 is just near enough."""
        if self.T_base_target is None:
            return float(np.abs(conventions.joints(status.joints) - self.joints).max() / JOINT_TOLERANCE)
        distance, angle = gap(pose_from(status.flange), conventions.flange(self.joints))
        return max(distance / POSITION_TOLERANCE, angle / ANGLE_TOLERANCE)


def joint_pieces(conventions: Conventions, start: Array, goal: Array) -> list[Piece]:
    conventions.kinematics.require_within_limits(goal)
    path = np.linspace(start, goal, math.ceil(np.abs(goal - start).max() / JOINT_SAMPLE) + 2)
    return [Piece(start + share * (goal - start)) for share in _cuts(conventions, path)[1:]]


def linear_pieces(
    conventions: Conventions, start: Array, T_world_goal: Array, T_flange_active: Array
) -> list[Piece]:
    """The controller keeps its active tool on a line, not ours, so a piece that turns is halved at need."""
    kinematics = conventions.kinematics
    line = partial(kinematics.required_line, start, T_world_goal)
    if not np.isfinite(T_world_goal).all():
        raise MotionError("the tool's target is not a pose")
    distance, angle = gap(kinematics.forward(start), T_world_goal)
    samples = np.linspace(0, 1, math.ceil(max(distance / LINE_SAMPLE, angle / JOINT_SAMPLE)) + 2)
    cuts = _cuts(conventions, line(samples))
    T_active_tool = invert(kinematics.T_world_base @ conventions.flange(start) @ T_flange_active)
    T_active_tool = T_active_tool @ kinematics.forward(start)
    for _ in range(MOST_HALVINGS):
        middles = (cuts[:-1] + cuts[1:]) / 2
        shares = np.unique(np.concatenate([samples, cuts, middles]))
        joints = line(shares)
        ends, halfway = (joints[np.searchsorted(shares, some)] for some in (cuts, middles))
        targets = conventions.flange(ends) @ T_flange_active
        is_steep = np.abs(targets[1:, 2, 0]) > math.sin(STEEPEST_PITCH)
        passed = np.where(
            is_steep[:, None, None],
            kinematics.forward((ends[:-1] + ends[1:]) / 2),
            kinematics.T_world_base @ _halfway(targets) @ T_active_tool,
        )
        strays = np.linalg.norm((passed - kinematics.forward(halfway))[:, :3, 3], axis=1) > LARGEST_STRAY
        if not strays.any():
            break
        cuts = np.union1d(cuts, middles[strays])
    return [
        Piece(end, None if steep else target)
        for end, target, steep in zip(ends[1:], targets[1:], is_steep, strict=True)
    ]


def _cuts(conventions: Conventions, path: Array) -> Array:
    """Shares of a path of evenly spaced joint samples, from 0 to 1."""
    config = conventions.config
    travel = np.linalg.norm(np.diff(conventions.kinematics.forward(path)[:, :3, 3], axis=0), axis=1)
    sweep = np.degrees(np.abs(np.diff(path, axis=0)).max(axis=1))
    steps = np.maximum(travel / config.piece_travel, sweep / config.piece_sweep_deg) + 1e-12
    used = np.append(0, steps.cumsum())
    even = np.linspace(0, used[-1], math.ceil(used[-1] * MARGIN) + 1)
    return np.asarray(np.interp(even, used, np.linspace(0, 1, len(path))))


def _halfway(poses: Array) -> Array:
    """Between each pose and the next."""
    halfway, turns = (poses[:-1] + poses[1:]) / 2, Rotation.from_matrix(poses[:, :3, :3])
    halfway[:, :3, :3] = (turns[:-1] * (turns[:-1].inv() * turns[1:]) ** 0.5).as_matrix()
    return np.asarray(halfway)
