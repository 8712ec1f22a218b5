import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import dentpick
from dentpick import Scan

SCENES = [
    f"mosd/{name}.pcd" for name in ("learn0", "learn33", "test12", "test17", "test31", "test43", "test47")
]


@pytest.mark.parametrize("name", [*SCENES, "formats/pcl/table_scene_mug_stereo_textured.pcd"])
def test_real_consumer_sensors_give_unsure_and_the_depth_that_explains_it(outside_data, name):
    parts = dentpick.inspect(dentpick.read_scan(outside_data / name)).parts
    assert {part.verdict for part in parts} == {"unsure"}
    assert all(part.detectable_depth > 0.001 for part in parts)


def test_a_real_bin_has_no_defects(outside_data):
    folder = outside_data / "rgbd"
    scan = dentpick.read_scan(
        folder / "test-image.depth.png", intrinsics=folder / "test-camera-intrinsics.txt", depth_scale=1e-4
    )
    assert {part.verdict for part in dentpick.inspect(scan).parts} == {"unsure"}


@pytest.mark.parametrize("seed", range(3))
def test_smoothed_and_quantised_depth_is_no_relief(bench, part, seed):
    scan = bench([part("cube", -0.06), part("cylinder", 0.06)], camera={"sensor": "ideal"}).camera.capture()
    rough = scan.points[:, 2].reshape(scan.grid) + np.random.default_rng(seed).normal(0, 0.005, scan.grid)
    depth = np.round(gaussian_filter(rough, 1.5) / 0.002) * 0.002
    parts = dentpick.inspect(Scan(scan.intrinsics.back_project(depth))).parts
    assert [found.verdict for found in parts] == ["unsure"] * 2


def test_a_large_noisy_surface_gives_noise_no_more_chances():
    x, y = np.indices((500, 500)).reshape(2, -1) * 0.0009 - 0.225
    for seed in range(3):
        z = 0.9 + np.random.default_rng(seed).normal(0, 0.0003, len(x))
        assert dentpick.inspect(Scan(np.column_stack([x, y, z]))).parts == []
