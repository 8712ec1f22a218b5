import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import dentpick
from dentpick import Scan
from dentpick.cell.transforms import Z, apply, rigid, rotation, unit
from dentpick.perception.viewpoint import with_sensor_located
from dentpick.perception.viewpoint.shadows import sensor_by_shadows

FRAMES = {  # each gives T_file_camera from T_world_camera
    "table": lambda T: rigid(rotation(Z, 2.0)) @ T,
    "floor": lambda T: rigid(position=(0, 0, 0.75)) @ T,
    "robot base": lambda T: rigid(rotation(Z, -1.6), (0.55, 0.1, 0.2)) @ T,
    "map": lambda T: rigid(rotation(Z, 0.7), (665187, 5648349, 241)) @ T,
    "x forward": lambda T: rigid([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
    "any": lambda T: rigid(Rotation.from_rotvec((1, -2, 0.5)).as_matrix(), (0.3, -2, 1)),
}


@pytest.fixture(scope="module")
def parts(part):
    return [
        part("cone", -0.15, 0.05),
        part("cube", -0.04, -0.06, defect="scratch"),
        part("cylinder", 0.06, 0.08, defect="dent"),
        part("prism", 0.15, -0.04),
    ]


@pytest.fixture(scope="module")
def scan(bench, parts):
    return bench(parts).camera.capture()


def summary(scan):
    return [(part.shape, part.verdict) for part in dentpick.inspect(scan).parts]


def degrees_off(found, sensor, points):
    middle = np.nanmedian(points, axis=0)
    return np.degrees(np.arccos(min(1, unit(found - middle) @ unit(sensor - middle))))


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("shuffled", [False, True])
def test_any_frame_gives_the_same_parts_in_the_same_order(scan, frame, shuffled):
    T = FRAMES[frame](scan.T_world_scan)
    points = apply(T, scan.points)
    moved = Scan(np.random.default_rng(0).permutation(points)) if shuffled else Scan(points, scan.grid)
    located = with_sensor_located(moved)
    assert np.linalg.norm(located.origin - T[:3, 3]) < 0.01
    assert summary(located) == summary(scan)


def test_a_grid_gives_away_even_a_small_shift(scan):
    found = with_sensor_located(Scan(scan.points + np.array([0.06, 0, 0.05]), scan.grid)).origin
    assert found == pytest.approx((0.06, 0, 0.05), abs=0.005)


def test_a_surface_with_no_table_shows_its_sensor_too(scan):
    points = apply(scan.T_world_scan, scan.points)
    cone = points[(points[:, 2] > 0.003) & (points[:, 0] < -0.11)]
    assert degrees_off(with_sensor_located(Scan(cone)).origin, scan.T_world_scan[:3, 3], cone) < 1


@pytest.mark.parametrize(("sensor", "degrees"), [("ideal", 1), ("consumer", 3), ("vizum", 6)])
def test_shadows_alone_show_the_sensor(bench, parts, sensor, degrees):
    scan = bench(parts, camera={"sensor": sensor}).camera.capture()
    T = FRAMES["any"](None)
    points = apply(T, scan.points)
    assert degrees_off(sensor_by_shadows(points, [np.zeros(3)]), T[:3, 3], points) < degrees


def test_a_camera_frame_scan_is_left_alone(bench, parts, scan):
    exact = bench(parts, camera={"sensor": "ideal", "tilt_deg": 0}).camera.capture()
    noisy_in_z = exact.points + np.random.default_rng(0).normal(0, 1e-4, (len(exact.points), 1)) * Z
    for own in Scan(scan.points), Scan(scan.points, scan.grid), Scan(noisy_in_z, exact.grid):
        assert with_sensor_located(own) is own
    assert not with_sensor_located(Scan(noisy_in_z[noisy_in_z[:, 0] > 0.02])).origin.any()


def test_a_viewpoint_that_the_points_contradict_is_dropped(scan):
    assert not with_sensor_located(Scan(scan.points, origin=np.array([0.5, 0.2, 1.5]))).origin.any()


def test_an_empty_table_in_its_own_frame_has_no_parts(bench):
    scan = bench([], camera={"sensor": "ideal"}).camera.capture()
    assert summary(Scan(apply(scan.T_world_scan, scan.points))) == []


@pytest.mark.parametrize("count", [0, 9, 12, 5000])
@pytest.mark.parametrize("extent", [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)])
def test_no_cloud_makes_it_fail(count, extent):
    points = np.random.default_rng(0).random((count, 3)) * extent
    assert np.isfinite(with_sensor_located(Scan(points)).origin).all()


def test_a_box_that_runs_out_of_a_moved_picture_is_not_judged(bench, part):
    scan = bench([part("prism", 0.275, yaw=0), part("cube")]).camera.capture()
    moved = Scan(apply(FRAMES["table"](scan.T_world_scan), scan.points))
    assert summary(moved) == summary(scan) == [("cube", "clean"), ("other", "unsure")]


def test_a_calibrated_cell_plans_alike_from_a_scan_in_its_world_frame(scan):
    cell = dentpick.Cell().replace(camera={"pose": scan.T_world_scan.tolist()})
    plan = dentpick.plan(Scan(apply(scan.T_world_scan, scan.points)), "pick the leftmost part", cell)
    assert plan.to_dict()["reach_checked"]
    assert plan.grasp.pose[:2, 3] == pytest.approx((-0.15, 0.05), abs=0.005)


@pytest.mark.parametrize("name", ["made/rough.pcd", "made/unordered_mm.ply", "mosd/test47.pcd"])
def test_outside_scans_show_their_sensor(outside_data, name):
    T = FRAMES["any"](None)
    points = np.random.default_rng(0).permutation(apply(T, dentpick.read_scan(outside_data / name).points))
    assert np.linalg.norm(with_sensor_located(Scan(points)).origin - T[:3, 3]) < 0.02


def test_a_small_patch_with_no_clues_is_left_alone():
    x, y = np.random.default_rng(0).uniform(-0.02, 0.02, (2, 5000))
    patch = Scan(np.column_stack([x, y, 3 * x * y]))
    assert with_sensor_located(patch) is patch
