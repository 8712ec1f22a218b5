"""The large planes in a scan, and which of them the parts stand on."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import frame_with_z, unit
from dentpick.perception.robust import middle, some

VOTERS, GUESSES = 300, 48
TOLERANCE = 0.003
SMALLEST_SHARE = 0.1  # of the scan that a plane must fill
FEWEST_POINTS = 100
MOST_PLANES = 5
FEET = (0.008, 0.05)  # the heights at which something counts as standing on a plane
LOWEST_TABLE = 0.35
DICE = np.random.default_rng(0).random((3, 12 * GUESSES))

Frame = tuple[Array, Array]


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
    frames = [plane_frame(points[plane], sensor) for plane in planes]
    claims = [
        (_load(points[plane], points[free], frame) + 3)
        * np.sqrt(plane.sum())
        * _likelihood(frame, frames, sensor)
        for plane, frame in zip(planes, frames, strict=True)
    ]
    return planes[int(np.argmax(claims))]


def _likelihood(frame: Frame, frames: list[Frame], sensor: Array) -> float:
    center, up = frame[0], frame[1][:, 2]
    is_floor = any(axes[:, 2] @ up > 0.98 and (other - center) @ up > LOWEST_TABLE for other, axes in frames)
    faces_down = (
        not sensor.any() and up[1] > 0.2
    )  # in the picture, as a wall does to a camera that looks down
    return 0.01 if is_floor else 0.2 if faces_down else 1.0


def plane_frame(points: Array, sensor: Array) -> Frame:
    """The middle of coplanar points, and a rotation whose z points to the sensor's side."""
    center = middle(points)
    offsets = points - center
    up = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    return center, frame_with_z(up * np.copysign(1, up @ (sensor - center)))


def _offsets_from_largest_plane(points: Array, among: Array, guesses: int) -> Array:
    """RANSAC with a fixed seed: one scan always gets one answer."""
    pool = points.compress(among, axis=0)
    a, b, c = pool.take((DICE[:, :guesses] * len(pool)).astype(int), axis=0)
    with np.errstate(invalid="ignore"):
        normals = unit(np.cross(b - a, c - a))
    levels = (normals * a).sum(axis=1)
    best = np.count_nonzero(
        np.abs(normals @ some(pool, VOTERS).T - levels[:, None]) < TOLERANCE, axis=1
    ).argmax()
    return np.abs(points @ normals[best] - levels[best])


def _load(plane: Array, loose: Array, frame: Frame) -> int:
    """How many of the loose points stand just above the plane, within its bounds."""
    center, axes = frame
    low, high = np.percentile((plane - center) @ axes, [3, 97], axis=0)
    low[2], high[2] = FEET
    local = (loose - center) @ axes
    return int(((local > low) & (local < high)).all(axis=1).sum())
