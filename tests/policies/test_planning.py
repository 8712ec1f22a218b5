from dataclasses import replace

import numpy as np
import pytest

import dentpick
from dentpick import InputError
from dentpick.cell.transforms import X, apply, rigid, rotation


@pytest.fixture(scope="module")
def scan(bench, part):
    return bench(
        [
            part("cylinder", -0.17, 0.08),
            part("cylinder", -0.08, -0.08, defect="dent"),
            part("cube", 0.0, 0.04, defect="scratch"),
            part("cylinder", 0.09, 0.12, defect="scratch"),
            part("cone", 0.17, -0.03),
        ]
    ).camera.capture()


@pytest.mark.parametrize(
    ("words", "id"),
    [
        ("cylinder on the left", 1),
        ("defective cylinder on the left", 2),
        ("defective cylinder on the right", 4),
        ("scratched cylinder", 4),
        ("good cylinder", 1),
        ("part at the front", 2),
        ("part at the back", 4),
        ("part in the middle", 3),
        ("cone on the right", 5),
        ("cone on the left", None),
        ("cone in the center", None),
        ("dented cube", None),
        ("clean cube", None),
        ("prism", None),
    ],
)
def test_every_attribute_is_a_hard_filter(scan, words, id):
    plan = dentpick.plan(scan, f"put the {words} in the bin")
    assert (plan.status, plan.target and plan.target.id) == ("ok" if id else "no_match", id)


def test_another_viewpoint_turns_left_and_right(scan):
    behind = dentpick.Cell().replace(camera={"viewpoint": (0, 1.0, 0.6)})
    assert dentpick.plan(scan, "pick the part on the left", behind).target.shape == "cone"


def test_equation_7_is_the_product_of_its_terms(scan):
    choices = dentpick.plan(scan, "pick a defective part").choices
    assert {choice.part.id for choice in choices} == {2, 3, 4}
    for s in (choice.scores for choice in choices):
        assert s["total"] == pytest.approx(
            (s["shape"] * s["location"]) ** 1.5
            * (s["defect"] * s["geometry"]) ** 2
            * s["reach"]
            * s["safety"]
        )


def test_a_tie_or_a_doubt_moves_nothing(bench, part):
    level = bench([part("cube", -0.08, 0), part("cube", 0.08, 0)]).camera.capture()
    assert "level" in dentpick.plan(level, "pick the cube at the front").message
    noisy = bench([part("cube")], camera={"sensor": "consumer"}).camera.capture()
    assert dentpick.plan(noisy, "pick the good cube").status == "no_match"
    assert dentpick.plan(noisy, "pick the cube").status == "ok"


def test_a_grasp_is_a_rigid_pose_across_the_part(scan):
    plan = dentpick.plan(scan, "pick the cube")
    R = plan.grasp.pose[:3, :3]
    assert pytest.approx(np.eye(3), abs=1e-6) == R @ R.T
    assert np.linalg.det(R) == pytest.approx(1)
    pads = apply(plan.grasp.pose, np.array([[0.5, 0, 0], [-0.5, 0, 0]]) * plan.grasp.width)
    assert plan.target.solid.distance(pads) == pytest.approx([0, 0], abs=1e-4)


def test_the_pads_keep_off_a_defect_unless_nothing_else_fits(bench, part):
    dented = part("cube", yaw=0.0, defect="dent", toward=(0, -1, 0), length=0.015, width=0.015)
    grasps = dentpick.plan(bench([dented]).camera.capture(), "pick the cube").choices[0].grasps
    near = [grasp.defect_gap < 0.002 for grasp in grasps]
    assert near == sorted(near)
    assert abs(grasps[0].pose[0, 0]) > 0.99
    assert min(grasp.scores["defect_free"] for grasp in grasps) < 0.7 < grasps[0].scores["defect_free"]
    short = part("prism", yaw=0.0, defect="scratch", toward=(0, -1, 0), length=0.05, scale=0.9)
    wide_pads = bench([short], gripper={"stroke": 0.05, "pad_width": 0.05})
    assert (
        dentpick.plan(wide_pads.camera.capture(), "pick the prism", wide_pads.cell).grasp.defect_gap < 0.002
    )


@pytest.mark.parametrize("settings", [{"gripper": {"stroke": 0.04}}, {"arm": {"base": (0, 1.3, 0)}}])
def test_too_wide_or_too_far_is_no_grasp(scan, settings):
    assert dentpick.plan(scan, "pick the cube", dentpick.Cell().replace(**settings)).status == "no_grasp"


def test_with_no_calibration_reach_is_reported_unchecked(scan):
    plan = dentpick.plan(replace(scan, T_world_scan=None), "pick the cube")
    assert (plan.status, plan.to_dict()["reach_checked"]) == ("ok", False)
    assert dentpick.plan(scan, "pick the cube").to_dict()["reach_checked"]


def test_a_calibration_that_misplaces_the_table_is_refused(scan):
    with pytest.raises(InputError, match="camera has moved"):
        dentpick.plan(
            replace(scan, T_world_scan=scan.T_world_scan @ rigid(rotation(X, 0.1))), "pick the cube"
        )
