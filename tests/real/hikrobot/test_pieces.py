import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.drivers.hikrobot import HikrobotConfig
from dentpick.cell.errors import MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import X, Y, Z, invert, rigid, rotation
from dentpick.real.hikrobot.conventions import Conventions, angles_of, pose_from
from dentpick.real.hikrobot.pieces import joint_pieces, linear_pieces

KINEMATICS = kinematics_of(DEFAULT_CELL)
HOME = KINEMATICS.home
OURS = Conventions(KINEMATICS, HikrobotConfig())
SHARES = np.linspace(0, 1, 50)
rngs = st.integers(0, 10**6).map(np.random.default_rng)


def test_the_published_geometry_and_pose_convention():
    assert OURS.flange(np.zeros(6))[:3, 3] == pytest.approx([0.549, 0, 0.8255])
    turn = rotation(Z, np.radians(30)) @ rotation(Y, np.radians(20)) @ rotation(X, np.radians(10))
    assert pose_from([100, 200, 300, 10, 20, 30]) == pytest.approx(rigid(turn, (0.1, 0.2, 0.3)))


@given(rngs, st.sampled_from([-90, -40, 0, 89.9999, 90]))
def test_angles_survive_any_pitch(rng, pitch):
    pose = pose_from([0, 0, 0, rng.uniform(-180, 180), pitch, rng.uniform(-180, 180)])
    assert pose_from([0, 0, 0, *angles_of(pose)]) == pytest.approx(pose, abs=1e-9)


@given(rngs)
def test_joint_pieces_are_short_and_on_the_path(rng):
    start, goal = rng.uniform(KINEMATICS.lower, KINEMATICS.upper, (2, 6))
    ends = np.array([start, *(piece.joints for piece in joint_pieces(OURS, start, goal))])
    assert ends[-1] == pytest.approx(goal)
    assert np.ptp((ends - start) / (goal - start), axis=1).max() < 1e-6
    assert np.degrees(np.abs(np.diff(ends, axis=0))).max() <= 45
    tool = KINEMATICS.forward(np.linspace(ends[:-1], ends[1:], 50))[..., :3, 3]
    assert np.linalg.norm(np.diff(tool, axis=0), axis=2).sum(axis=0).max() <= 0.15


@given(rngs, st.booleans())
def test_our_tool_keeps_to_its_line_whatever_tool_is_active(rng, is_steep):
    start = KINEMATICS.forward(HOME)
    goal = rigid(position=rng.uniform(-0.15, 0.15, 3)) @ start
    goal[:3, :3] = goal[:3, :3] @ Rotation.from_rotvec(rng.uniform(-0.4, 0.4, 3) * (not is_steep)).as_matrix()
    active = pose_from([*rng.uniform(-200, 200, 3), 0, 90 if is_steep else 0, 0])
    try:
        pieces = linear_pieces(OURS, HOME, goal, active)
    except MotionError:
        assume(False)
    T_active_tool = invert(active) @ rigid(position=DEFAULT_CELL.gripper.tool_length * Z)
    direction, joints = (goal - start)[:3, 3] / np.linalg.norm((goal - start)[:3, 3]), HOME
    for piece in pieces:
        assert (piece.T_base_target is None) == is_steep
        if is_steep:
            tool = KINEMATICS.forward(np.linspace(joints, piece.joints, 50))
        else:
            ends = np.array([OURS.flange(joints) @ active, pose_from(piece.numbers(OURS))])
            way = np.linspace(*ends, 50)
            way[:, :3, :3] = Slerp([0, 1], Rotation.from_matrix(ends[:, :3, :3]))(SHARES).as_matrix()
            tool = KINEMATICS.T_world_base @ way @ T_active_tool
        assert np.linalg.norm(np.cross((tool - start)[:, :3, 3], direction), axis=1).max() < 0.0005
        assert np.linalg.norm((tool[-1] - tool[0])[:3, 3]) <= 0.15
        joints = piece.joints
    assert tool[-1] == pytest.approx(goal, abs=1e-6)
