"""Whether a scan shows each fixture and wall where the cell file has it, whatever else is in view."""

from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply

SKIN = 0.0015  # how far from a fixture's surface a point must be to contradict it
THINNEST_PART = 0.008  # a surface nearer than this to a wall is the wall's own
FEWEST_RAYS, PIERCED_SHARE, SHORT_SHARE = 25, 0.012, 0.6
SEEN, PIERCED, AIMED, SHORT = 0, 1, 2, 4  # columns of the counts; the last two are for x, and then for y


@dataclass(frozen=True)
class FixtureSight:
    solid: Solid
    seen: int  # points on it
    is_off: bool

    def __str__(self) -> str:
        x, y, _ = self.solid.center
        return f"the fixture or wall at ({x:.3f}, {y:.3f}) m is out of place"


def fixture_sights(scan: Scan, T_world_scan: Array, cell: Cell, slack: float = 1.0) -> list[FixtureSight]:
    """The arm and parts can only cut a ray short, and by no less than their own thickness.

    So a fixture is off if rays pass into it, or if most of those aimed at one side end just short of it.
    """
    solids = fixture_solids(cell)
    if not solids:
        return []
    centers, skin = np.array([solid.center for solid in solids]), slack * SKIN
    cores = np.maximum([solid.size / 2 - skin for solid in solids], 0)
    counts = _count_rays(scan.points, T_world_scan, apply(T_world_scan, scan.origin), centers, cores, skin)
    is_pierced = counts[:, PIERCED] > np.maximum(FEWEST_RAYS, PIERCED_SHARE * counts[:, SEEN])
    is_nearer = counts[:, SHORT:] > np.maximum(FEWEST_RAYS, SHORT_SHARE * counts[:, AIMED:SHORT])
    return list(
        map(
            FixtureSight,
            solids,
            counts[:, SEEN].tolist(),
            (is_pierced | is_nearer.any(axis=1)).tolist(),
            strict=True,
        )
    )


@kernel
def _count_rays(points: Array, T: Array, sensor: Array, centers: Array, cores: Array, skin: float) -> Array:
    """A ray that ends in mid-air behind a box does not count as piercing it: flying pixels do that."""
    counts, end, slowness = np.zeros((len(centers), 6), np.int64), np.empty(3), np.empty(3)
    for i in range(len(points)):
        if not np.isfinite(points[i, 2]):
            continue
        for a in range(3):
            end[a] = T[a, 0] * points[i, 0] + T[a, 1] * points[i, 1] + T[a, 2] * points[i, 2] + T[a, 3]
            slowness[a] = 1 / (end[a] - sensor[a])
        for box in range(len(centers)):
            enters, leaves, face = 0.0, np.inf, 2  # as shares of the way from the sensor to the point
            for a in range(3):
                middle, half = (centers[box, a] - sensor[a]) * slowness[a], abs(cores[box, a] * slowness[a])
                if middle - half > enters:
                    enters, face = middle - half, a
                leaves = min(leaves, middle + half)
            if enters >= leaves:
                continue
            gap = (enters - 1) / abs(slowness[face]) - skin  # from the point on to the face
            if enters < 1:
                counts[box, PIERCED] += leaves > 1 or end[2] < 2 * skin
            elif gap < skin:
                counts[box, SEEN] += 1
            if face < 2:
                counts[box, AIMED + face] += 1
                counts[box, SHORT + face] += skin < gap < THINNEST_PART
    return counts
