"""What the pick loop relies on, of simulated and real devices alike."""

from types import SimpleNamespace

import numpy as np
import pytest

import dentpick
from dentpick.cell.devices import Devices
from dentpick.cell.errors import MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import X, Z, angle_between, apply, rigid, rotation

DOWN = rotation(X, np.pi)
GRIPPERS = {"dh": {"dh": {"force_range": (15, 50)}, "robotiq": None}, "robotiq": {}}


@pytest.fixture(params=["simulated", *GRIPPERS])
def cell(request, bench, part, emulate):
    """Devices, and the truth behind them. A cube stands at the origin."""
    parts = [part("cube", yaw=0.0)]
    if request.param == "simulated":
        setup = bench(parts)
        return SimpleNamespace(config=setup.cell, devices=setup.devices, world=setup.world, wait=lambda: None)
    drivers = emulate(request.getfixturevalue("quick").replace(gripper=GRIPPERS[request.param]), parts)
    devices, rig = (
        Devices(drivers.camera(), drivers.arm(control=True), drivers.gripper()),
        drivers.emulated.rig,
    )
    return SimpleNamespace(
        config=drivers.cell, devices=devices, world=rig.episode.world, wait=lambda: rig.submit(int).result()
    )


def go_above(cell, height):
    kinematics = kinematics_of(cell.config)
    pose = rigid(kinematics.forward(kinematics.home)[:3, :3], height * Z)
    assert cell.devices.arm.move_joints(kinematics.inverse(pose[None], kinematics.home)[0])
    return pose


def true_tool(cell):
    cell.wait()
    return cell.world.tool_pose()


def test_a_scan_is_in_metres_and_carries_its_pose(cell):
    scan = cell.devices.camera.capture()
    (found,) = dentpick.inspect(scan, cell.config).parts
    assert apply(scan.T_world_scan, found.center) == pytest.approx([0, 0, 0.025], abs=0.001)
    assert found.size == pytest.approx([0.05] * 3, abs=0.001)
    assert not np.array_equal(cell.devices.camera.capture().points[:100], scan.points[:100], equal_nan=True)


def test_moves_end_at_their_targets_and_the_state_is_true(cell):
    arm, start = cell.devices.arm, go_above(cell, 0.2)
    goal = rigid(position=(0.1, -0.05, -0.05)) @ start @ rigid(rotation(Z, 0.5))
    path = []
    assert arm.move_linear(goal, 0.5, lambda: bool(path.append(arm.state().T_world_tool[:3, 3])))
    for pose in arm.state().T_world_tool, true_tool(cell):
        assert pose[:3, 3] == pytest.approx(goal[:3, 3], abs=0.0005)
        assert angle_between(pose, goal) < 0.002
    way = (goal - start)[:3, 3]
    assert (
        np.linalg.norm(np.cross(np.array(path) - start[:3, 3], way / np.linalg.norm(way)), axis=1).max()
        < 0.001
    )
    assert arm.move_joints(arm.state().joints)


def test_a_guard_cuts_a_move_short_and_the_next_one_works(cell):
    arm, start = cell.devices.arm, go_above(cell, 0.2)
    goal = rigid(position=(0.3, 0, 0)) @ start
    assert not arm.move_linear(goal, 0.1, lambda: arm.state().T_world_tool[0, 3] > 0.03)
    assert 0.03 < true_tool(cell)[0, 3] < 0.2
    assert arm.move_linear(start)


def test_an_impossible_move_is_refused_and_nothing_moves(cell):
    arm, before = cell.devices.arm, true_tool(cell)
    with pytest.raises(MotionError):
        arm.move_joints(np.full(6, 7.0))
    with pytest.raises(MotionError):
        arm.move_linear(rigid(DOWN, (3.0, 0, 0.2)))
    assert true_tool(cell) == pytest.approx(before, abs=1e-4)


def test_the_gripper_tells_a_part_from_nothing_and_holds_it(cell):
    arm, gripper, force = cell.devices.arm, cell.devices.gripper, cell.config.gripper.force
    gripper.close(force)
    assert (gripper.state().contact, gripper.state().width) == (False, pytest.approx(0, abs=0.001))
    gripper.open(0.066)
    assert (gripper.state().contact, gripper.state().width) == (False, pytest.approx(0.066, abs=0.001))
    above = go_above(cell, 0.12)
    arm.move_linear(rigid(position=-0.09 * Z) @ above)
    gripper.close(force)
    arm.move_linear(above)
    state = gripper.state()
    assert (state.contact, state.width) == (True, pytest.approx(0.05, abs=0.001))
    assert state.force == pytest.approx(force, rel=0.25)
    cell.wait()
    assert cell.world.solid(0).center[2] == pytest.approx(0.115, abs=0.002)
