import numpy as np
import pytest
import trimesh
from pypcd4 import Encoding, PointCloud

from dentpick import InputError, read_scan

POINTS = np.random.default_rng(0).uniform((-0.2, -0.2, 0.7), (0.2, 0.2, 0.9), (600, 3)).astype(np.float32)


def save(path, points):
    if path.suffix.lower() == ".ply":
        trimesh.PointCloud(points).export(path)
    else:
        PointCloud.from_xyz_points(points).save(path, Encoding.BINARY)
    return path


@pytest.mark.parametrize("name", ["scan.pcd", "scan.ply", "SCAN.PCD"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_metres_and_millimetres_give_one_cloud_with_missing_points_in_place(tmp_path, name, scale):
    points, expected = POINTS * scale, POINTS.copy()
    points[3], expected[3] = 0, np.nan
    assert read_scan(save(tmp_path / name, points)).points == pytest.approx(expected, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("name", ["scan.pcd", "scan.ply"])
@pytest.mark.parametrize(("lost", "cause"), [(5, "truncated"), (1200, "truncated"), (10**6, "empty")])
def test_a_cut_file_is_refused(tmp_path, name, lost, cause):
    path = save(tmp_path / name, POINTS)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=cause):
        read_scan(path)
