import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import dentpick
from dentpick import InputError, Scan
from dentpick.cell.transforms import apply, invert, unit
from dentpick.objects.mesh import Mesh

SHAPES = ["cone", "cube", "cylinder", "prism"]
FRONT = (0.1, -1, 0.25)


def row_of(part, **defect):
    return [
        part(shape, x, 0.02, 0.1, **defect)
        for shape, x in zip(SHAPES, (-0.15, -0.05, 0.05, 0.15), strict=True)
    ]


@pytest.mark.parametrize("name", ["fine.pcd", "rough.pcd", "touching.pcd", "unordered_mm.ply"])
def test_scans_from_another_generator(outside_data, name):
    path = outside_data / "made" / name
    parts, truths = (
        dentpick.inspect(dentpick.read_scan(path)).parts,
        json.loads(path.with_suffix(".json").read_text()),
    )
    assert len(parts) == len(truths)
    for truth in truths:
        found = min(parts, key=lambda part: np.linalg.norm(part.center - truth["center"]))
        assert found.shape == truth["shape"]
        assert found.center == pytest.approx(truth["center"], abs=0.001)
        assert found.size == pytest.approx(truth["size"], abs=0.001)
        assert found.verdict == ("defective" if truth["defect"] else "clean")
        assert [defect.kind for defect in found.defects] == (
            [truth["defect"]["kind"]] if truth["defect"] else []
        )
        for defect in found.defects:
            assert defect.center == pytest.approx(truth["defect"]["center"], abs=0.003)


@settings(max_examples=20)
@example("cylinder", 2.0, 0.0, 0.0, 0.0)  # its top is much nearer than its centre
@example("cylinder", 2.0, 0.0, 12.0, 2.0)  # its side gives a few returns
@example("cylinder", 2.0, 0.0, 14.0, 0.0)  # and here many, which the sensor's warp leans
@given(
    st.sampled_from(SHAPES), st.floats(0.5, 2.0), st.floats(0, 3.2), st.floats(0, 55), st.floats(-180, 180)
)
def test_a_sound_part_of_any_size_is_measured_from_any_camera_pose(
    bench, part, shape, scale, yaw, tilt, azimuth
):
    workpiece = part(shape, 0.03, -0.02, yaw, scale=scale)
    setup = bench([workpiece], camera={"tilt_deg": tilt, "azimuth_deg": azimuth / 3})
    (found,) = dentpick.inspect(setup.camera.capture()).parts
    assert (found.shape, found.verdict) == (shape, "clean")
    assert found.size == pytest.approx(workpiece.solid.size, abs=0.002)
    assert apply(setup.stage.T_world_camera, found.center) == pytest.approx(
        workpiece.solid.center, abs=0.0015
    )
    surface, normals = workpiece.solid.surface(0.001)
    facing = (unit(setup.stage.T_world_camera[:3, 3] - surface) * normals).sum(axis=1)
    assert 0.6 * (facing > 0.3).mean() < found.seen < 1.1 * (facing > 0.1).mean()


@pytest.mark.parametrize(("kind", "length", "width", "depth"), [("dent", 11, 11, 3), ("scratch", 20, 2, 1)])
def test_defects_are_found_and_measured_on_every_shape(bench, part, kind, length, width, depth):
    workpieces = [
        replace(
            w, defects=part(w.shape, defect=kind, toward=FRONT if w.shape == "cone" else (0, 0, 1)).defects
        )
        for w in row_of(part)
    ]
    setup = bench(workpieces)
    for found, workpiece in zip(dentpick.inspect(setup.camera.capture()).parts, workpieces, strict=True):
        (defect,) = found.defects
        truth = apply(invert(setup.stage.T_world_camera) @ workpiece.solid.pose, workpiece.defects[0].center)
        assert (found.verdict, defect.kind) == ("defective", kind)
        assert defect.center == pytest.approx(truth, abs=0.002)
        assert defect.length * 1e3 == pytest.approx(length, rel=0.15)
        assert defect.width * 1e3 == pytest.approx(width, rel=0.25)
        assert defect.depth * 1e3 == pytest.approx(depth, abs=0.3)
        hot = found.points[found.defect_map >= 0.5]
        assert np.linalg.norm(hot - truth, axis=1).max() * 1e3 < length / 2 + 3


