import re
import subprocess
import sys
from contextlib import ExitStack
from threading import Thread

import numpy as np
import pytest

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import DeviceError, InputError, MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import X, rigid, rotation
from dentpick.cli.shim import build_shim
from dentpick.emulators.hikrobot.sdk import HEADER, build_sdk
from dentpick.real.hikrobot.arm import HikrobotArm
from dentpick.real.hikrobot.link import Six
from dentpick.real.hikrobot.session import Session

KINEMATICS = kinematics_of(DEFAULT_CELL)
HOME = KINEMATICS.home
ASIDE = HOME + np.array([0.6, 0.1, 0.2, 0.3, -0.2, 0.5])
BELOW = rigid(position=(0.12, -0.05, -0.12)) @ KINEMATICS.forward(HOME) @ rigid(rotation(X, 0.3))
ODD = {
    "joint_signs": (-1, 1, -1, 1, -1, -1),
    "joint_zeros_deg": (5, -90, 90, 0, 0, 180),
    "joint_unit": "rad",
    "flange_rpy_deg": (0, -90, 180),
}


def exercise(station, arm):
    assert arm.move_linear(BELOW)
    assert KINEMATICS.forward(station.rig.snapshot.joints) == pytest.approx(BELOW, abs=2e-4)
    assert arm.state().T_world_tool == pytest.approx(BELOW, abs=2e-4)
    assert arm.move_joints(ASIDE)
    assert station.rig.snapshot.joints == pytest.approx(ASIDE, abs=2e-4)


@pytest.mark.parametrize("conventions", [{}, ODD])
def test_moves_reach_their_targets(station_with, conventions):
    station = station_with(**conventions)
    with station.arm(**conventions) as arm:
        arm.verify_joints()
        assert station.rig.snapshot.joints == pytest.approx(HOME, abs=2e-4)
        exercise(station, arm)
    assert {target.is_linear for target in station.controller.started} == {True, False}


def test_the_shim_depends_on_no_layout(station, tmp_path):
    def reversed_fields(match):
        return f"{match[1]} char unknown[3]; {';'.join(match[2].split(';')[-2::-1])}; }}"

    header = re.sub(r"(struct \w+ \{)([^}]*)\}", reversed_fields, HEADER.read_text())
    header = re.sub(r"(enum \w+) ", r"\1 : uint8_t ", header)
    header = re.sub(r"= ([1-9])\b", lambda match: f"= {40 - int(match[1])}", header)
    for old, new in {
        "int32_t Integer": "int64_t Integer",
        "double Real": "float Real",
        "int64_t Code": "int32_t Code",
        "[6]": "[9]",
        "[32]": "[16]",
        'extern "C"': 'extern "C++"',
    }.items():
        assert old in header
        header = header.replace(old, new)
    (tmp_path / "other.h").write_text(header)
    build_shim(build_sdk(tmp_path / "vendor sdk", tmp_path / "other.h"), tmp_path / "shim.so")
    with station.arm(shim=tmp_path / "shim.so") as arm:
        exercise(station, arm)
    station.emulator.pendant_takes_control()
    with pytest.raises(DeviceError, match=r"0x82178005.*pendant"), station.arm(shim=tmp_path / "shim.so"):
        pass


def test_a_short_move_is_waited_for_and_an_empty_one_is_not_sent(station):
    station.controller.start_delay = 40
    with station.arm() as arm:
        assert arm.move_joints(HOME)
        assert arm.move_linear(KINEMATICS.forward(HOME))
        assert station.commands() == []
        assert arm.move_joints(HOME + np.radians(0.1))
        assert np.degrees(station.rig.snapshot.joints - HOME) == pytest.approx([0.1] * 6, abs=0.01)


def test_speed_starts_at_a_tenth(station):
    with HikrobotArm(DEFAULT_CELL.replace(arm={"hikrobot": station.emulator.settings()}), True) as arm:
        arm.move_joints(HOME + 0.001)
        arm.move_joints(HOME, 0.5)
    assert [target.percent for target in station.controller.started] == [10, 5]


