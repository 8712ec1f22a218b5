import math

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from manifold3d import Manifold

import dentpick
from dentpick import InputError, Scan
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import Z, apply, rigid, rotation, unit
from dentpick.objects.mesh import Mesh
from dentpick.sim.camera import camera_stage
from dentpick.sim.sensor import PRESETS, Sensor
from dentpick.sim.stage import Prop

ONE_SURFACE = DEFAULT_CELL.replace(inspection={"table": False})


def waves(x, y):
    return 6 * np.sin(x / 25 + 1) * np.cos(y / 20)


def dome(x, y, cx, cy, radius):
    return np.maximum(1 - ((x - cx) ** 2 + (y - cy) ** 2) / radius**2, 0)


def sheet(height, seed=0, noise=0.1, count=110, scattered=False):
    """A 100 mm square, 0.4 m from the sensor, and its x and y. `height` is towards the sensor; all in mm."""
    rng = np.random.default_rng(seed)
    shares = rng.random((2, count**2)) if scattered else np.indices((count, count)).reshape(2, -1) / count
    x, y = shares * 100 - 50
    return np.column_stack([x, y, 400 - height(x, y) + rng.normal(0, noise, len(x))]) / 1e3, x, y


def on_the_table(body, seed, sensor="laser"):
    rng = np.random.default_rng(seed)
    pose = rigid(rotation(Z, rng.uniform(0, math.tau)))
    frame = camera_stage(DEFAULT_CELL).render(
        [Prop(Mesh.of(body.scale([1e-3] * 3)), pose, (190, 190, 190), 1)]
    )
    return dentpick.inspect(Sensor(PRESETS[sensor], rng).scan(frame)).parts


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([0.4, 1, 30]), st.booleans(), st.floats(0, 3))
def test_pits_and_bumps_are_found_at_any_scale_and_in_any_frame(seed, scale, scattered, turn):
    def damage(x, y):
        return 2 * dome(x, y, 20, -15, 5) - 3 * dome(x, y, -18, 12, 6)

    points, x, y = sheet(lambda x, y: waves(x, y) + damage(x, y), seed, scattered=scattered)
    T = rigid(rotation(unit(np.array([1.0, 2, 3])), turn))
    inspection = dentpick.inspect(Scan(apply(T, points * scale)))
    (part,) = inspection.parts
    assert (part.shape, part.verdict, inspection.has_table) == ("other", "defective", False)
    assert f1(inspection.defect_map >= 0.5, damage(x, y) != 0) > 0.9
    pit, bump = part.defects
    assert (pit.kind, pit.raised, bump.raised) == ("dent", False, True)
    assert np.array([pit.depth, bump.depth]) / scale == pytest.approx([0.003, 0.002], abs=0.0003)
    truth = apply(T, np.array([-18, 12, 400 - waves(-18, 12)]) / 1e3)
    assert pit.center / scale == pytest.approx(truth, abs=0.001)


@pytest.mark.parametrize(
    "feature",
    [
        lambda x, y: 0 * x,
        lambda x, y: -0.6 * np.abs(x + 0.3 * y),
        lambda x, y: 0.12 * np.abs(x + 0.3 * y),
        lambda x, y: 1.0 * (x > 0.2 * y),
        lambda x, y: 8.0 * (x > 0.2 * y),
        lambda x, y: 6 * np.exp(-(x * x + y * y) / 600),
        lambda x, y: -2.0 * (np.hypot(x, y) < 8),
    ],
    ids=["plain", "crease", "gentle crease", "low step", "high step", "hill", "pocket"],
)
def test_designed_features_are_no_defects(feature):
    for seed in range(3):
        points, *_ = sheet(lambda x, y: waves(x, y) / 2 + feature(x, y), seed, scattered=seed == 2)
        (part,) = dentpick.inspect(Scan(points), ONE_SURFACE).parts
        assert part.defects == ()
        assert part.seen > 0.2


def test_a_steep_pit_in_a_large_surface_is_not_taken_for_a_drilled_hole():
    points, *_ = sheet(lambda x, y: waves(x, y) - 7 * np.maximum(1 - np.hypot(x, y) / 6, 0))
    assert [part.verdict for part in dentpick.inspect(Scan(points * 30)).parts] == ["defective"]


def test_a_pocket_is_not_passed_either():
    points, *_ = sheet(lambda x, y: waves(x, y) - 2.0 * (np.hypot(x, y) < 8))
    (part,) = dentpick.inspect(Scan(points)).parts
    assert part.verdict == "unsure"
    assert "reference" in part.reason


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("dent", lambda x, y: dome(x, y, 22, 0, 9) ** 2),
        ("scratch", lambda x, y: 0.8 * np.maximum(1 - np.abs(x - 22 - 0.3 * y) / 1.2, 0) * (np.abs(y) < 10)),
    ],
)
def test_shallow_damage_is_found_beside_a_crease(kind, damage):
    points, *_ = sheet(lambda x, y: waves(x, y) / 2 - 0.5 * np.abs(x) - damage(x, y))
    (part,) = dentpick.inspect(Scan(points)).parts
    assert [defect.kind for defect in part.defects] == [kind]


