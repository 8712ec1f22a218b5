import json
import re
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import dentpick
from dentpick.cell.config import load_cell
from dentpick.cell.errors import DeviceError, InputError, MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import angle_between, rigid
from dentpick.cli.main import run
from dentpick.factory.session import started

TEXT = "put the cube in the bin"


@pytest.fixture
def attached(quick, emulate, part, as_file, tmp_path, monkeypatch):
    """A cell file that names hardware, which the test emulates. Gives the emulators, and a command runner."""
    monkeypatch.chdir(tmp_path)

    def attach(parts=None, hikrobot=None, **changes):
        drivers = emulate(quick, parts or [part("cube")])
        changes["arm"] = {"hikrobot": drivers.cell.arm.hikrobot.model_dump() | (hikrobot or {})}
        file = as_file(drivers.cell.replace(**changes), tmp_path / "cell.toml")
        return drivers.emulated, lambda *words: run([*words, "--cell", file])

    return attach


def commands(emulated):
    return {event.command for event in emulated.rig.events} - {"stop"}


def test_the_example_runs_as_it_is_and_replays(example, tmp_path, capsys):
    out = str(tmp_path / "run")
    text = "put the defective cylinder on the left in the bin"
    assert run(["run", "--cell", str(example), "--execute", text, "--out", out]) == 0
    assert run(["replay", out]) == 0
    assert run(["inspect", f"{out}/scans/00001.npz"]) == 0
    assert "to bin" in capsys.readouterr().out
    strict = tmp_path / "strict.toml"
    strict.write_text(
        example.read_text() + "\n[inspection]\nreject_dent_depth = 0.02\nreject_scratch_depth = 0.02"
    )
    assert run(["replay", out, "--cell", str(strict)]) == 1
    assert run(["run", "--cell", str(example), "--execute", text, "--out", out]) == 2


def test_a_cell_file_with_no_drivers_runs_in_the_simulator(tmp_path):
    (tmp_path / "cell.toml").touch()
    assert (
        run(["run", TEXT, "--cell", str(tmp_path / "cell.toml"), "--execute", "--out", str(tmp_path / "o")])
        == 0
    )
    assert json.loads((tmp_path / "o/parts.jsonl").read_text().splitlines()[0])["place"] == "bin"


def test_without_execute_nothing_moves(attached):
    emulated, command = attached()
    assert [command("run", TEXT), command("calibrate"), command("doctor")] == [0, 0, 0]
    assert commands(emulated) == {"sweep"}


@pytest.mark.parametrize("setting", ["c3", "tool_offset", "finger_length", "pose", "workspace", "fixtures"])
def test_simulator_defaults_are_refused(example, tmp_path, capsys, setting):
    patterns = {
        "pose": r"^pose = \[.*?^\]",
        "workspace": r"^\[workspace\].*?\n\n",
        "fixtures": r"^\[\[fix.*?\n\n",
    }
    text = re.sub(patterns.get(setting, rf"^{setting} = .*?$"), "", example.read_text(), flags=re.M | re.S)
    (tmp_path / "cell.toml").write_text(text)
    assert (
        run(["run", TEXT, "--cell", str(tmp_path / "cell.toml"), "--execute", "--out", str(tmp_path / "o")])
        == 2
    )
    assert setting.replace("pose", "calibration") in capsys.readouterr().err


@pytest.mark.parametrize(
    "wrong",
    [*({"joint_signs": [-1 if i == j else 1 for i in range(6)]} for j in range(6)), {"joint_unit": "rad"}],
)
def test_a_wrong_sign_or_unit_is_caught_before_any_pick(attached, quick, capsys, wrong):
    emulated, command = attached(hikrobot=wrong)
    assert command("run", TEXT, "--execute") == 1
    assert re.search("sign|unit", capsys.readouterr().err)
    assert not commands(emulated) & {"open", "close"}
    home = kinematics_of(quick).home
    reached = [emulated.rig.snapshot, *(event.at for event in emulated.rig.events)]
    assert max(np.abs(each.joints - home).max() for each in reached) < np.radians(3)


@pytest.mark.parametrize("bump", [{"camera_shift": (0.006, 0, 0)}, {"camera_turn_deg": (0.6, 0, 0)}])
def test_a_bumped_camera_is_caught_before_any_move(example, emulate, part, bump):
    drivers = emulate(load_cell(example).replace(emulator=bump), [part("cube")])
    with pytest.raises(DeviceError, match="calibrate"):
        started(drivers)
    assert commands(drivers.emulated) == {"sweep"}


