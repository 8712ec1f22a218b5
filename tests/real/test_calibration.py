import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dentpick.cell.config import DEFAULT_CELL, Cell, load_cell
from dentpick.cell.errors import DentpickError, InputError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import angle_between, apply, invert, rigid, rotation, unit
from dentpick.real.calibration import CLOSE_PROMPT, calibrate, calibration_poses, save_calibration
from dentpick.real.calibration.spheres import Ball, SphereFinder
from dentpick.real.calibration.verdict import judge

DIAMETER, OFFSET = 0.04, (0, -0.003, 0.002)
VIZUM = {"sensor": "vizum", "mount_height": 0.55}
HOME = kinematics_of(DEFAULT_CELL).home


def operator(rig, asked=None, refuse_at=None):
    asked = [] if asked is None else asked

    def confirm(question):
        asked.append(rig.arm.state().joints)
        if question == CLOSE_PROMPT:
            rig.world.hand_over_sphere(DIAMETER, OFFSET)
        return len(asked) != refuse_at

    return confirm


def moved(cell, shift, degrees):
    turn = rotation(unit(np.array([1.0, -2, 1])), math.radians(degrees))
    return cell.camera.T_world_camera @ rigid(turn, shift * unit(np.array([2.0, 1, -1])))


@pytest.mark.parametrize(("camera", "shift", "degrees"), [({}, 0.03, 5), (VIZUM, 0.03, 5), ({}, 0.1, 15)])
def test_a_moved_camera_is_recovered(bench, part, camera, shift, degrees):
    cell = DEFAULT_CELL.replace(camera=camera)
    truth = moved(cell, shift, degrees)
    rig, asked = bench([part("cylinder"), part("cone", 0.1)], camera=camera | {"pose": truth.tolist()}), []
    rig.camera.calibration = np.eye(4)
    result = calibrate(rig.devices, cell, DIAMETER, operator(rig, asked))
    assert np.linalg.norm(result.T_world_camera[:3, 3] - truth[:3, 3]) < 0.0005
    assert angle_between(result.T_world_camera, truth) < math.radians(0.1)
    assert result.sphere_offset == pytest.approx(OFFSET, abs=0.0003)
    assert len(asked) >= result.poses + 3
    assert rig.arm.state().joints == pytest.approx(HOME, abs=1e-3)
    assert (rig.gripper.state().contact, rig.referee.collision, rig.referee.dropped) == (False, "", False)


@pytest.mark.parametrize("refuse_at", [1, 2, 4])
def test_a_no_stops_everything_and_keeps_the_grip(bench, refuse_at):
    rig, asked = bench([]), []
    with pytest.raises(DentpickError, match="stopped"):
        calibrate(rig.devices, rig.cell, DIAMETER, operator(rig, asked, refuse_at))
    assert len(asked) == refuse_at
    assert (rig.arm.state().joints == asked[-1]).all()
    assert rig.gripper.state().contact == (refuse_at > 1)


def test_nothing_moves_without_a_sphere_or_with_a_cloud_in_millimetres(bench):
    rig = bench([])
    in_millimetres = SimpleNamespace(capture=lambda: Scan(rig.camera.capture().points * 1000))
    for devices, cause in (
        (rig.devices, "on nothing"),
        (replace(rig.devices, camera=in_millimetres), "millim"),
    ):
        with pytest.raises(DentpickError, match=cause):
            calibrate(devices, rig.cell, DIAMETER, lambda question: True)
    assert rig.arm.state().joints == pytest.approx(HOME, abs=1e-3)


def test_poses_keep_to_the_workspace_and_clear_a_post_in_the_view(bench):
    low, high = (-0.15, -0.3, 0.0), (0.3, 0.8, 0.9)
    post = {"center": (0.05, -0.02, 0.15), "size": (0.03, 0.03, 0.3)}
    rig = bench([], fixtures=[post], workspace={"low": low, "high": high}, inspection={"nearest_look": 0.55})
    poses, path = calibration_poses(rig.cell, DIAMETER), []
    rig.world.hand_over_sphere(DIAMETER)
    rig.gripper.close(12)
    rig.world.watchers.append(lambda: path.append(rig.world.tool_pose()[:3, 3]))
    for joints in [*(pose.joints for pose in poses), HOME]:
        rig.arm.move_joints(joints)
    assert not rig.referee.collision
    assert (np.min(path, axis=0) > np.add(low, (-0.001, -0.001, 0.15))).all()
    eye = rig.cell.camera.T_world_camera[:3, 3]
    assert min(np.linalg.norm(pose.T_world_tool[:3, 3] - eye) for pose in poses) >= 0.55


