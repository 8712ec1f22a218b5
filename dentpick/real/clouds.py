"""What calibration and the camera's checks all need of a scan."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.perception.robust import some

FEWEST_POINTS = 1000
UNITS = {"millimetres": 1000, "centimetres": 100, "inches": 39.37}
RANGES = (0.15, 4.0)  # between which any camera over a table stands


def finite_points(scan: Scan, most: int | None = None) -> Array:
    points = some(scan.points, most) if most else scan.points
    return points[np.isfinite(points[:, 0] + points[:, 1] + points[:, 2])].astype(float)


def typical_range(scan: Scan) -> float:
    return float(np.median(np.linalg.norm(finite_points(scan, 50_000) - scan.origin, axis=1)))


def unusable(scan: Scan) -> str:
    """Why this cannot be a scan of a table in metres; empty if it can."""
    if len(finite_points(scan, 50_000)) < FEWEST_POINTS:
        return (
            "the scan is all but empty: check the camera's exposure, its cover and its distance to the table"
        )
    distance = typical_range(scan)
    if RANGES[0] < distance < RANGES[1]:
        return ""
    likely = min(UNITS, key=lambda name: abs(np.log((distance + 1e-9) / UNITS[name])))
    cause = f"seem to be in {likely}" if distance > 1 else "seem to have been scaled down twice"
    return f"the scan's points are {distance:.4g} m away and {cause}: correct the camera's units"
