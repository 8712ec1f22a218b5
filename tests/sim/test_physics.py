import gc
import math
from dataclasses import replace

import numpy as np
import pytest

from dentpick import parse
from dentpick.cell.errors import MotionError
from dentpick.cell.transforms import X, Z, invert, rigid, rotation
from dentpick.policies.loop import pick
from dentpick.sim.world import STEP

DOWN = rotation(X, math.pi)


def grip(setup, height=0.028):
    setup.arm.move_joints(
        setup.world.kinematics.inverse(rigid(DOWN, (0, 0, 0.13))[None], setup.world.joints())[0]
    )
    setup.arm.move_linear(rigid(DOWN, (0, 0, height)))
    setup.gripper.close(12.0)


def lifts(setup):
    setup.arm.move_linear(rigid(DOWN, (0, 0, 0.13)), speed=0.4)
    setup.world.wait(0.5)
    return setup.referee.delivered(None) == [0]


@pytest.mark.parametrize("shape", ["cone", "cube", "cylinder", "prism"])
def test_friction_alone_carries_every_shape(bench, part, shape):
    setup = bench([part(shape, yaw=math.pi / 2)])
    grip(setup, 0.02 if shape == "prism" else 0.03)
    before = invert(setup.world.tool_pose()) @ setup.world.solid(0).pose
    assert lifts(setup)
    setup.arm.move_joints(setup.world.joints() + np.array([1.2, 0, 0, 0, 0, 0]))
    setup.world.wait(2.0)
    after = invert(setup.world.tool_pose()) @ setup.world.solid(0).pose
    assert np.linalg.norm((after - before)[:3, 3]) < 0.001
    assert setup.world.bullet.getNumConstraints() == 1  # the fingers' gear
    assert not setup.referee.collision


@pytest.mark.parametrize(
    ("shape", "friction", "holds"),
    # The cube needs its weight over twice the grip, 0.14; the cone tan 26.6° = 0.5, or 0.58 with its weight.
    [("cube", 0.12, False), ("cube", 0.16, True), ("cone", 0.5, False), ("cone", 0.66, True)],
)
def test_a_grip_holds_when_coulomb_says_so(bench, part, shape, friction, holds):
    setup = bench([part(shape, yaw=0)], gripper={"pad_friction": friction})
    grip(setup)
    assert lifts(setup) == holds


def test_the_jaws_and_the_table_meet_the_surface_that_is_drawn(bench, part):
    setup = bench([part("cube", yaw=0), part("cone", 0.12), part("cylinder", -0.12)])
    grip(setup)
    state = setup.gripper.state()
    assert state.contact
    assert state.width == pytest.approx(0.05, abs=0.0003)
    assert [setup.world.solid(i).extreme(-Z) for i in range(3)] == pytest.approx([0, 0, 0], abs=0.0003)
    assert lifts(setup)  # on the table, its friction loads one finger more than the other
    assert setup.gripper.state().force == pytest.approx(12, abs=0.6)


@pytest.mark.parametrize(("loss", "holds"), [(1.0, False), (0.0, True)])
def test_a_dent_under_a_pad_costs_its_share_of_the_grip(bench, part, loss, holds):
    dented = part("cube", yaw=0, defect="dent", toward=(1, 0, 0), length=0.015, width=0.015)
    setup = bench([dented], gripper={"pad_friction": 0.155}, simulation={"defect_grip_loss": loss})
    grip(setup, 0.025)
    assert setup.gripper.patch_lost == pytest.approx(math.pi * 7.5**2 / 18**2, abs=0.04)
    assert lifts(setup) == holds


def test_a_straight_move_keeps_to_its_line_and_its_limits(bench):
    setup, path = bench([]), []
    start, config = setup.arm.state().T_world_tool, setup.cell.arm
    goal = rigid(start[:3, :3], (0.35, -0.1, 0.1))
    setup.world.watchers.append(lambda: path.append(setup.world.tool_pose()[:3, 3]))
    assert setup.arm.move_linear(goal)
    assert setup.arm.state().T_world_tool == pytest.approx(goal, abs=1e-4)
    along = (goal - start)[:3, 3]
    assert np.linalg.norm(np.cross(path - start[:3, 3], along), axis=1).max() / np.linalg.norm(along) < 1e-4
    limits = config.tool_speed, config.tool_acceleration, config.tool_acceleration / config.jerk_time
    for order, limit in enumerate(limits, 1):
        peak = np.linalg.norm(np.diff(path, order, axis=0), axis=1).max() / (4 * STEP) ** order
        assert 0.9 * limit < peak < 1.15 * limit


def test_a_guard_stops_the_arm_and_impossible_moves_are_refused(bench):
    setup = bench([])
    start = setup.arm.state().T_world_tool
    assert not setup.arm.move_linear(
        rigid(start[:3, :3], (0, 0, 0.05)), guard=lambda: setup.world.tool_pose()[2, 3] < 0.25
    )
    assert 0.21 < setup.world.tool_pose()[2, 3] < 0.25
    with pytest.raises(MotionError, match="limits"):
        setup.arm.move_joints(np.radians([160, 0, 0, 0, 0, 0]))
    with pytest.raises(MotionError, match="straight"):
        setup.arm.move_linear(rigid(DOWN, (0, -1.5, 0.1)))


def test_closing_one_world_leaves_another_working_even_with_its_client_number(bench, part):
    first = bench([])
    first.world.close()
    second = bench([part("cube", yaw=0)])
    first.world.close()
    with pytest.raises(RuntimeError, match="closed"):
        first.world.step()
    del first
    gc.collect()
    grip(second)
    assert lifts(second)


@pytest.mark.parametrize("force", [12, 20, 45])
def test_a_real_grippers_force_is_delivered_and_a_cone_does_not_creep_in_it(bench, part, force):
    setup = bench([part("cone", scale=0.85)], gripper={"force": force, "force_alarm": force + 10})
    pick(setup.devices, setup.cell, parse("pick the cone"))
    before = setup.world.solid(0).pose
    setup.world.wait(10)
    assert setup.gripper.state().force == pytest.approx(force * math.cos(math.atan(0.5)), rel=0.03)
    assert setup.world.solid(0).pose == pytest.approx(before, abs=0.005)


def test_the_first_grip_in_a_new_world_has_the_force_asked(bench, part):
    setup, cube = bench([]), part("cube", yaw=0)
    setup.world.reset([replace(cube, solid=cube.solid.at(setup.world.tool_pose()))])
    type(setup.arm)(setup.world)
    setup.world.bullet.setGravity(0, 0, 0)
    setup.gripper.close(20)
    setup.world.wait(0.2)
    assert setup.gripper.state().force == pytest.approx(20, abs=1)