def test_a_run_never_resumes_with_a_part_held(attached, capsys):
    emulated, command = attached()
    assert command("run", "pick the cube", "--execute") == 0
    emulated.rig.events.clear()
    assert command("run", TEXT, "--execute") == 1
    assert "holding" in capsys.readouterr().err
    assert not commands(emulated)


def test_a_bin_is_remembered_from_run_to_run(attached, part):
    tray = {"center": (0.58, 0.42), "size": (0.2, 0.1), "slots": (2, 1)}
    emulated, command = attached([part("cube", x) for x in (-0.1, 0, 0.1)], places={"bin": tray})
    assert [command("run", TEXT, "--execute") for _ in range(3)] == [0, 0, 1]
    assert emulated.rig.episode.referee.collision == ""
    emulated.rig.reset(parts=[part("cube")])
    assert command("run", TEXT, "--execute", "--emptied", "bin") == 0


def test_the_tool_stays_in_the_workspace_and_a_refusal_latches(quick, emulate, part):
    session = started(emulate(quick, [part("cube")]))
    arm = session.devices.arm
    here = arm.state().T_world_tool
    with pytest.raises(MotionError, match="workspace"):
        arm.move_linear(rigid(position=(0, 0, 0.5)) @ here)
    for call in lambda: arm.move_linear(here), lambda: session.devices.gripper.open(0.05):
        with pytest.raises(DeviceError, match="workspace"):
            call()


def test_the_password_reaches_no_output(attached, tmp_path, capfd):
    emulated, command = attached()
    assert command("run", TEXT, "--execute") == 0
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) > 5
    assert not any(
        emulated.arm.password.encode() in each for each in [*written, *map(str.encode, capfd.readouterr())]
    )


def test_doctor_initialises_only_when_told_to(attached, monkeypatch, capsys):
    emulated, command = attached()
    emulated.gripper.lose_power()
    assert command("run", TEXT, "--execute") == 1
    monkeypatch.setattr("builtins.input", lambda question: "")
    assert command("doctor", "--execute") == 1
    assert commands(emulated) == {"sweep"}
    monkeypatch.setattr("builtins.input", lambda question: "y")
    assert command("doctor", "--execute") == 0
    assert commands(emulated) >= {"initialise", "move"}
    assert "[camera.noise]" in capsys.readouterr().out


def test_calibrate_recovers_a_moved_camera_through_the_real_drivers(quick, as_file, tmp_path, monkeypatch):
    shift, turn = np.array([0.02, -0.01, 0.02]), np.array([3.0, 0.0, 4.0])
    moved = quick.replace(
        emulator={"camera_shift": tuple(shift), "camera_turn_deg": tuple(turn), "speed_up": 100}
    )
    file = as_file(moved, tmp_path / "cell.toml")
    monkeypatch.setattr("builtins.input", lambda question: "y")
    assert run(["calibrate", "--cell", file, "--execute", "--out", str(tmp_path / "camera.json")]) == 0
    found = np.array(json.loads((tmp_path / "camera.json").read_text())["pose"])
    true = quick.camera.T_world_camera @ rigid(Rotation.from_rotvec(turn, degrees=True).as_matrix(), shift)
    assert np.linalg.norm((found - true)[:3, 3]) < 0.0005
    assert np.degrees(angle_between(found, true)) < 0.1


def test_the_environment_drives_a_real_cell_only_when_told_to(attached, part):
    emulated, _ = attached([part("cube", -0.05), part("cube", 0.05)])
    with gymnasium.make("dentpick/Pick-v0", cell="cell.toml") as env:
        env.reset(seed=0)
    assert not commands(emulated)
    with pytest.raises(InputError, match="real devices"):
        gymnasium.make("dentpick/Pick-v0", execute=True)
    with gymnasium.make("dentpick/Pick-v0", cell="cell.toml", execute=True) as env:
        for _ in range(2):
            _, info = env.reset(options={"instruction": TEXT})
            plan = dentpick.plan(info["scan"], "pick a cube", env.unwrapped.cell)
            too_narrow = replace(plan.grasp, width=0.01)
            assert env.step(env.unwrapped.action_for(too_narrow))[4]["result"] == "blocked"
            assert env.step(env.unwrapped.action_for(plan.grasp))[1:3] == (1.0, True)
        referee = emulated.rig.episode.referee
        assert (referee.delivered(env.unwrapped.cell.places["bin"]), referee.collision) == ([0, 1], "")
        emulated.arm.press_emergency_stop()
        with pytest.raises(DeviceError, match="emergency"):
            env.reset(options={"instruction": TEXT})