def groove(x, y, wander):
    """Right across the sheet; if it wanders, its depth varies too."""
    course = x - 0.3 * y - wander * (3 * np.sin(y / 7) + 1.2 * np.sin(y / 2.3))
    return (2 + 0.7 * wander * np.sin(y / 3.1)) * np.maximum(1 - np.abs(course) / 1.8, 0)


@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("fold", [0, 0.3], ids=["flat", "creased"])
def test_a_crack_across_the_surface_is_found_and_a_straight_groove_is_not(fold, scattered):
    shape = {"count": 150, "scattered": scattered}
    points, x, y = sheet(lambda x, y: -fold * np.abs(y) - groove(x, y, 1), **shape)
    inspection = dentpick.inspect(Scan(points), ONE_SURFACE if fold else DEFAULT_CELL)
    crack, marked = inspection.parts[0].defects[0], inspection.defect_map >= 0.5
    assert (crack.kind, crack.length) == ("scratch", pytest.approx(0.104, rel=0.15))
    assert marked[groove(x, y, 1) > 0].mean() > 0.7
    assert marked.mean() < 0.15
    straight = sheet(lambda x, y: -fold * np.abs(y) - groove(x, y, 0), **shape)[0]
    assert dentpick.inspect(Scan(straight), ONE_SURFACE).parts[0].defects == ()


def test_a_crack_that_is_only_drawn_on_is_no_defect():
    points, x, y = sheet(waves)
    colors = np.where(groove(x, y, 1)[:, None] > 0, 40, (180, 180, 180)).astype(np.uint8)
    assert [part.verdict for part in dentpick.inspect(Scan(points, colors=colors)).parts] == ["clean"]


def test_a_flat_surface_is_an_empty_table_unless_it_is_damaged_or_said_to_be_a_part():
    sound = Scan(sheet(lambda x, y: 0 * x)[0])
    assert dentpick.inspect(sound).parts == []
    assert [part.verdict for part in dentpick.inspect(sound, ONE_SURFACE).parts] == ["clean"]
    for height in (-2, 3):
        damaged = Scan(sheet(lambda x, y, height=height: height * dome(x, y, 0, 0, 7))[0])
        (part,) = dentpick.inspect(damaged).parts
        assert [defect.raised for defect in part.defects] == [height > 0]
    dented = Scan(sheet(lambda x, y: -2 * dome(x, y, 0, 0, 7))[0])
    assert dentpick.inspect(dented, DEFAULT_CELL.replace(inspection={"table": True})).parts == []


def test_nothing_is_picked_from_a_scan_with_no_table():
    refusal = dentpick.plan(Scan(sheet(waves)[0]), "pick any part")
    assert refusal.status == "no_match"
    assert "no table" in refusal.message


@pytest.mark.parametrize(
    "points",
    [np.random.default_rng(0).random((5000, 3)), np.outer(np.arange(900), [1.0, 2, 3]), np.ones((900, 3))],
    ids=["cloud", "line", "spot"],
)
def test_points_that_form_no_surface_are_refused(points):
    with pytest.raises(InputError, match="no surface"):
        dentpick.inspect(Scan(points), ONE_SURFACE)


def test_a_pebble_on_the_table_is_clean_until_it_is_dented():
    pebble = Manifold.sphere(30, 160).scale((1.4, 1, 0.7)).translate((0, 0, 21))
    dented = pebble - Manifold.sphere(8, 48).translate((0, 0, 47.5))
    for seed in range(3):
        assert [(part.shape, part.verdict) for part in on_the_table(pebble, seed)] == [("other", "clean")]
        ((dent,),) = (part.defects for part in on_the_table(dented, seed))
        assert (dent.kind, dent.depth) == ("dent", pytest.approx(0.0025, abs=0.0003))
        assert [part.verdict for part in on_the_table(pebble, seed, "consumer")] == ["unsure"]


def test_a_bore_in_a_box_is_neither_passed_nor_called_a_dent():
    drilled = Manifold.cube((60, 50, 25)).translate((-30, -25, 0)) - Manifold.cylinder(30, 5, 5, 64)
    for seed in range(3):
        assert [part.verdict for part in on_the_table(drilled, seed)] == ["unsure"]


@pytest.mark.parametrize("number", range(3))
def test_patches_from_another_generator(outside_data, number):
    folder = outside_data / "free_form"
    inspection = dentpick.inspect(dentpick.read_scan(folder / f"points_{number}.npy"))
    assert f1(inspection.defect_map >= 0.5, np.load(folder / f"true_label_{number}.npy").ravel() > 0) >= 0.97


@pytest.mark.parametrize(("name", "least"), [("column2", 0.6), ("slab2", 0.5)])
def test_real_cracked_concrete(outside_data, name, least):
    cloud = trimesh.load(outside_data / f"concrete/{name}.ply", process=False)
    scan = Scan(np.array(cloud.vertices), colors=cloud.visual.vertex_colors[:, :3])
    truth = np.load(outside_data / f"concrete/{name}_mask.npy").ravel() > 0
    assert f1(dentpick.inspect(scan, ONE_SURFACE).defect_map >= 0.5, truth) > least


def test_the_table_seen_through_a_hole_is_no_dents_floor():
    plate = Manifold.cube((60, 50, 8)).translate((-30, -25, 0)) - Manifold.cylinder(10, 5, 5, 64)
    for seed in range(3):
        assert [part.verdict for part in on_the_table(plate, seed)] == ["unsure"]