@pytest.mark.parametrize(
    ("settings", "diameter", "camera", "cause"),
    [
        ({}, 40, 0, "diameter"),
        ({}, DIAMETER, 1, "no camera 1"),
        ({"inspection": {"nearest_look": 2.0}}, DIAMETER, 0, "safe poses"),
    ],
)
def test_poses_are_refused(settings, diameter, camera, cause):
    with pytest.raises(InputError, match=cause):
        calibration_poses(DEFAULT_CELL.replace(**settings), diameter, camera)


def test_the_finder_measures_a_sphere_and_takes_no_part_of_the_arm_for_one(bench, part):
    rig = bench([part("cone")], camera=VIZUM)
    background, (first, *others) = rig.camera.capture(), calibration_poses(rig.cell, DIAMETER)
    for pose in [*others[:4], first]:
        rig.arm.move_joints(pose.joints)
        assert SphereFinder(background, DIAMETER).find(rig.camera.capture()) is None
    rig.world.hand_over_sphere(0.05)
    assert SphereFinder(background, DIAMETER).find(rig.camera.capture()).radius == pytest.approx(
        0.025, abs=2e-4
    )


@pytest.fixture(scope="module")
def sightings():
    """Analytic ones, with `spoil` applied to the centres in the camera's frame."""
    tools = [pose.T_world_tool for pose in calibration_poses(DEFAULT_CELL, DIAMETER)]
    exact = apply(invert(DEFAULT_CELL.camera.T_world_camera), np.array(tools)[:, :3] @ (*OFFSET, 1))
    cap = unit(np.random.default_rng(0).normal(size=(100, 3)) * 0.4 - (0, 0, 1))

    def build(spoil=lambda centers: centers, radius=DIAMETER / 2):
        balls = [Ball(center, radius, center + radius * cap, np.zeros(3)) for center in spoil(exact)]
        return judge(tools[: len(balls)], balls, DIAMETER, len(tools))

    return build


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"spoil": lambda centers: centers * (1, -1, 1)}, "mirrored"),
        ({"spoil": lambda centers: centers[:, [1, 0, 2]]}, "mirrored"),
        ({"spoil": lambda centers: centers * 1.01}, "1.010 times"),
        ({"spoil": lambda centers: centers[:8]}, "seen in 8 of 24"),
        ({"spoil": lambda centers: centers + np.random.default_rng(0).normal(0, 0.001, (24, 3))}, "poor"),
        ({"spoil": lambda centers: np.random.default_rng(0).permutation(centers)}, "follow the arm"),
        ({"radius": 0.022}, "44.0 mm across"),
    ],
)
def test_bad_sightings_are_refused(sightings, fault, cause):
    with pytest.raises(DentpickError, match=cause):
        sightings(**fault)


def test_sightings_of_something_else_are_left_out(sightings):
    result = sightings(lambda centers: centers + 0.15 * (np.arange(24) % 8 == 0)[:, None])
    assert len(result.residuals_mm) == 21
    assert result.T_world_camera == pytest.approx(DEFAULT_CELL.camera.T_world_camera, abs=1e-5)


def test_the_cell_file_loads_a_calibration_and_then_needs_it_no_more(sightings, tmp_path):
    result, file = sightings(lambda centers: centers + 0.01), tmp_path / "camera.json"
    save_calibration(result, file)
    (tmp_path / "cell.toml").write_text('[camera]\ncalibration = "camera.json"')
    cell = load_cell(tmp_path / "cell.toml")
    file.write_text(file.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="format_version"):
        load_cell(tmp_path / "cell.toml")
    file.unlink()
    with pytest.raises(InputError, match="No such file"):
        load_cell(tmp_path / "cell.toml")
    assert Cell.model_validate_json(cell.model_dump_json()) == cell
    assert cell.replace(camera={"sensor": "ideal"}).camera.pose == result.pose
