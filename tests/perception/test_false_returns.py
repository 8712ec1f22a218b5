import numpy as np
import pytest

import dentpick
from dentpick.cell.transforms import apply, unit


@pytest.mark.parametrize(("defect", "verdict"), [(None, "clean"), ("scratch", "defective")])
def test_a_row_of_false_returns_is_no_scratch_and_hides_none(bench, part, defect, verdict):
    scan = bench([part("cube", defect=defect)]).camera.capture()
    points, world = scan.points.copy(), apply(scan.T_world_scan, scan.points)
    for x, offset in (-0.004, 0.002), (0.0, 0.003), (0.004, 0.002):
        pair = np.nanargmin(np.linalg.norm(world - (x, -0.012, 0.05), axis=1)) + np.arange(2)
        points[pair] += offset * unit(points[pair])
    (found,) = dentpick.inspect(dentpick.Scan(points)).parts
    assert (found.verdict, len(found.defects)) == (verdict, int(bool(defect)))


def test_a_swept_lasers_false_returns_are_no_brims(bench, part):
    shapes = zip(("cube", "cylinder", "prism", "cone"), (-0.15, -0.05, 0.05, 0.15), strict=True)
    row, camera = [part(shape, x) for shape, x in shapes], {"sensor": "vizum", "mount_height": 0.4}
    scans = [bench(row, seed, camera=camera).camera.capture() for seed in range(10)]
    assert not any("brim" in found.reason for scan in scans for found in dentpick.inspect(scan).parts)