@pytest.mark.parametrize("by", ["guard", "thread"])
def test_a_move_cut_short_ends_at_rest_and_others_follow(station, by):
    asked = []
    with station.arm() as arm:
        station.in_mid_move(Thread(target=arm.stop).start if by == "thread" else lambda: asked.append(True))
        assert not arm.move_joints(ASIDE, 0.2, lambda: bool(asked))
        assert not station.controller.is_busy
        assert 0.02 < station.rig.snapshot.joints[0] < ASIDE[0] - 0.1
        arm.stop()
        assert arm.move_joints(HOME)


def test_impossible_moves_send_nothing(station):
    with station.arm() as arm:
        for joints in HOME + 3, HOME * np.nan:
            with pytest.raises(MotionError, match="limits"):
                arm.move_joints(joints)
        for pose in rigid(position=(0, -0.8, 0)) @ BELOW, BELOW * np.nan:
            with pytest.raises(MotionError):
                arm.move_linear(pose)
        assert station.commands() == []
        assert arm.move_joints(HOME + 0.01)


def test_reading_takes_no_control(station, monkeypatch):
    monkeypatch.delenv("DENTPICK_ARM_PASSWORD")
    station.emulator.pendant_takes_control()
    station.emulator.press_emergency_stop()
    with station.arm(control=False) as arm:
        for move in lambda: arm.move_joints(ASIDE), arm.verify_joints:
            with pytest.raises(DeviceError, match="only to be read"):
                move()
        arm.stop()
        assert arm.state().joints == pytest.approx(HOME, abs=1e-4)
        assert "emergency stop" in arm.hindrance()
    assert station.commands() == []


def test_release_leaves_the_controller_as_it_was_found(station):
    arm, controller = station.arm(), station.controller
    for step in 0.01, 0.02:
        with arm:
            assert arm.move_joints(HOME + step)
        assert not any([controller.owner, controller.servo, controller.automatic, controller.motion_mode])
    arm.stop()
    with pytest.raises(DeviceError, match="not connected"):
        arm.state()


def test_the_emulator_has_the_quirks_of_a_real_controller(station):
    def queue(undo, count):
        session = Session(station.cell().arm.hikrobot, undo)
        session.enable(clear_alarms=False)
        for _ in range(count):
            session.link.call("add_target", False, Six(*np.degrees(HOME)), 7, 100, 0)
        return session.link

    with ExitStack() as undo:
        link = queue(undo, 10)
        with pytest.raises(DeviceError, match="add target"):
            link.call("add_target", False, Six(*np.degrees(HOME)), 7, 100, 0)
        link.call("start")
    with ExitStack() as undo, pytest.raises(DeviceError, match="0x82068043"):
        queue(undo, 1).call("start")
    for step in 0.01, 0.02:
        with station.arm() as arm:
            assert arm.move_joints(HOME + step)


CHILD = """
import sys
from dentpick.cell.config import Cell
from dentpick.real.hikrobot.arm import HikrobotArm
with HikrobotArm(Cell.model_validate_json(sys.argv[1]), True) as arm:
    arm.move_joints(arm.state().joints + [0.6, 0, 0, 0, 0, 0])
"""


def test_a_killed_client_runs_on_one_piece_and_the_next_can_connect(station):
    with subprocess.Popen([sys.executable, "-c", CHILD, station.cell().model_dump_json()]) as child:
        station.in_mid_move(child.kill)
    station.emulator.wait_until_idle()
    assert station.commands() == ["move"]
    assert station.rig.snapshot.joints[0] == pytest.approx(0.3, abs=1e-3)  # 0.26 m of arc, in two
    with station.arm() as arm:
        assert arm.move_joints(station.rig.snapshot.joints - 0.01)


@pytest.mark.parametrize("setting", ["shim", "address", "port"])
def test_nothing_is_reached_by_default(station, setting):
    with pytest.raises(InputError, match=f"arm.hikrobot.{setting}"), station.arm(**{setting: None}):
        pass


def test_a_missing_sdk_or_shim_is_explained(station, tmp_path):
    with pytest.raises(InputError, match="Include/Public"):
        build_shim(tmp_path, tmp_path / "shim.so")
    with pytest.raises(InputError, match="build-shim"), station.arm(shim=tmp_path / "shim.so"):
        pass
