import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from manifold3d import Manifold
from pypcd4 import PointCloud

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.objects.mesh import Mesh
from dentpick.sim.sensor import PRESETS, Sensor
from dentpick.sim.stage import Prop

ON_ITS_SIDE = {"cone": math.pi / 2 + math.atan(0.5), "cylinder": math.pi / 2, "prism": math.pi / 2}


def parts_in(setup):
    scan = setup.camera.capture()
    return [part.moved(scan.T_world_scan) for part in dentpick.inspect(scan).parts]


def assert_measured(found, workpieces, within=0.002):
    assert len(found) == len(workpieces)
    for workpiece in workpieces:
        part = min(found, key=lambda part: np.linalg.norm(part.center - workpiece.solid.center))
        assert (part.shape, part.verdict) == (workpiece.shape, "defective" if workpiece.defects else "clean")
        assert part.center == pytest.approx(workpiece.solid.center, abs=within)
        assert np.sort(part.size) == pytest.approx(np.sort(workpiece.solid.size), abs=1.5 * within)


@settings(max_examples=24)
@example("cone", 3.5625, 1.0)  # its base is nearly edge on
@given(st.sampled_from(list(ON_ITS_SIDE)), st.floats(0, math.tau), st.floats(0.8, 1.3))
def test_a_part_on_its_side_is_measured(bench, part, tipped, shape, heading, scale):
    workpiece = tipped(part(shape, 0.02, 0.01, heading, scale=scale), ON_ITS_SIDE[shape], heading)
    assert_measured(parts_in(bench([workpiece])), [workpiece])


@settings(max_examples=12)
@given(st.sampled_from(["prism", "cylinder"]), st.floats(0.2, 1.3), st.floats(0, math.tau))
def test_a_part_at_any_angle_is_measured(bench, part, tipped, shape, angle, heading):
    workpiece, setup = tipped(part(shape), angle, heading), bench([])
    frame = setup.stage.render([Prop(workpiece.mesh, workpiece.solid.pose, workpiece.color, 1)])
    scan = Sensor(PRESETS["laser"], np.random.default_rng(0)).scan(frame)
    found = [part.moved(setup.stage.T_world_camera) for part in dentpick.inspect(scan).parts]
    assert_measured(found, [workpiece])


def test_touching_and_stacked_parts_each_keep_their_own_verdict(bench, part, tipped):
    workpieces = [
        part("cube", 0, 0, 0, defect="dent", toward=(0, -1, 0)),
        tipped(part("cylinder", 0.002, 0.004, scale=0.8), 0, height=0.05),
        part("prism", 0.055, -0.01, 0, defect="scratch"),
        part("cone", -0.055, 0),
    ]
    assert_measured(parts_in(bench(workpieces)), workpieces)


@pytest.mark.parametrize(("shape", "axis"), [("cube", 0), ("prism", 1), ("cylinder", 2)])
def test_like_parts_pushed_flush_are_told_by_their_seam(bench, part, shape, axis):
    first = part(shape)
    step = rigid(position=np.eye(3)[axis] * first.solid.size)
    workpieces = [first, replace(first, solid=first.solid.at(first.solid.pose @ step))]
    assert_measured(parts_in(bench(workpieces)), workpieces)


def test_a_scratch_across_a_part_is_no_seam(bench, part):
    workpiece = part("prism", defect="scratch", length=0.03)
    assert_measured(parts_in(bench([workpiece])), [workpiece])


def test_a_size_that_is_out_of_sight_is_known_to_be_a_guess(bench, part, tipped):
    workpieces = [
        part("prism", 0, 0, math.pi / 2),
        tipped(part("cube", 0, 0.008, 0, scale=1.2), 0, height=0.03),
    ]
    hidden = {part.shape: part.is_partly_hidden for part in parts_in(bench(workpieces))}
    assert hidden == {"prism": True, "cube": False}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (Manifold.cube((90, 60, 12)) + Manifold.cube((20, 60, 30)), "clean"),
        (Manifold.cylinder(8, 45, 45, 96) + Manifold.cylinder(30, 20, 20, 96), "clean"),
        (Manifold.cube((60, 50, 30)) - Manifold.cylinder(40, 6, 6, 48).translate((30, 25, -1)), "unsure"),
        (
            Manifold.batch_hull(
                [Manifold.cube((80, 60, 14)), Manifold.cube((80, 1, 19)).translate((0, 30, 0))]
            ),
            "clean",
        ),
    ],
    ids=["an angle", "a flange", "a drilled block", "a low gable"],
)
def test_one_piece_made_of_primitives_is_one_part_and_not_damaged(bench, body, verdict):
    frame = bench([]).stage.render(
        [Prop(Mesh.of(body.scale([1e-3] * 3)), rigid(rotation(Z, 0.5)), (190,) * 3, 1)]
    )
    (found,) = dentpick.inspect(Sensor(PRESETS["laser"], np.random.default_rng(0)).scan(frame)).parts
    assert found.verdict == verdict


