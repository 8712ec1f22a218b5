import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dentpick
from dentpick.cell.transforms import apply, invert
from dentpick.cli.main import run
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import View

OPPOSITE = [{"azimuth_deg": 180, "tilt_deg": 40, "mount_height": 0.55}]


@pytest.fixture(scope="module")
def two_cameras(bench, part):
    parts = [part("cube", -0.08, yaw=0, defect="scratch", toward=(0, 1, 0)), part("cylinder", 0.08)]
    # The arm's home is in the second camera's way, unless the arm stands to one side.
    setup = bench(parts, extra_cameras=OPPOSITE, arm={"base": (0.7, 0.0, 0.0), "base_yaw_deg": 180})
    return setup, [camera.capture() for camera in setup.cameras]


def test_a_second_camera_shows_what_the_first_cannot(two_cameras):
    setup, scans = two_cameras
    alone, fused = dentpick.inspect(scans[0], setup.cell).parts, dentpick.fuse(scans, setup.cell).parts
    assert [part.verdict for part in alone + fused] == ["clean", "clean", "defective", "clean"]
    workpiece = setup.world.workpieces[0]
    true = apply(invert(scans[0].T_world_scan) @ workpiece.solid.pose, workpiece.defects[0].center)
    assert np.linalg.norm(fused[0].defects[0].center - true) < 0.002
    assert fused[1].seen > dentpick.fuse(scans[:1], setup.cell).parts[1].seen + 0.15


def test_a_defect_that_both_cameras_see_is_one_defect(bench, part):
    setup = bench([part("cube", defect="dent")], extra_cameras=[{"azimuth_deg": 70}])
    (fused,) = dentpick.fuse([camera.capture() for camera in setup.cameras], setup.cell).parts
    assert [defect.kind for defect in fused.defects] == ["dent"]


def test_files_fuse_by_the_poses_in_the_cell_file(two_cameras, tmp_path, capsys):
    _, scans = two_cameras
    files = [str(tmp_path / f"{number}.npy") for number in range(2)]
    for file, scan in zip(files, scans, strict=True):
        np.save(file, scan.points.reshape(*scan.grid, 3))
    first, second = (scan.T_world_scan.tolist() for scan in scans)
    (tmp_path / "cell.toml").write_text(f"[camera]\npose = {first}\n[[extra_cameras]]\npose = {second}")
    assert run(["inspect", "--fuse", "--json", "--cell", str(tmp_path / "cell.toml"), *files]) == 0
    assert [part["verdict"] for part in json.loads(capsys.readouterr().out)["parts"]] == [
        "defective",
        "clean",
    ]
    assert run(["inspect", "--fuse", *files]) == 2
    assert "pose" in capsys.readouterr().err


@pytest.fixture(scope="module")
def survey(bench, part):
    setup = bench([part("cube")])
    scan = setup.camera.capture()
    (found,) = dentpick.inspect(scan, setup.cell).parts
    return Survey(View.of(found.moved(scan.T_world_scan), scan, scan.T_world_scan), setup.cell)


@given(st.floats(0, 1, exclude_max=True), st.sampled_from([0.001, 0.004]))
def test_no_part_passes_with_an_unseen_patch_that_could_hold_a_dent(survey, where, radius):
    center = survey.spots[int(where * len(survey.spots))]
    survey.is_seen = np.linalg.norm(survey.spots - center, axis=1) > radius
    assert survey.seen > 0.99
    if radius > 0.002:
        assert "unseen patch" in survey.shortfall()
    elif np.abs(center).min() > 0 and np.sort(np.abs(center))[1] < 0.02:  # away from the edges
        assert not survey.shortfall()


@pytest.mark.parametrize(("toward", "is_passed"), [((0, 0, 1), True), ((0, -1, 0), False)])
def test_a_scratch_too_shallow_to_reject_is_passed_only_by_a_square_view(bench, part, toward, is_passed):
    cube = part("cube", yaw=0, defect="scratch", toward=toward, depth=0.0005)
    limits = {"reject_scratch_depth": 0.0007, "reject_dent_depth": 0.0007}
    setup = bench([cube], inspection=limits, camera={"tilt_deg": 35, "mount_height": 0.55})
    scan = setup.camera.capture()
    (found,) = dentpick.inspect(scan, setup.cell).parts
    assert (found.verdict, bool(found.blemishes)) == ("clean", True)
    survey = Survey(View.of(found.moved(scan.T_world_scan), scan, scan.T_world_scan), setup.cell)
    spots = apply(survey.part.solid.pose, survey.spots)
    gaps = np.linalg.norm(spots - apply(cube.solid.pose, cube.defects[0].center), axis=1)
    assert survey.is_seen[gaps < 0.002].any() == is_passed
    assert survey.is_seen[(gaps > 0.016) & (gaps < 0.02)].mean() > 0.9


def test_one_scan_says_how_much_it_saw(bench, part):
    scan = replace(bench([part("cube")]).camera.capture(), T_world_scan=None)
    plan = dentpick.plan(scan, "pick the clean cube")
    assert f"shows {plan.target.seen:.0%} of the part" in plan.message
    assert f"at most {plan.target.seen:.0%}" in dentpick.plan(scan, "pick the dented cube").message