def test_the_cell_sets_the_depth_that_rejects(bench, part):
    setup = bench([part("cube", defect="scratch")])
    scan = setup.camera.capture()
    verdicts = [
        dentpick.inspect(scan, setup.cell.replace(inspection={"reject_scratch_depth": d})).parts[0].verdict
        for d in (0.0006, 0.0015)
    ]
    assert verdicts == ["defective", "clean"]


def test_detectable_depth_is_what_is_detected(bench, part):
    def look(seed, **scratch):
        scan = bench(
            [part("cube", yaw=0.3 * seed, **scratch)], seed, camera={"sensor": "structured"}
        ).camera.capture()
        return dentpick.inspect(Scan(scan.points)).parts[0]

    stated = look(0).detectable_depth
    found = [
        sum(
            look(seed, defect="scratch", profile="pointed", depth=share * stated).verdict == "defective"
            for seed in range(20)
        )
        for share in (0.5, 1.0)
    ]
    assert found[0] <= 5
    assert found[1] >= 15


def test_a_poor_sensor_gives_unsure_and_says_why(bench, part):
    parts = dentpick.inspect(bench(row_of(part), camera={"sensor": "consumer"}).camera.capture()).parts
    assert [found.verdict for found in parts] == ["unsure"] * 4
    assert all(found.detectable_depth > 0.001 and "noisy" in found.reason for found in parts)


@pytest.mark.parametrize("sensor", ["laser", "structured"])
def test_ink_and_false_returns_are_no_defects(bench, part, sensor):
    rng = np.random.default_rng(0)
    for seed in range(5):
        scan = bench(row_of(part), seed, camera={"sensor": sensor}).camera.capture()
        colors, points = scan.colors.reshape(480, 640, 3).copy(), scan.points.copy()
        colors[205:207] //= 3
        points[rng.integers(len(points), size=600)] *= 1.003
        parts = dentpick.inspect(replace(scan, points=points, colors=colors.reshape(-1, 3))).parts
        assert [found.defects for found in parts] == [()] * 4


def test_what_is_no_primitive_is_inspected_but_what_is_cut_off_is_never_passed(bench, part):
    import trimesh

    ball, setup = trimesh.creation.icosphere(4, 0.03), bench([part("cone"), part("cube", 0.275, 0.0, yaw=0)])
    vars(setup.world.workpieces[0])["mesh"] = Mesh(
        ball.vertices, ball.faces.astype(np.int32), np.zeros(len(ball.faces), np.uint8)
    )
    parts = dentpick.inspect(setup.camera.capture()).parts
    assert [(found.shape, found.verdict) for found in parts] == [("other", "clean"), ("other", "unsure")]


def test_bins_and_the_arm_are_no_parts_in_a_calibrated_cell(bench, part):
    setup = bench([part("cube")], camera={"fov_deg": 75})
    scan = setup.camera.capture()
    assert [found.shape for found in dentpick.inspect(scan, setup.cell).parts] == ["cube"]


def test_one_scan_gives_one_answer_whatever_the_threads_and_nearly_so_whatever_the_order(bench, part):
    points = bench(row_of(part, defect="dent", toward=FRONT)).camera.capture().points
    with threadpool_limits(1):
        first = dentpick.inspect(Scan(points))
    assert all(dentpick.inspect(Scan(points)).to_dict() == first.to_dict() for _ in range(20))
    order = np.random.default_rng(0).permutation(len(points))
    shuffled = dentpick.inspect(Scan(points[order]))
    assert [(p.shape, p.verdict) for p in shuffled.parts] == [(shape, "defective") for shape in SHAPES]
    assert (shuffled.labels == first.labels[order]).mean() > 0.999


def test_an_empty_table_has_no_parts_and_noise_has_no_table(bench):
    assert dentpick.inspect(bench([]).camera.capture()).parts == []
    for points in (
        np.random.default_rng(0).uniform(0, 1, (5000, 3)),
        np.full((50, 3), np.nan),
        np.empty((0, 3)),
    ):
        with pytest.raises(InputError, match="no table"):
            dentpick.inspect(Scan(points))


def test_a_scan_too_sparse_for_a_scratch_passes_nothing(bench, part):
    scan = bench([part("cube")], camera={"width": 280, "height": 210}).camera.capture()
    (found,) = dentpick.inspect(scan).parts
    assert (found.verdict, found.to_dict()["detectable_depth"]) == ("unsure", None)
    lenient = dentpick.Cell().replace(inspection={"max_spacing": 0.003})
    assert dentpick.inspect(scan, lenient).parts[0].verdict == "clean"
