import numpy as np
import pytest
from scipy.spatial import KDTree

from dentpick.sim.sweep import LENS


@pytest.fixture(scope="module")
def overhead(bench, part):
    """A scan from 0.8 m straight above, and each point's part and error in depth."""
    setup = bench([part("cube", 0, -0.1, scale=4)], camera={"sensor": "vizum", "tilt_deg": 0})
    scan, frame = setup.camera.capture(), setup.stage.render(setup.world.props())
    column, row = LENS.project(scan.points).round().astype(int).T
    return scan, frame.instances[row, column], scan.points[:, 2] - frame.depth[row, column]


def test_the_cloud_is_unordered_and_fills_the_data_sheets_field(overhead):
    scan, *_ = overhead
    assert scan.grid is None
    assert np.isfinite(scan.points).all()
    field = np.ptp(scan.points[np.abs(scan.points[:, 2] - 0.8) < 0.002, :2], axis=0)
    assert field == pytest.approx((1.187, 0.724), abs=0.005)
    assert np.sqrt(field.prod() / len(scan.points)) == pytest.approx(0.0018, rel=0.06)


def test_spacing_is_uneven_along_and_across_lines(overhead):
    points = overhead[0].points
    patch = points[(np.abs(points[:, :2] - (-0.25, 0)) < 0.05).all(axis=1), :2]
    along = KDTree(patch * (1, 10)).query(patch * (1, 10), 2)[0][:, 1]
    across = np.diff(np.sort(patch[:, 1]))
    for gaps in along, across[across > 0.0003]:
        assert 0.15 < gaps.std() / gaps.mean() < 0.5


def test_only_metal_gives_false_returns(overhead):
    scan, instances, errors = overhead
    top = (instances == 1) & (np.abs(scan.points[:, :2] - (0, 0.1)) < 0.06).all(axis=1)
    table = (np.abs(scan.points[:, :2] - (-0.3, 0.15)) < 0.1).all(axis=1)
    assert 0.001 < (np.abs(errors[top]) > 0.001).mean() < 0.006
    assert np.abs(errors[table]).max() < 0.0012