@pytest.mark.parametrize("name", ["learn33", "test12", "test17", "test43"])
def test_kinect_scenes_are_separated_as_their_authors_labelled_them(outside_data, name):
    path = outside_data / "mosd" / f"{name}.pcd"
    inspection = dentpick.inspect(dentpick.read_scan(path))
    truth = PointCloud.from_path(path).pc_data["label"] // 10
    assert len(inspection.parts) == len(np.unique(truth[truth > 0]))
    for part in inspection.parts:
        own, nearest = inspection.labels == part.id, truth == np.bincount(truth[part.indices]).argmax()
        assert (own & nearest).sum() > 0.5 * (own | nearest).sum()


@pytest.mark.parametrize("yaw", [-0.25, 0.6])
def test_flush_cubes_of_nearly_one_size_are_told_apart_by_their_step(bench, part, yaw):
    x, y = 0.0285 * math.cos(yaw), 0.0285 * math.sin(yaw)
    workpieces = [part("cube", -x, -y, yaw, scale=1.128), part("cube", x, y, yaw, scale=1.15)]
    assert_measured(parts_in(bench(workpieces)), workpieces)


@pytest.mark.parametrize(
    ("scenario", "seed", "index"),
    [
        ("clutter", 20270202, 148),
        ("clutter", 20270202, 430),
        ("clutter", 20270202, 489),
        ("twins", 20270201, 186),
    ],
    ids=["through a box", "behind a ledge", "behind a proud face", "a cone's rounded rim"],
)
def test_the_highest_part_ends_where_it_does_and_has_only_its_own_defects(scenario, seed, index):
    episode = Episode(Simulator(DEFAULT_CELL, scenario), seed, index)
    workpieces = episode.scene.workpieces
    top = max(workpieces, key=lambda each: (round(each.solid.center[2], 2), each.solid.center[0]))
    found = min(parts_in(episode), key=lambda part: np.linalg.norm(part.center - top.solid.center))
    assert found.center == pytest.approx(top.solid.center, abs=0.003)
    assert [each.kind for each in found.defects] == [each.kind for each in top.defects]


def test_flush_prisms_that_differ_by_a_third_of_a_millimetre_are_two():
    episode = Episode(Simulator(DEFAULT_CELL, "clutter"), 20270503, 400)
    found = parts_in(episode)
    for prism in episode.scene.workpieces[:2]:
        assert min(np.linalg.norm(part.center - prism.solid.center) for part in found) < 0.003


@pytest.mark.parametrize(
    ("seed", "index"),
    [(20270504, 347), (11, 593), (20270504, 411)],
    ids=["on a thinner cylinder", "on a box", "flying pixels along a lying cone"],
)
def test_no_sound_part_in_a_heap_is_rejected(seed, index):
    episode = Episode(Simulator(DEFAULT_CELL, "clutter"), seed, index)
    for part in parts_in(episode):
        owners = [episode.part_at(point) for point in part.points[::50]]
        if not episode.scene.workpieces[np.bincount(owners).argmax()].defects:
            assert part.verdict != "defective"


def test_a_cube_half_under_a_lying_cylinder_is_no_thin_prism():
    episode = Episode(Simulator(DEFAULT_CELL, "clutter"), 20270505, 744)
    cube = episode.scene.workpieces[0]
    found = min(parts_in(episode), key=lambda part: np.linalg.norm(part.center - cube.solid.center))
    assert (found.shape, found.is_partly_hidden) == ("cube", True)
