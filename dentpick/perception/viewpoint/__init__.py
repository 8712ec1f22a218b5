"""Where the sensor was, for a scan that is not in the sensor's own frame."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.perception.planes import FEET, TOLERANCE
from dentpick.perception.robust import some
from dentpick.perception.viewpoint.noise import noise_rays
from dentpick.perception.viewpoint.shadows import sensor_by_shadows

SAMPLES = 1000
WIDEST_SLOPE = 2.0  # of a camera's ray from its axis
SAME_PLACE = 0.005  # share of the sensor's distance


def with_sensor_located(scan: Scan) -> Scan:
    """The scan with its `origin` at the sensor. Where the points give no clue, it stays as it was."""
    if scan.origin_stated or scan.intrinsics:
        return scan
    sample = some(scan.points, SAMPLES).astype(float)
    sample = sample[np.isfinite(sample.sum(axis=1))]
    if len(sample) < 10:
        return scan
    usual = not scan.origin.any() and _fills_a_camera_view(sample)
    if usual and (not scan.grid or not noise_rays(scan, 200).contradict(scan.origin)):
        return scan
    # A PCD's viewpoint may be the sensor's place among the points, or its pose in some other frame.
    claims = [scan.origin, np.zeros(3)]
    sensor = noise_rays(scan).meeting_point()
    if sensor is not None:
        near = SAME_PLACE * np.linalg.norm(sensor - sample.mean(axis=0))
        sensor = next((claim for claim in claims if np.linalg.norm(claim - sensor) < near), sensor)
    elif not usual:
        sensor = sensor_by_shadows(scan.points, claims)
    return scan if sensor is None else replace(scan, origin=sensor, origin_stated=True)


def _fills_a_camera_view(points: Array) -> bool:
    """All around the z axis and ahead along it, and not a table seen from the floor beneath."""
    x, y, z = points.T * np.sign(points[0, 2])
    if (np.maximum(np.abs(x), np.abs(y)) < WIDEST_SLOPE * z).mean() < 0.99:
        return False
    if not (0.15 < (x > 0).mean() < 0.85 and 0.15 < (y > 0).mean() < 0.85):
        return False
    beyond = z - np.median(z)
    if (np.abs(beyond) < TOLERANCE).mean() < 0.3:
        return True
    return bool((beyond > FEET[0]).sum() < (beyond < -FEET[0]).sum())
