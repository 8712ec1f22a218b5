import math
from dataclasses import replace

import numpy as np
import pytest

from dentpick.cell.config import load_cell
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import X, Y, Z, rigid, rotation
from dentpick.real.bump import camera_shift
from dentpick.real.calibration import calibration_poses
from dentpick.real.commissioning.camera import check_camera
from dentpick.real.commissioning.noise import measure_sensor
from dentpick.sim.sensor import PRESETS

VIZUM = {"sensor": "vizum", "mount_height": 0.55}
BLOCK = {"center": (0.2, 0.17, 0.02), "size": (0.06, 0.04, 0.04)}


@pytest.fixture(scope="module", params=[{}, VIZUM], ids=["laser", "vizum"])
def busy_view(request, bench, part):
    """The arm holds something before the camera, and a part stands against the block."""
    parts = [part("cube", 0.15, 0.124, yaw=0), part("cone", -0.1), part("prism", 0.05, -0.08)]
    rig = bench(parts, camera=request.param, fixtures=[BLOCK])
    rig.world.hand_over_sphere(0.05)
    rig.gripper.close(12)
    poses = calibration_poses(rig.cell, 0.05)
    rig.arm.move_joints(min(poses, key=lambda pose: pose.T_world_tool[0, 3]).joints)
    return rig.cell, rig.camera.capture()


def test_an_unmoved_camera_raises_no_alarm(busy_view):
    cell, scan = busy_view
    assert camera_shift(replace(scan, T_world_scan=np.eye(4)), cell) == ""


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("axis", [X, Y, Z], ids="xyz")
def test_a_bump_is_caught(busy_view, axis, sign):
    cell, scan = busy_view
    pose = cell.camera.T_world_camera
    for stale in (
        rigid(position=sign * 0.005 * axis) @ pose,
        pose @ rigid(rotation(axis, sign * math.radians(0.5))),
    ):
        assert "calibrate" in camera_shift(scan, cell.replace(camera={"pose": stale.tolist()}))


def test_a_large_bump_and_an_empty_scan_are_caught(busy_view):
    cell, scan = busy_view
    assert "no table" in camera_shift(scan, cell.replace(camera={"mount_height": 1.2}))
    assert "empty" in camera_shift(Scan(np.empty((0, 3))), cell)


@pytest.mark.parametrize(
    ("true", "believed", "troubles"),
    [
        ({}, {}, {}),
        ({"fixtures": []}, {}, {"fixtures": "warning"}),
        ({"fixtures": []}, {"fixtures": [BLOCK]}, {"fixtures": "failed"}),
        ({}, {"camera": {"pose": None, "mount_height": 0.804}}, {"table": "failed", "calibration": "failed"}),
        ({"camera": {"sensor": "vizum"}}, {}, {"point spacing": "warning"}),
        ({"camera": {"sensor": "consumer"}}, {}, {"noise": "warning"}),
    ],
)
def test_doctor_names_what_is_wrong(bench, part, true, believed, troubles):
    rig = bench([part("cube")], **{"fixtures": [BLOCK]} | true)
    cell = rig.cell.replace(camera={"pose": rig.cell.camera.T_world_camera.tolist()}).replace(**believed)
    findings = check_camera([rig.camera.capture()], cell)
    assert {each.name: each.status for each in findings if each.status != "ok"} == {
        "calibration": "warning"
    } | troubles


def test_doctor_names_the_units(bench):
    rig = bench([])
    (finding,) = check_camera([Scan(rig.camera.capture().points * 1000)], rig.cell)
    assert finding.status == "failed"
    assert "millimetres" in finding.detail


@pytest.mark.parametrize("sensor", ["laser", "structured", "consumer", "vizum"])
def test_a_measured_preset_has_the_figures_of_the_original(bench, part, tmp_path, sensor):
    preset, camera = PRESETS[sensor], bench([part("cube")], camera={"sensor": sensor}).camera
    measured = measure_sensor([camera.capture() for _ in range(2)])
    assert measured.noise == pytest.approx(preset.noise, rel=0.05)
    assert measured.step == pytest.approx(preset.step, rel=0.05)
    assert 0.5 * preset.warp < measured.warp <= preset.warp
    assert measured.dropout == (None if sensor == "vizum" else pytest.approx(preset.dropout, rel=0.15))
    (tmp_path / "cell.toml").write_text(f'[camera]\nsensor = "ideal"\n{measured.as_toml()}')
    copy = bench([], camera=load_cell(tmp_path / "cell.toml").camera.model_dump()).camera
    assert measure_sensor([copy.capture()]).noise == pytest.approx(preset.noise, rel=0.05)
