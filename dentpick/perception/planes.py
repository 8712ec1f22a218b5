"""The large planes in a scan, and which of them the parts stand on."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import frame_with_z, unit
from dentpick.perception.robust import some

VOTERS, GUESSES = 300, 48
TOLERANCE = 0.003
SMALLEST_SHARE = 0.1  # of the scan that a plane must fill
FEWEST_POINTS = 100
MOST_PLANES = 5
FEET = (0.008, 0.05)  # the heights at which something counts as standing on a plane


def supporting_plane(points: Array, sensor: Array) -> Array | None:
    """Which of a sample of points lie on the table. A floor or wall may be larger, but has less on it."""
    planes: list[Array] = []
    free = np.ones(len(points), bool)
    least = max(FEWEST_POINTS, SMALLEST_SHARE * len(points))
    while free.sum() >= least and len(planes) < MOST_PLANES:
        offsets = _offsets_from_largest_plane(points, free, GUESSES)
        if (offsets[free] < TOLERANCE).mean() < 0.45:  # few triples fall on so small a plane
            offsets = _offsets_from_largest_plane(points, free, 12 * GUESSES)
        plane = free & (offsets < TOLERANCE)
        if plane.sum() < least:
            break
        planes.append(plane)
        free &= offsets > FEET[0]
    if len(planes) < 2:
        return planes[0] if planes else None
    loose = points[free]
    return max(planes, key=lambda plane: (_load(points[plane], loose, sensor) + 3) * np.sqrt(plane.sum()))


def plane_frame(points: Array, sensor: Array) -> tuple[Array, Array]:
    """The middle of coplanar points, and a rotation whose z points to the sensor's side."""
    center = points.mean(axis=0)
    offsets = points - center
    up = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    return center, frame_with_z(up * np.copysign(1, up @ (sensor - center)))


def _offsets_from_largest_plane(points: Array, among: Array, guesses: int) -> Array:
    """RANSAC with a fixed seed: one scan always gets one answer."""
    pool = points[among]
    a, b, c = pool[np.random.default_rng(0).integers(len(pool), size=(3, guesses))]
    with np.errstate(invalid="ignore"):
        normals = unit(np.cross(b - a, c - a))
    levels = (normals * a).sum(axis=1)
    best = (np.abs(some(pool, VOTERS) @ normals.T - levels) < TOLERANCE).sum(axis=0).argmax()
    return np.abs(points @ normals[best] - levels[best])


def _load(plane: Array, loose: Array, sensor: Array) -> int:
    """How many of the loose points stand just above the plane, within its bounds."""
    center, axes = plane_frame(plane, sensor)
    low, high = np.percentile((plane - center) @ axes, [3, 97], axis=0)
    low[2], high[2] = FEET
    local = (loose - center) @ axes
    return int(((local > low) & (local < high)).all(axis=1).sum())
