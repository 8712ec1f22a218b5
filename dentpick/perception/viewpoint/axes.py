"""Which way the sensor's picture lay, in a scan that may have lost the sensor's own axes."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import X, Z, cross, frame_with_z, rotation, unit

ALONG_Z = 0.8  # cosine
OVERHEAD = 0.1  # sine of a tilt too slight to give a direction


def picture_right(sensor: Array, gaze: Array, up: Array) -> Array:
    """In another frame than its own, the sensor is taken to have stood upright."""
    level = cross(unit(gaze), up)
    return X if _has_camera_axes(sensor, gaze) or np.linalg.norm(level) < OVERHEAD else level


def picture_axes(sensor: Array, points: Array) -> Array:
    """A rotation with z along the view, and x and y along the sides of the least rectangle around it."""
    rays = unit(points[np.isfinite(points.sum(axis=1))] - sensor)
    if _has_camera_axes(sensor, gaze := rays.mean(axis=0)):
        return np.eye(3)
    rolls = frame_with_z(gaze) @ rotation(Z, np.radians(np.arange(0, 90, 0.5)))
    x, y, z = (rays @ rolls[..., axis].T for axis in range(3))
    return np.asarray(rolls[np.argmin(np.ptp(x / z, axis=0) * np.ptp(y / z, axis=0))])


def _has_camera_axes(sensor: Array, gaze: Array) -> bool:
    return not sensor.any() and abs(unit(gaze)[2]) > ALONG_Z
