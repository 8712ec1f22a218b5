"""Defects on faces that are too steep to measure. The cube's -x side is also in the projector's shadow."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import apply, unit
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import part_records

SHADED, LIT, FRONT = (-1, 0, 0), (1, 0, 0), (0, -1, 0)


def only_part(scan):
    (found,) = dentpick.inspect(scan).parts
    return found


@pytest.mark.parametrize("yaw", [0.14, 0.2])
def test_a_dent_that_shows_only_in_colour_leaves_a_part_unsure(bench, part, yaw):
    dented = part("cube", yaw=yaw, defect="dent", toward=SHADED, profile="flat")
    found = only_part(bench([dented]).camera.capture())
    assert (found.verdict, found.reason) == ("unsure", "a mark lies where the sensor measures no depth")
    assert only_part(bench([replace(dented, defects=())]).camera.capture()).verdict == "clean"


def test_such_a_dent_shows_beside_the_brighter_top_too(bench, part):
    sizes = {"length": 0.014, "width": 0.014, "depth": 0.002}
    dented = part("cube", yaw=0.18, defect="dent", toward=(-1, 0, 0.7), profile="soft", **sizes)
    assert only_part(bench([dented]).camera.capture()).verdict == "unsure"


def test_no_part_is_chosen_past_one_with_such_a_mark(bench, part):
    marked = part("cube", 0, 0.08, 0.2, defect="dent", toward=SHADED, profile="flat")
    scan = bench([marked, part("cube", 0.12, defect="dent")]).camera.capture()
    assert dentpick.plan(scan, "pick the damaged cube at the back").status == "no_match"
    assert dentpick.plan(scan, "pick the damaged cube at the front").target.id == 2


@pytest.mark.parametrize("yaw", [-0.16, -0.18])
def test_a_rim_low_on_a_blind_face_is_no_fringe_of_the_table(bench, part, yaw):
    sizes = {"length": 0.009, "width": 0.009, "rim_height": 0.0004}
    dented = part("prism", yaw=yaw, defect="dent", toward=(1, 0, -0.2), **sizes)
    assert only_part(bench([dented]).camera.capture()).verdict == "defective"


@pytest.mark.parametrize("yaw", [1.0, 1.1])
def test_a_fine_scratch_on_a_slanted_face_is_not_passed(bench, part, yaw):
    fine = {"width": 0.001, "depth": 0.0007, "profile": "pointed"}
    scratched = part("cube", yaw=yaw, defect="scratch", toward=FRONT, **fine)
    assert only_part(bench([scratched]).camera.capture()).verdict != "clean"


def test_ink_on_a_slanted_face_is_passed(bench, part):
    scan = bench([part("cube", yaw=0.8)]).camera.capture()
    x, _, z = apply(scan.T_world_scan, scan.points).T
    colors = scan.colors.copy()
    colors[(np.abs(z - 0.025) < 0.001) & (np.abs(x - 0.017) < 0.008)] //= 3
    assert only_part(replace(scan, colors=colors)).verdict == "clean"


@pytest.mark.parametrize("fault", ["blurred", "misaligned", "black where there is no return"])
def test_a_real_cameras_colour_casts_no_doubt_on_sound_parts(bench, part, fault):
    shapes = zip(("cube", "cylinder", "prism", "cone"), (-0.15, -0.05, 0.05, 0.15), strict=True)
    row = [part(shape, x, yaw=0.1) for shape, x in shapes]
    for seed in range(3):
        scan = bench(row, seed).camera.capture()
        blurred = gaussian_filter(scan.colors.reshape(*scan.grid, 3), (0.7, 0.7, 0))
        colors = {
            "blurred": blurred,
            "misaligned": np.roll(blurred, seed + 1, axis=1),
            "black where there is no return": scan.colors * np.isfinite(scan.points[:, 2:]),
        }[fault]
        parts = dentpick.inspect(replace(scan, colors=colors.reshape(-1, 3))).parts
        assert [found.verdict for found in parts] == ["clean"] * 4


def test_three_flying_pixels_on_a_blind_face_are_no_dent(bench, part):
    setup = bench([part("cube", yaw=-0.16)])
    scan, frame = setup.camera.capture(), setup.stage.render(setup.world.props())
    exact = frame.intrinsics.back_project(frame.depth)
    middle = apply(setup.world.workpieces[0].solid.pose, np.array([0.025, 0, 0]))
    strays = np.nanargmin(np.linalg.norm(apply(scan.T_world_scan, exact) - middle, axis=1))
    strays += scan.grid[1] * np.arange(3)
    points = scan.points.copy()
    points[strays] = exact[strays] + 0.005 * unit(exact[strays])
    assert only_part(replace(scan, points=points)).defects == ()


def test_one_deep_point_beside_a_shadow_is_a_brim_but_not_in_the_open(bench, part):
    scan = bench([part("cube", yaw=0)]).camera.capture()
    top = np.nanargmin(np.linalg.norm(apply(scan.T_world_scan, scan.points) - (0, 0, 0.05), axis=1))
    points = scan.points.copy()
    points[top] += 0.001 * unit(points[top])
    assert only_part(replace(scan, points=points)).verdict == "clean"
    points[top + np.add.outer(scan.grid[1] * np.arange(-5, 6), np.arange(1, 8))] = np.nan
    assert "brim of a hollow" in only_part(replace(scan, points=points)).reason


@pytest.mark.parametrize(
    ("seed", "index"),
    [(20270503, 549), (11, 3468), (11, 2611), (11, 2006), (20270503, 734), (11, 5007)],
    ids=[
        "a dent at a cone's foot",
        "a scratch between two rows of points",
        "a scratch measured just under the limit",
        "one bright pixel on a blind face",
        "noise in the shape of a scratch",
        "a scratch that shows as a small hollow",
    ],
)
def test_slight_signs_pass_no_defect_and_invent_none(seed, index):
    episode = Episode(Simulator(DEFAULT_CELL), seed, index)
    scan = episode.camera.capture()
    found = [part.moved(scan.T_world_scan) for part in dentpick.inspect(scan).parts]
    for record in part_records(episode, found):
        assert (record["verdict"] == "clean") == (record["defect"] is None)
        assert set(record["found"]) <= {record["defect"], "other"}
