import numpy as np
import pytest

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.kinematics import kinematics_of

KINEMATICS = kinematics_of(DEFAULT_CELL)
HOME = KINEMATICS.home
ASIDE = HOME + np.array([1.0, 0, 0, 0, 0, 0])


def assert_latched(station, arm, cause):
    moves = station.commands().count("move")
    for call in arm.state, lambda: arm.move_joints(HOME + 0.1), arm.verify_joints:
        with pytest.raises(DeviceError, match=cause):
            call()
    assert station.commands().count("move") == moves


@pytest.mark.parametrize(
    ("fault", "cause", "settings"),
    [
        ("press_emergency_stop", "emergency stop", {}),
        ("open_gate", "gate", {}),
        ("raise_alarm", "servos went off", {}),
        ("pendant_takes_control", "stopped short.*pendant holds control", {"stall_timeout": 0.5}),
    ],
)
def test_a_fault_in_mid_move_is_final(station, fault, cause, settings):
    with station.arm(**settings) as arm:
        station.in_mid_move(getattr(station.emulator, fault))
        with pytest.raises(DeviceError, match=cause):
            arm.move_joints(ASIDE, 0.5)
        assert station.commands() == ["move", "stop"]
        assert_latched(station, arm, cause)


def test_a_cut_link_runs_on_for_one_piece(station):
    with station.arm(status_timeout=1, call_timeout=1) as arm:
        station.in_mid_move(station.emulator.cut_link)
        with pytest.raises(DeviceError, match=r"silent.*may run on"):
            arm.move_joints(ASIDE)
        station.emulator.wait_until_idle()
        station.emulator.restore_link()
        assert_latched(station, arm, "silent")
    run_on = KINEMATICS.forward(station.rig.snapshot.joints) - KINEMATICS.forward(HOME)
    assert 0.1 < np.linalg.norm(run_on[:3, 3]) <= 0.15
    assert station.commands() == ["move"]


def test_a_start_whose_reply_is_lost_is_not_resent(station):
    station.rig.on_event.append(lambda event: station.emulator.cut_link())
    with station.arm(call_timeout=1) as arm, pytest.raises(DeviceError, match='did not answer "start"'):
        arm.move_joints(ASIDE)
    assert len(station.controller.started) == 1


def test_an_emergency_stop_between_two_looks_is_not_missed(station):
    with station.arm() as arm:
        station.emulator.press_emergency_stop()
        station.emulator.release_emergency_stop()
        station.emulator.clear_alarm()
        station.controller.servo = True
        assert_latched(station, arm, "emergency stop")


def test_a_move_that_never_starts_or_never_ends_is_a_fault(station):
    station.controller.start_delay = 10**9
    for settings, cause in ({"stall_timeout": 0.1}, "did not start"), ({"piece_timeout": 0.1}, "timed out"):
        with station.arm(**settings) as arm:
            with pytest.raises(DeviceError, match=cause):
                arm.move_joints(ASIDE)
            assert not station.controller.is_busy


def test_an_interrupt_stops_the_arm(station):
    def guard():
        if station.rig.snapshot.joints[0] > 0.02:
            raise KeyboardInterrupt

    with station.arm() as arm:
        with pytest.raises(KeyboardInterrupt):
            arm.move_joints(ASIDE, 0.2, guard)
        assert station.commands()[-1] == "stop"


def test_alarms_are_cleared_only_when_asked(station):
    station.emulator.raise_alarm()
    with pytest.raises(DeviceError, match="alarm"), station.arm():
        pass
    assert station.controller.alarm
    assert not any([station.controller.owner, station.controller.automatic])
    with station.arm(clear_alarms=True) as arm:
        assert arm.move_joints(HOME + 0.01)


def test_a_wrong_password_is_not_repeated(station, monkeypatch, caplog):
    monkeypatch.setenv("DENTPICK_ARM_PASSWORD", "open sesame")
    with pytest.raises(DeviceError, match="DENTPICK_ARM_PASSWORD") as refusal, station.arm():
        pass
    assert "sesame" not in str(refusal.value) + caplog.text
    assert station.controller.owner is None
    monkeypatch.delenv("DENTPICK_ARM_PASSWORD")
    with pytest.raises(InputError, match="DENTPICK_ARM_PASSWORD"), station.arm():
        pass


@pytest.mark.parametrize(
    ("truth", "lengths", "advice"),
    [
        ({"joint_unit": "rad"}, {}, 'joint_unit = "rad"'),
        ({"joint_signs": (1, 1, -1, 1, -1, 1)}, {}, "sign of joint 3 and joint 5"),
        ({"joint_zeros_deg": (0, -90, 0, 0, 0, 0)}, {}, r"zero of joint 2 \(.*0.0, -90.0, 0.0"),
        ({"flange_rpy_deg": (0, 90, 0)}, {}, r"flange_rpy_deg = \[0.0, 90.0, 0.0\]"),
        ({}, {"c2": 0.45}, "arm.c2 = 0.4400"),
    ],
)
def test_wrong_conventions_are_named_before_anything_moves(station_with, truth, lengths, advice):
    station = station_with(**truth)
    with pytest.raises(DeviceError, match=advice) as refusal, station.arm(lengths=lengths):
        pass
    with station.arm(control=False, lengths=lengths) as arm:
        with pytest.raises(DeviceError, match=advice):
            arm.state()
        distance, angle, words = arm.agreement()
    assert str(refusal.value).endswith(words)
    assert distance > 0.009 or angle > 1
    assert station.commands() == []


@pytest.mark.parametrize("joints", [[1], [4], [6], [1, 6], [4, 6]])
def test_a_sign_that_home_hides_is_named_by_a_small_move(station_with, joints):
    station = station_with(joint_signs=[-1 if joint in joints else 1 for joint in range(1, 7)])
    names = " and ".join(f"joint {joint}" for joint in joints)
    with station.arm() as arm:
        assert arm.agreement()[2] == ""
        with pytest.raises(DeviceError, match=rf"likely the sign of {names} \([^(]*$"):
            arm.verify_joints()
        assert station.rig.snapshot.joints == pytest.approx(HOME, abs=2e-4)
        assert_latched(station, arm, names)


def test_a_hidden_sign_also_stops_an_ordinary_move(station_with):
    station = station_with(joint_signs=(-1, 1, 1, 1, 1, 1))
    with station.arm() as arm, pytest.raises(DeviceError, match="sign of joint 1"):
        arm.move_joints(ASIDE, 0.2)
    assert station.commands().count("move") == 1
